#!/usr/bin/env bash
# Runs clang-tidy on all C++ code, or on the folders given.
#
# Nearly all of its time goes to the standard headers, so each folder is checked as one file that includes its
# sources, which is five times as fast. The analyzer follows such includes only from a file named UnifiedSource*.
set -euo pipefail
cd "$(dirname "$0")/.."

units=build/tidy
rm -rf "$units"
mkdir -p "$units"
git ls-files --cached --others --exclude-standard -- "${@:-.}" | grep '\.cpp$' | while read -r source; do
  unit=$(dirname "$source")
  if grep -q -e '^int main(' -e '^extern "C"' "$source"; then unit=$source; fi
  echo "#include \"$PWD/$source\"  // NOLINT(bugprone-suspicious-include)" >>"$units/UnifiedSource-${unit//\//-}.cpp"
done

flags=(-std=c++20 -I. -Isrc -Itests/stand_in '-DTESTBERTH_VERSION=""')
# The largest go first, so that no core waits at the end.
find "$units" -name '*.cpp' -printf '%s %p\n' | sort -rn | cut -d ' ' -f 2- |
  xargs -I UNIT -P "$(nproc)" clang-tidy --quiet --config-file=.clang-tidy UNIT -- "${flags[@]}" 2>&1 |
  { grep -v ' generated\.$' || true; }

#!/usr/bin/env bash
# tidy.sh CACHE [FOLDER...] runs clang-tidy on all C++ code, or on the folders given. Folders named windows are
# checked as mingw would compile them.
#
# Much of its time goes to parsing the standard headers, so each folder is checked as one file that includes its
# sources. The analyzer follows such includes only from a file named UnifiedSource*.
#
# A clean verdict is kept in CACHE under a digest of all that it depends on: the tool, its settings, this script, and the
# name and content of every file that the unit includes. So all code is checked, and none twice.
set -euo pipefail
cd "$(dirname "$0")/.."

export verdicts=$1
shift
units=build/tidy
rm -rf "$units"
mkdir -p "$units" "$verdicts"
find "$verdicts" -type f -mtime +30 -delete
git ls-files --cached --others --exclude-standard -- "${@:-.}" | grep '\.cpp$' | while read -r source; do
  unit=$(dirname "$source")
  if grep -q -e '^int main(' -e '^extern "C"' "$source"; then unit=$source; fi
  echo "#include \"$source\"  // NOLINT(bugprone-suspicious-include)" >>"$units/UnifiedSource-${unit//\//-}.cpp"
done

check() {
  set -euo pipefail
  local unit=$1 flags=(-std=c++20 -I. -I./src -I./tests/stand_in -I./tests/unit '-DTESTBERTH_VERSION=""') verdict
  local compiler=g++ toolchain=(--gcc-toolchain=/usr --sysroot=/)
  if [[ $unit == *-windows[-.]* ]]; then
    compiler=x86_64-w64-mingw32-g++-posix
    flags+=(-D_WIN32_WINNT=0x0A00 -DNOMINMAX -DWIN32_LEAN_AND_MEAN -isystem "$MINGW_LIBRARIES/include")
    local headers
    headers=$($compiler -print-file-name=include)/c++
    toolchain=(-nostdinc++ -isystem "$headers" -isystem "$headers/x86_64-w64-mingw32" --sysroot=/usr/x86_64-w64-mingw32)
  fi
  verdict=$({
    clang-tidy --version | grep version
    $compiler "${flags[@]}" -M -MT '' "$unit" | tr -d ':\134' | xargs sha256sum .clang-tidy .ci/tidy.sh
  } | sha256sum)
  verdict=$verdicts/${verdict%% *}
  if [[ ! -e $verdict ]]; then
    # With the system's C++ library, and the analyzer's smaller budget of steps for each function.
    flags+=("--target=$($compiler -dumpmachine)" "${toolchain[@]}" -Wno-deprecated-declarations
      -Xclang -analyzer-config -Xclang max-nodes=75000)
    clang-tidy --quiet --config-file=.clang-tidy "$unit" -- "${flags[@]}" 2>&1 | { grep -v ' generated\.$' || true; }
    echo "clang-tidy took $SECONDS s for ${unit#*UnifiedSource-}"
  fi
  touch "$verdict"
}
export -f check

# The largest go first, so that no core waits at the end.
# shellcheck disable=SC2016
find "$units" -name '*.cpp' -printf '%s %p\n' | sort -rn | cut -d ' ' -f 2- |
  xargs -n 1 -P "$(nproc)" bash -c 'check "$1"' tidy

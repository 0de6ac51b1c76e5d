#!/usr/bin/env bash
# Builds examples/tensors, and runs its tests on a 1 GiB stand-in GPU: first with ctest, then with testberth.
# Usage: demo.sh BUILD_FOLDER_OF_TESTBERTH [PROGRAM]
set -euo pipefail

build=$(realpath "$1")
testberth=${2:-$build/bin/testberth}
demo=$build/demo
say() { printf '\n==> %s\n\n' "$*"; }

say "Building examples/tensors"
cmake -S "$(dirname "$0")/tensors" -B "$demo" -G Ninja -DCMAKE_BUILD_TYPE=Release >/dev/null
cmake --build "$demo"

# shellcheck source=examples/small-gpu.sh
source "$(dirname "$0")/small-gpu.sh" "$build"
trap 'rm -rf "$testberth_files"' EXIT
cd "$demo"

say "ctest -j8: each test fits on the GPU, but not all at once"
if ctest -j8 --output-on-failure | grep -v -e '^ *Start ' -e '^$'; then
  echo "ctest was lucky this time: its tests happened not to collide."
fi

say "testberth -j8, knowing nothing: it holds an allocation until there is room"
"$testberth" -j8

say "testberth -j8 again: it knows each test's size now, and starts what fits"
"$testberth" -j8

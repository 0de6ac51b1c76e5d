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

export VK_DRIVER_FILES=$build/stand_in/driver.json VK_ICD_FILENAMES=$build/stand_in/driver.json
export STAND_IN_GPU_FILE=$demo/gpu STAND_IN_GPU_MIB=1024
export TESTBERTH_STATE_DIR=$demo/state TESTBERTH_LEDGER_DIR=$demo/ledger
rm -rf "$TESTBERTH_STATE_DIR"
cd "$demo"

say "ctest -j8: each test fits on the GPU, but not all at once"
if ctest -j8 --output-on-failure | grep -v -e '^ *Start ' -e '^$'; then
  echo "ctest was lucky this time: its tests happened not to collide."
fi

say "testberth -j8, knowing nothing: it holds an allocation until there is room"
"$testberth" -j8

say "testberth -j8 again: it knows each test's size now, and starts what fits"
"$testberth" -j8

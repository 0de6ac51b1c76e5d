# shellcheck shell=bash
# Source this in bash. It gives the shell a stand-in GPU of 1 GiB, testberth on its PATH, and an empty history.
# An argument names another build folder than build/release.
testberth_source=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
testberth_build=$(realpath "${1:-$testberth_source/build/release}")
testberth_files=$(mktemp -d)
export PATH=$testberth_build/bin:$PATH PYTHONPATH=$testberth_source/tests/stand_in
export VK_DRIVER_FILES=$testberth_build/stand_in/driver.json VK_ICD_FILENAMES=$testberth_build/stand_in/driver.json
export STAND_IN_GPU_FILE=$testberth_files/gpu STAND_IN_GPU_MIB=1024
export TESTBERTH_STATE_DIR=$testberth_files/state TESTBERTH_LEDGER_DIR=$testberth_files/ledger

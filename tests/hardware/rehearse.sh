#!/usr/bin/env bash
# Runs the bundle on the stand-ins: the checks as they are, and then the main job on the real glibc 2.28.
# $CXX builds for that library.
set -euo pipefail
cd "$(dirname "$0")/../.."

place=$(mktemp -d)
trap 'rm -rf "$place"' EXIT
tar -xzf build/hardware.tar.gz -C "$place"
bundle=$place/hardware
stand_in=$PWD/build/release/stand_in

export STAND_IN_GPU_FILE=$place/gpu STAND_IN_GPU_MIB=8192 STAND_IN_NVML=container
export VK_DRIVER_FILES=$stand_in/driver.json VK_ICD_FILENAMES=$stand_in/driver.json
export OCL_ICD_VENDORS=/etc/OpenCL/vendors/pocl.icd POCL_CACHE_DIR=$place/pocl
export OPENCL_LAYERS=$stand_in/libstand_in_opencl.so

# rehearse LEAST [ARGUMENT...] fails unless that many checks pass, since one that finds something missing does not fail.
rehearse() {
  python3 -B "$bundle/try_card.py" --results "$place/results" "${@:2}" | tee "$place/log"
  (($(grep -c ' s  ok ' "$place/log") >= $1))
}

LD_LIBRARY_PATH=$stand_in/nvml580:$stand_in/cuda13 rehearse 27 --skip main-job

old=$("$CXX" -print-sysroot)/lib64
for program in "$bundle"/{testberth/bin/testberth,testberth/lib/testberth/berth-*,bin/driver_workload}; do
  patchelf --set-interpreter "$old"/ld-2.28.so --force-rpath --set-rpath "$old" "$program"
  LD_TRACE_LOADED_OBJECTS=1 "$program" | grep -q "$old/libc.so.6"
done
for library in cuda_driver:libcuda.so.1 nvml:libnvidia-ml.so.1; do
  ccache "$CXX" -std=c++20 -fPIC -c "tests/stand_in/${library%:*}.cpp" -o build/hardware-objects/stand_in.o
  "$CXX" -shared -static-libstdc++ -static-libgcc -pthread build/hardware-objects/stand_in.o -ldl \
    "-Wl,-Bsymbolic,--exclude-libs,ALL,-soname,${library#*:}" -o "$place/${library#*:}"
done
LD_LIBRARY_PATH=$place rehearse 5 --only main-job

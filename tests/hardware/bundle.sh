#!/usr/bin/env bash
# Makes build/hardware, and a tarball of it: the package, the checks, and the programs that they run.
# $CXX builds for the oldest C library that the package starts on.
set -euo pipefail
cd "$(dirname "$0")/../.."

bundle=build/hardware
objects=build/hardware-objects
rm -rf $bundle
mkdir -p $bundle/{bin,testberth} $objects
tar -xzf build/packages/testberth-*-linux-"$(uname -m)".tar.gz -C $bundle/testberth --strip-components=1
cp tests/hardware/*.py tests/stand_in/stand_in.py $bundle

libraries=/usr/lib/$(uname -m)-linux-gnu
toolkit=$(dirname "$(realpath "$(command -v nvcc)")")/..
runtime=$(dirname "$(find -L "$toolkit" -name libcudart_static.a -print -quit)")
cp -L "$runtime"/libcudart.so.?? $bundle/bin

# compile PROGRAM SOURCE [FLAG...]
compile() {
  local compiler=("$CXX" -idirafter /usr/include)
  # With machine code for every generation of card, since a driver cannot compile the PTX of a later toolkit.
  [[ $2 != *.cu ]] || compiler=(nvcc -ccbin "$CXX" -arch=all-major -Wno-deprecated-gpu-targets)
  ccache "${compiler[@]}" -std=c++20 -O1 -Itests/stand_in "${@:3}" -c "$2" -o "$objects/$1.o"
}

# link PROGRAM OBJECT [FLAG...]
link() {
  "$CXX" -s -static-libstdc++ -static-libgcc -pthread "$objects/$2.o" "${@:3}" -ldl -lrt -o "$bundle/bin/$1"
  # shellcheck disable=SC2016 # it is for the loader to expand
  patchelf --set-rpath '$ORIGIN' "$bundle/bin/$1"
}

compile runtime tests/hardware/runtime_workload.cu
compile per_thread tests/hardware/runtime_workload.cu --default-stream per-thread
compile asan tests/stand_in/driver_workload.cpp -fsanitize=address
for program in driver_workload opencl_workload workload; do compile $program tests/stand_in/$program.cpp; done

link runtime_static runtime "$runtime/libcudart_static.a"
link runtime_shared runtime "$runtime/libcudart.so"
link runtime_per_thread per_thread "$runtime/libcudart_static.a"
link driver_workload driver_workload
link asan_workload asan -fsanitize=address -static-libasan
# The machine's own loaders take the place of these.
link workload workload "$libraries/libvulkan.so" -Wl,--allow-shlib-undefined
link opencl_workload opencl_workload "$libraries/libOpenCL.so" -Wl,--allow-shlib-undefined

tar -czf build/hardware.tar.gz -C build hardware
size=$(du -sm $bundle | cut -f 1)
((size < 60)) || { echo "The bundle has $size MiB, and must have under 60." >&2 && exit 1; }
echo "build/hardware.tar.gz unpacks to $size MiB. Its hardware/try_card.py needs only Python 3.10 and the driver."

# An ordinary project with Vulkan tests. Nothing here mentions testberth, or how much memory a test takes.
cmake_minimum_required(VERSION 3.25)
project(tensors LANGUAGES CXX)

find_package(Vulkan REQUIRED)
add_executable(copy_test copy_test.cpp)
target_compile_features(copy_test PRIVATE cxx_std_20)
target_link_libraries(copy_test PRIVATE Vulkan::Vulkan)

enable_testing()
foreach(side 2048 7680 3072 8192 4096 9216 1024 6144 5120 10240 512 7168)
  add_test(NAME copy_${side}x${side} COMMAND copy_test ${side})
endforeach()

cmake_minimum_required(VERSION 3.25)
project(testberth VERSION 0.2.0 DESCRIPTION "A ctest replacement that knows about memory" LANGUAGES CXX)

option(TESTBERTH_DEVELOP "Build the tests and the benchmarks, and make warnings errors" ${PROJECT_IS_TOP_LEVEL})
set(TESTBERTH_SANITIZE "" CACHE STRING "A value for -fsanitize=, for all but the probe and the helpers")
option(TESTBERTH_SELF_CONTAINED "Need no library at run time but the C library" OFF)
option(TESTBERTH_UNITY "Compile each room as one file, which makes a clean build three times as fast" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_COMPILE_WARNING_AS_ERROR ${TESTBERTH_DEVELOP})
if(MSVC)  # or clang-cl
  add_compile_options(/W3 /utf-8 /bigobj /wd4068 /wd5030)  # those two are for GCC's hints, which it does not know
else()
  set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
  add_compile_options(-Wall -Wextra -Wpedantic -Wconversion -Wshadow -Wno-missing-field-initializers)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # GCC 12 raises these falsely inside std::string, in operator+ and in nested aggregates.
  add_compile_options(-Wno-restrict -Wno-maybe-uninitialized)
endif()

# The name of the folders that hold what only this system has.
string(TOLOWER ${CMAKE_SYSTEM_NAME} TESTBERTH_SYSTEM)
if(WIN32)
  include(cmake/windows.cmake)
elseif(NOT LINUX)
  message(FATAL_ERROR "testberth runs on Linux and Windows, and this is ${CMAKE_SYSTEM_NAME}")
endif()

if(TESTBERTH_UNITY AND NOT MSVC)
  add_compile_options(-fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=)  # so that every checkout gives the same objects
endif()

# Parsing these is most of the time that a small file takes, so they are precompiled.
set(TESTBERTH_COMMON_HEADERS <algorithm> <chrono> <cmath> <filesystem> <functional> <map> <memory> <optional> <set>
  <string> <variant> <vector> <fmt/format.h> <tl/expected.hpp>)

include(cmake/libraries.cmake)
find_package(tl-expected REQUIRED)
find_package(Threads REQUIRED)
find_path(ASIO_INCLUDE_DIR asio.hpp REQUIRED)
find_path(VULKAN_INCLUDE_DIR vulkan/vk_layer.h REQUIRED)
find_path(OPENCL_INCLUDE_DIR CL/cl_layer.h REQUIRED)

# The program finds everything else in ../lib/testberth, in the build tree as in an installation.
set(TESTBERTH_BIN_DIR ${PROJECT_BINARY_DIR}/bin)
set(TESTBERTH_LIB_DIR ${PROJECT_BINARY_DIR}/lib/testberth)
set(TESTBERTH_MANUAL_DIR ${PROJECT_BINARY_DIR}/manual)

add_subdirectory(probes)
add_subdirectory(src)
include(cmake/packaging.cmake)

if(TESTBERTH_DEVELOP)
  enable_testing()
  add_subdirectory(tests)
  if(LINUX)
    add_subdirectory(bench)
  endif()
endif()

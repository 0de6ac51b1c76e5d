# The programs that the end-to-end tests for Windows run.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/stand_in)
find_library(VULKAN_LOADER vulkan-1 REQUIRED)

foreach(program puppet gpu_puppet compiler)
  add_executable(${program} ${program}.cpp)
  target_include_directories(${program} PRIVATE ../stand_in)
  speak_utf8(${program})
endforeach()
target_link_libraries(gpu_puppet PRIVATE ${VULKAN_LOADER})

add_library(nvml SHARED nvml.cpp)
set_target_properties(nvml PROPERTIES PREFIX "" RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/stand_in/nvidia)

add_executable(sample_cases ../end_to_end/sample_cases.cpp)
target_link_libraries(sample_cases PRIVATE GTest::gtest)

# Small GPUs for a machine that has none. The tests, the demo and the benchmarks use them; the product knows nothing
# of them.
find_library(VULKAN_LOADER vulkan REQUIRED)
find_library(OPENCL_LOADER OpenCL REQUIRED)
set(folder ${PROJECT_BINARY_DIR}/stand_in)

function(write_manifest name library)
  file(GENERATE OUTPUT ${folder}/${name}.json CONTENT
    "{\"file_format_version\": \"1.0.0\", \"ICD\": {\"library_path\": \"./${library}\", \"api_version\": \"1.3.0\"}}")
endfunction()

add_library(stand_in_driver MODULE driver.cpp)
target_link_libraries(stand_in_driver PRIVATE ${CMAKE_DL_LIBS})
target_link_options(stand_in_driver PRIVATE LINKER:-z,nodelete)
write_manifest(driver libstand_in_driver.so)
foreach(number 1 2)
  add_custom_command(TARGET stand_in_driver POST_BUILD
    COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_FILE:stand_in_driver> $<TARGET_FILE:stand_in_driver>.${number})
  write_manifest(driver${number} libstand_in_driver.so.${number})
endforeach()

add_library(stand_in_opencl MODULE opencl_layer.cpp)

add_library(stand_in_client INTERFACE)
target_include_directories(stand_in_client INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(stand_in_client INTERFACE ${VULKAN_LOADER} Threads::Threads)

add_executable(workload workload.cpp)
target_link_libraries(workload PRIVATE stand_in_client)
add_executable(cuda_workload cuda_workload.cpp)
target_link_libraries(cuda_workload PRIVATE Threads::Threads)
add_executable(opencl_workload opencl_workload.cpp)
target_link_libraries(opencl_workload PRIVATE ${OPENCL_LOADER})
add_executable(driver_workload driver_workload.cpp)
target_link_libraries(driver_workload PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(stand_in_driver stand_in_opencl workload cuda_workload opencl_workload driver_workload
  PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${folder} RUNTIME_OUTPUT_DIRECTORY ${folder})

# NVML's releases differ in the symbols that they lack.
add_library(stand_in_nvml OBJECT nvml.cpp)
set_target_properties(stand_in_nvml PROPERTIES POSITION_INDEPENDENT_CODE ON)
function(add_nvml release lacks)
  set(symbols ${CMAKE_CURRENT_BINARY_DIR}/nvml${release}.map)
  file(GENERATE OUTPUT ${symbols} CONTENT "{ local: ${lacks}; };")
  add_library(stand_in_nvml${release} MODULE $<TARGET_OBJECTS:stand_in_nvml>)
  target_link_options(stand_in_nvml${release} PRIVATE LINKER:--version-script=${symbols})
  set_target_properties(stand_in_nvml${release}
    PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${folder}/nvml${release} OUTPUT_NAME nvidia-ml SUFFIX .so.1)
  add_dependencies(cuda_workload stand_in_nvml${release})
endfunction()
add_nvml(580 "nvml*Processes")
add_nvml(535 "nvml*Processes; nvml*DetailList")
add_nvml(450 "nvml*Processes_v3; nvml*DetailList; nvml*ConfCompute*; nvml*MemoryInfo_v2; nvml*Mig*")

# And so do those of CUDA's driver.
add_library(stand_in_cuda OBJECT cuda_driver.cpp)
set_target_properties(stand_in_cuda PROPERTIES POSITION_INDEPENDENT_CODE ON)
function(add_cuda release lacks)
  set(symbols ${CMAKE_CURRENT_BINARY_DIR}/cuda${release}.map)
  file(GENERATE OUTPUT ${symbols} CONTENT "{ local: ${lacks}; };")
  add_library(stand_in_cuda${release} MODULE $<TARGET_OBJECTS:stand_in_cuda>)
  target_link_options(stand_in_cuda${release} PRIVATE LINKER:--version-script=${symbols},-Bsymbolic,-soname,libcuda.so.1)
  set_target_properties(stand_in_cuda${release}
    PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${folder}/cuda${release} OUTPUT_NAME cuda SUFFIX .so.1)
  add_dependencies(driver_workload stand_in_cuda${release})
endfunction()
add_cuda(13 "_Z*")
add_cuda(12 "_Z*; cuCtxCreate_v4; cuCtxSynchronize_v2")
add_cuda(11 "_Z*; cuCtxCreate_v4; cuCtxSynchronize_v2; cuGraphUpload*")

# The probe and the workloads once more, under ThreadSanitizer.
get_target_property(probe_sources testberth_probe SOURCES)
get_target_property(facts_sources device_facts SOURCES)
list(APPEND probe_sources ${facts_sources} linux/slot_locks.cpp)
list(TRANSFORM probe_sources PREPEND ${PROJECT_SOURCE_DIR}/probes/)
add_library(tsan_probe SHARED ${probe_sources})
target_link_libraries(tsan_probe PRIVATE probe_headers)
target_link_options(tsan_probe PRIVATE LINKER:-z,nodelete LINKER:--version-script=${PROJECT_SOURCE_DIR}/probes/linux/exports.map)
set_target_properties(tsan_probe PROPERTIES OUTPUT_NAME testberth_probe)
configure_file(${PROJECT_SOURCE_DIR}/probes/linux/manifest.json ${folder}/tsan/vulkan/implicit_layer.d/testberth.json COPYONLY)
add_executable(tsan_workload workload.cpp)
target_link_libraries(tsan_workload PRIVATE stand_in_client)
add_executable(tsan_opencl_workload opencl_workload.cpp)
target_link_libraries(tsan_opencl_workload PRIVATE ${OPENCL_LOADER})
add_executable(tsan_driver_workload driver_workload.cpp)
foreach(target tsan_probe tsan_workload tsan_opencl_workload tsan_driver_workload)
  target_compile_options(${target} PRIVATE -fsanitize=thread -O1)
  target_link_options(${target} PRIVATE -fsanitize=thread)
  set_target_properties(${target} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${folder}/tsan RUNTIME_OUTPUT_DIRECTORY ${folder}/tsan)
endforeach()

add_executable(asan_driver_workload driver_workload.cpp)
target_compile_options(asan_driver_workload PRIVATE -fsanitize=address -O0)
target_link_options(asan_driver_workload PRIVATE -fsanitize=address)
set_target_properties(asan_driver_workload PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${folder})

# A small GPU for a machine that has none. The tests, the demo and the benchmarks use it; the product knows nothing of it.
find_library(VULKAN_LOADER vulkan REQUIRED)
set(folder ${PROJECT_BINARY_DIR}/stand_in)

add_library(stand_in_driver MODULE driver.cpp)
target_link_libraries(stand_in_driver PRIVATE ${CMAKE_DL_LIBS})
target_link_options(stand_in_driver PRIVATE LINKER:-z,nodelete)
file(GENERATE OUTPUT ${folder}/driver.json CONTENT
  [[{"file_format_version": "1.0.0", "ICD": {"library_path": "./libstand_in_driver.so", "api_version": "1.3.0"}}]])

add_library(stand_in_client INTERFACE)
target_include_directories(stand_in_client INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(stand_in_client INTERFACE ${VULKAN_LOADER} Threads::Threads)

add_executable(workload workload.cpp)
target_link_libraries(workload PRIVATE stand_in_client)
set_target_properties(stand_in_driver workload PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${folder} RUNTIME_OUTPUT_DIRECTORY ${folder})

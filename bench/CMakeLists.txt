find_package(benchmark REQUIRED)

add_executable(probe_cost probe_cost.cpp)
target_link_libraries(probe_cost PRIVATE stand_in_client benchmark::benchmark)

add_executable(spawn_loop spawn_loop.cpp)

find_package(benchmark REQUIRED)

add_executable(probe_cost probe_cost.cpp)
target_link_libraries(probe_cost PRIVATE stand_in_client benchmark::benchmark)

add_executable(scale_model EXCLUDE_FROM_ALL scale_model.cpp ../tests/unit/schedule/simulator.cpp)
target_include_directories(scale_model PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/tests/unit)
target_link_libraries(scale_model PRIVATE testberth_slurm)

add_executable(spawn_loop spawn_loop.cpp)

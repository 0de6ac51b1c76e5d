add_subdirectory(stand_in)

find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)

add_executable(unit_tests
  unit/attribution_test.cpp unit/budgets_test.cpp unit/cause_rules_test.cpp unit/cluster_test.cpp unit/core_test.cpp
  unit/devices_test.cpp unit/drm_test.cpp unit/formats_test.cpp unit/history_file_test.cpp unit/history_test.cpp
  unit/judge_test.cpp unit/ledger_test.cpp unit/live_frame_test.cpp unit/output_test.cpp unit/page_test.cpp
  unit/placement_test.cpp unit/plan_properties_test.cpp unit/planner_test.cpp unit/probe_test.cpp unit/shards_test.cpp
  unit/simulator.cpp unit/suite_test.cpp unit/visibility_test.cpp)
target_compile_options(unit_tests PRIVATE -O1)  # they are compiled about as often as they are run
set_target_properties(unit_tests PROPERTIES UNITY_BUILD ${TESTBERTH_UNITY})
target_link_libraries(unit_tests PRIVATE testberth_cluster GTest::gmock_main rapidcheck)
gtest_discover_tests(unit_tests DISCOVERY_MODE PRE_TEST)

add_executable(sample_cases end_to_end/sample_cases.cpp)
target_link_libraries(sample_cases PRIVATE GTest::gtest_main)

# The first python3 on the PATH may not be the one that has the system's packages.
function(has_test_packages result python)
  execute_process(COMMAND ${python} -c "import pyte, pytest" RESULT_VARIABLE failed OUTPUT_QUIET ERROR_QUIET)
  if(failed)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()
find_program(TEST_PYTHON python3 VALIDATOR has_test_packages)

# Without such a Python these tests are listed all the same, and fail.
file(GLOB modules CONFIGURE_DEPENDS end_to_end/test_*.py)
foreach(module IN LISTS modules)
  cmake_path(GET module STEM name)
  string(REGEX REPLACE "^test_(.*)" "EndToEnd.\\1" name ${name})
  add_test(NAME ${name} COMMAND ${TEST_PYTHON} -B -m pytest -q -rs ${module})
  set_tests_properties(${name} PROPERTIES TIMEOUT 600 ENVIRONMENT BUILD_UNDER_TEST=${PROJECT_BINARY_DIR})
endforeach()
set_tests_properties(EndToEnd.slurm PROPERTIES SKIP_REGULAR_EXPRESSION "\n[0-9]+ skipped in")

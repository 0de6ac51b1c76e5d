find_package(rapidcheck REQUIRED)
include(GoogleTest)

add_library(unit_main OBJECT main.cpp)
target_include_directories(unit_main PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(unit_main PUBLIC testberth_os GTest::gmock rapidcheck)
target_compile_options(unit_main PUBLIC $<$<CONFIG:Release>:-O1>)  # they are compiled about as often as they are run
target_precompile_headers(unit_main PRIVATE ${TESTBERTH_COMMON_HEADERS} <gmock/gmock.h> <rapidcheck.h>)
add_custom_target(unit_tests)

# unit_tests_of(ROOM [ROOM...]) makes ROOM_tests from the folder ROOM. It links that room and the others named, so that
# an edit elsewhere rebuilds nothing of it.
function(unit_tests_of room)
  file(GLOB sources CONFIGURE_DEPENDS ${room}/*.cpp)
  list(TRANSFORM ARGV PREPEND testberth_)
  add_executable(${room}_tests ${sources})
  target_link_libraries(${room}_tests PRIVATE unit_main ${ARGV})
  target_precompile_headers(${room}_tests REUSE_FROM unit_main)
  set_target_properties(${room}_tests PROPERTIES UNITY_BUILD ${TESTBERTH_UNITY})
  add_dependencies(unit_tests ${room}_tests)
  gtest_discover_tests(${room}_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/tests PROPERTIES LABELS unit/${room})
endfunction()

unit_tests_of(attempt)
unit_tests_of(cluster)
unit_tests_of(core)
unit_tests_of(devices)
unit_tests_of(history)
unit_tests_of(journal ledger)
unit_tests_of(judge suite)
unit_tests_of(ledger)
unit_tests_of(plan suite)
unit_tests_of(report)
unit_tests_of(run)
unit_tests_of(suite)
target_sources(cluster_tests PRIVATE plan/simulator.cpp)

find_package(GTest REQUIRED)
add_subdirectory(unit)

if(WIN32)
  set(end_to_end windows)
  add_subdirectory(windows)
else()
  set(end_to_end end_to_end)
  add_subdirectory(stand_in)
  add_executable(sample_cases end_to_end/sample_cases.cpp)
  target_link_libraries(sample_cases PRIVATE GTest::gtest)
  foreach(framework catch2 doctest)
    add_executable(sample_${framework} end_to_end/sample_${framework}.cpp)
    target_compile_options(sample_${framework} PRIVATE -O0 -g0)  # they are slow to compile
  endforeach()
endif()

# The first python3 on the PATH may not be the one that has the system's packages.
function(has_test_packages result python)
  execute_process(COMMAND ${python} -c "import pyte, pytest" RESULT_VARIABLE failed OUTPUT_QUIET ERROR_QUIET)
  if(failed)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()
find_program(TEST_PYTHON python3 VALIDATOR has_test_packages)

# Without such a Python these tests are listed all the same, and fail.
file(GLOB modules CONFIGURE_DEPENDS ${end_to_end}/test_*.py)
foreach(module IN LISTS modules)
  cmake_path(GET module STEM name)
  string(REGEX REPLACE "^test_(.*)" "EndToEnd.\\1" name ${name})
  add_test(NAME ${name} COMMAND ${TEST_PYTHON} -B -m pytest -q -rs ${module})
  file(SIZE ${module} size)  # the largest go first, so that none of them is the tail of a run that has no timings yet
  set_tests_properties(${name} PROPERTIES
    LABELS end-to-end COST ${size} TIMEOUT 900 ENVIRONMENT BUILD_UNDER_TEST=${PROJECT_BINARY_DIR})
endforeach()
if(LINUX)
  set_tests_properties(EndToEnd.slurm PROPERTIES SKIP_REGULAR_EXPRESSION "\n[0-9]+ skipped in")
endif()

# find_package(Testberth) gives the imported program Testberth::testberth, and:
#
#   testberth_launch_compilers()
#     Targets that are added afterwards compile and link through `testberth launch`, before any launcher that they had.
#
#   testberth_add_test_target(NAME [FLAGS...])
#     Adds a target that runs the project's tests with these flags, or with -j.

get_filename_component(Testberth_EXECUTABLE "${CMAKE_CURRENT_LIST_DIR}/../../../bin/testberth" ABSOLUTE)
if(CMAKE_HOST_WIN32)
  string(APPEND Testberth_EXECUTABLE .exe)
endif()
if(NOT TARGET Testberth::testberth)
  add_executable(Testberth::testberth IMPORTED GLOBAL)
  set_target_properties(Testberth::testberth PROPERTIES IMPORTED_LOCATION "${Testberth_EXECUTABLE}")
endif()

function(testberth_launch_compilers)
  get_target_property(program Testberth::testberth IMPORTED_LOCATION)
  foreach(tool C_COMPILER CXX_COMPILER CUDA_COMPILER HIP_COMPILER C_LINKER CXX_LINKER)
    list(FIND CMAKE_${tool}_LAUNCHER launch place)
    if(place EQUAL -1)
      set(CMAKE_${tool}_LAUNCHER "${program}" launch ${CMAKE_${tool}_LAUNCHER} PARENT_SCOPE)
    endif()
  endforeach()
endfunction()

function(testberth_add_test_target name)
  set(flags ${ARGN})
  if(NOT flags)
    set(flags -j)
  endif()
  add_custom_target(${name}
    COMMAND Testberth::testberth "$<$<BOOL:$<CONFIG>>:-C;$<CONFIG>>" ${flags}
    WORKING_DIRECTORY "${CMAKE_BINARY_DIR}" COMMAND_EXPAND_LISTS USES_TERMINAL VERBATIM)
endfunction()

# room(NAME [USES ROOM...] [SUBFOLDERS ...] [NATIVE SUBFOLDER] [ONLY SUBFOLDER] [LIBRARIES ...]) makes the library
# testberth_NAME from the folder NAME and the subfolders that are named, or from the ONLY one. A file that ends in main.cpp
# is a program of its own, and is left out.
#
# The room may include only itself, the rooms that it USES, and those that they may include. Only the files in its NATIVE
# subfolder may include the system's headers. check_includes.cmake holds it to that in every build.
function(room name)
  cmake_parse_arguments(PARSE_ARGV 1 room "" "NATIVE;ONLY" "USES;SUBFOLDERS;LIBRARIES")
  set(files "")
  set(folders . ${room_SUBFOLDERS} ${room_NATIVE})
  if(room_ONLY)
    set(folders ${room_ONLY})
  endif()
  foreach(folder IN LISTS folders)
    cmake_path(SET folder NORMALIZE ${name}/${folder}/)
    file(GLOB found CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${folder}*.cpp ${folder}*.h)
    list(APPEND files ${found})
  endforeach()
  list(REMOVE_DUPLICATES files)
  set(visible ${name})
  foreach(used IN LISTS room_USES)
    get_target_property(theirs testberth_${used} VISIBLE_ROOMS)
    list(APPEND visible ${theirs})
  endforeach()
  list(REMOVE_DUPLICATES visible)
  add_custom_command(OUTPUT ${name}.checked DEPENDS ${files} check_includes.cmake
    COMMAND ${CMAKE_COMMAND} -DFOLDER=${CMAKE_CURRENT_SOURCE_DIR} -DROOM=${name} "-DVISIBLE=${visible}"
            -DNATIVE=${room_NATIVE} "-DFILES=${files}" -P ${CMAKE_CURRENT_SOURCE_DIR}/check_includes.cmake
    COMMAND ${CMAKE_COMMAND} -E touch ${name}.checked
    COMMENT "Checking what ${name} includes" VERBATIM)

  list(FILTER files EXCLUDE REGEX "main\\.cpp$")
  list(TRANSFORM room_USES PREPEND testberth_)
  add_library(testberth_${name} STATIC ${files} ${name}.checked)
  target_link_libraries(testberth_${name} PUBLIC ${room_USES} ${room_LIBRARIES})
  set_target_properties(testberth_${name} PROPERTIES
    VISIBLE_ROOMS "${visible}" UNITY_BUILD ${TESTBERTH_UNITY} UNITY_BUILD_BATCH_SIZE 0)
  if(TESTBERTH_UNITY)
    return()
  elseif(name STREQUAL base)
    target_precompile_headers(testberth_base PRIVATE ${TESTBERTH_COMMON_HEADERS})
  else()
    target_precompile_headers(testberth_${name} REUSE_FROM testberth_base)
  endif()
endfunction()

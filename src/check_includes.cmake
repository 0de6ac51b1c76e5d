# cmake -DFOLDER=src -DROOM=NAME -DVISIBLE=ROOM;... -P check_includes.cmake
#
# Fails if a file of the room includes one of a room that is not VISIBLE.
cmake_minimum_required(VERSION 3.25)

file(GLOB_RECURSE files RELATIVE ${FOLDER} ${FOLDER}/${ROOM}/*.cpp ${FOLDER}/${ROOM}/*.h)
foreach(file IN LISTS files)
  file(STRINGS ${FOLDER}/${file} lines REGEX "^ *# *include")
  foreach(line IN LISTS lines)
    if(line MATCHES "\"(([^/\"]*)[^\"]*)\"" AND NOT CMAKE_MATCH_2 IN_LIST VISIBLE AND NOT CMAKE_MATCH_2 STREQUAL probes)
      message(SEND_ERROR "src/${file} includes ${CMAKE_MATCH_1}, and ${ROOM} does not use ${CMAKE_MATCH_2}")
    endif()
  endforeach()
endforeach()

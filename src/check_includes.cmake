# cmake -DFOLDER=src -DROOM=NAME -DVISIBLE=ROOM;... [-DNATIVE=SUBFOLDER] -DFILES=NAME/FILE;... -P check_includes.cmake
#
# Fails if a file of the room includes one of a room that is not VISIBLE, or if one outside NATIVE includes what only an
# operating system has.
cmake_minimum_required(VERSION 3.25)

set(library_headers "^(fmt/.*|sqlite3\\.h|toml\\+\\+/.*)$")
set(native_headers "/(linux|windows)/")

foreach(file IN LISTS FILES)
  set(is_native FALSE)
  if(NATIVE STREQUAL . OR (NATIVE AND file MATCHES "^${ROOM}/${NATIVE}/"))
    set(is_native TRUE)
  endif()
  file(STRINGS ${FOLDER}/${file} lines REGEX "^ *# *include *[<\"]")
  foreach(line IN LISTS lines)
    string(REGEX MATCH "([<\"])(([^/>\"]*)[^>\"]*)" header "${line}")
    set(bracket ${CMAKE_MATCH_1})
    set(header ${CMAKE_MATCH_2})
    set(its_room ${CMAKE_MATCH_3})
    if(bracket STREQUAL "\"" AND NOT its_room IN_LIST VISIBLE AND NOT its_room STREQUAL probes)
      message(SEND_ERROR "src/${file} includes ${header}, and ${ROOM} does not use ${its_room}")
    elseif(NOT is_native AND (header MATCHES "${native_headers}" OR
           (bracket STREQUAL < AND header MATCHES "\\.h$|^csignal$" AND NOT header MATCHES "${library_headers}")))
      message(SEND_ERROR "src/${file} includes ${header}, and should go through an interface in src/platform")
    endif()
  endforeach()
endforeach()

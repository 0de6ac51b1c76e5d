# embed(ROOM HEADER FUNCTION FILE...) defines `std::string_view testberth::ROOM::FUNCTION()`, which HEADER declares, as
# the text of the files, one after the other. HEADER and the files are in the room's folder.
function(embed room header function)
  set(characters "")
  foreach(file IN LISTS ARGN)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${room}/${file})
    file(READ ${room}/${file} digits HEX)
    string(APPEND characters ${digits})
  endforeach()
  # A list of characters, since compilers limit the length of a string literal.
  string(REGEX REPLACE "(..)" "'\\\\x\\1'," characters "${characters}")
  file(CONFIGURE OUTPUT ${function}.cpp @ONLY CONTENT [[
#include "@room@/@header@"

std::string_view testberth::@room@::@function@() {
  static constexpr char kText[] = {@characters@};
  return {kText, sizeof kText};
}
]])
  target_sources(testberth_${room} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${function}.cpp)
endfunction()

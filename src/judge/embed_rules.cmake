# Writes causes.rules into a source file, and sets BUILT_IN_RULES_SOURCE to its path. It is a list of characters, since
# compilers limit the length of a string literal.
set(BUILT_IN_RULES_SOURCE ${CMAKE_CURRENT_BINARY_DIR}/built_in_rules.cpp)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/causes.rules)
file(READ ${CMAKE_CURRENT_LIST_DIR}/causes.rules rule_characters HEX)
string(REGEX REPLACE "(..)" "'\\\\x\\1'," rule_characters "${rule_characters}")
file(CONFIGURE OUTPUT ${BUILT_IN_RULES_SOURCE} @ONLY CONTENT [[
#include "judge/built_in_rules.h"

std::string_view testberth::judge::built_in_rules() {
  static constexpr char kText[] = {@rule_characters@};
  return {kText, sizeof kText};
}
]])

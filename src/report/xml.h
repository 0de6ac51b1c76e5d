#pragma once

#include <pugixml.hpp>
#include <string>
#include <string_view>

namespace testberth::report {

// Bytes that XML cannot hold are spelt out, as ctest does: [NON-XML-CHAR-0x1B], [NON-UTF-8-BYTE-0xFF].
std::string xml_safe(std::string_view text);

void set_attribute(pugi::xml_node element, const char* name, std::string_view value);
pugi::xml_node add_element(pugi::xml_node parent, const char* name, std::string_view text);
std::string serialized(const pugi::xml_document& document);

}  // namespace testberth::report

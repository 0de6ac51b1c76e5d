#include "report/xml.h"

#include <fmt/format.h>

#include <sstream>

#include "base/text.h"

namespace testberth::report {

std::string xml_safe(std::string_view text) {
  std::string safe;
  while (!text.empty()) {
    const auto byte = static_cast<unsigned char>(text.front());
    const size_t length = byte == '\n' || byte == '\t' ? 1 : printable_length(text);
    if (length > 0) {
      safe += text.substr(0, length);
    } else {
      safe += byte < 0x80 ? fmt::format("[NON-XML-CHAR-0x{:X}]", byte) : fmt::format("[NON-UTF-8-BYTE-0x{:X}]", byte);
    }
    text.remove_prefix(std::max<size_t>(length, 1));
  }
  return safe;
}

void set_attribute(pugi::xml_node element, const char* name, std::string_view value) {
  element.append_attribute(name) = xml_safe(value).c_str();
}

pugi::xml_node add_element(pugi::xml_node parent, const char* name, std::string_view text) {
  pugi::xml_node element = parent.append_child(name);
  element.text() = xml_safe(text).c_str();
  return element;
}

std::string serialized(const pugi::xml_document& document) {
  std::ostringstream text;
  text << R"(<?xml version="1.0" encoding="UTF-8"?>)" << '\n';
  document.save(text, "\t", pugi::format_default | pugi::format_no_declaration);
  return text.str();
}

}  // namespace testberth::report

#pragma once

#include <string>
#include <string_view>

namespace testberth::report {

// For the content of an element. It is one line: in Markdown, an empty line would end the HTML around it.
inline std::string html_text(std::string_view text) {
  std::string safe;
  for (const char c : text) {
    switch (c) {
      case '&':
        safe += "&amp;";
        break;
      case '<':
        safe += "&lt;";
        break;
      case '>':
        safe += "&gt;";
        break;
      case '\n':
        safe += "&#10;";
        break;
      case '\r':
        break;
      default:
        safe += c;
    }
  }
  return safe;
}

}  // namespace testberth::report

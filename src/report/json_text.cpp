#include "report/json_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"

namespace testberth::report {

JsonText::JsonText(std::string_view text) : text_("\"") {
  while (!text.empty()) {
    const char c = text.front();
    const auto byte = static_cast<unsigned char>(c);
    const size_t length = byte < 0x80 ? 1 : printable_length(text);
    if (c == '"' || c == '\\') {
      text_ += {'\\', c};
    } else if (c == '\n') {
      text_ += "\\n";
    } else if (byte < ' ' || c == '<') {
      text_ += fmt::format("\\u{:04x}", byte);
    } else {
      text_ += length > 0 ? text.substr(0, length) : "\uFFFD";
    }
    text.remove_prefix(std::max<size_t>(length, 1));
  }
  text_ += '"';
}

JsonText::JsonText(double value) {
  const double rounded = std::round(value * 1000) / 1000;
  if (std::isfinite(rounded)) text_ = fmt::format("{}", rounded);
}

JsonText JsonText::array(const std::vector<JsonText>& items) {
  JsonText whole;
  whole.text_ = "[";
  for (const JsonText& item : items) whole.text_.append(whole.text_.size() > 1 ? "," : "").append(item.text_);
  whole.text_ += ']';
  return whole;
}

JsonText JsonText::object(const std::vector<std::pair<std::string_view, JsonText>>& members) {
  JsonText whole;
  whole.text_ = "{";
  for (const auto& [name, value] : members)
    whole.text_.append(whole.text_.size() > 1 ? "," : "").append(JsonText(name).text_).append(":").append(value.text_);
  whole.text_ += '}';
  return whole;
}

}  // namespace testberth::report

#pragma once

#include <concepts>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/id.h"

namespace testberth::report {

// A JSON value that is text from the start. Unlike a tree it knows its size, by which the page keeps to its budget.
// It holds no "<", so it cannot end the <script> that it is in.
class JsonText {
 public:
  JsonText() = default;
  JsonText(std::string_view text);
  JsonText(const char* text) : JsonText(std::string_view(text)) {}
  JsonText(const std::string& text) : JsonText(std::string_view(text)) {}
  JsonText(bool value) : text_(value ? "true" : "false") {}
  JsonText(double value);  // to the thousandth; null if it is not finite
  JsonText(std::integral auto value) : text_(std::to_string(value)) {}
  template <class Thing>
  JsonText(Id<Thing> id) : text_(std::to_string(id)) {}
  template <class T>
  JsonText(const std::optional<T>& value) : JsonText(value ? JsonText(*value) : JsonText()) {}

  static JsonText array(const std::vector<JsonText>& items);
  static JsonText object(const std::vector<std::pair<std::string_view, JsonText>>& members);

  template <class Range, class Convert>
  static JsonText array_of(const Range& range, const Convert& convert) {
    std::vector<JsonText> items;
    items.reserve(std::size(range));
    for (const auto& item : range) items.emplace_back(convert(item));
    return array(items);
  }

  template <class Range>
  static JsonText array_of(const Range& range) {
    return array({range.begin(), range.end()});
  }

  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  std::string text_ = "null";
};

}  // namespace testberth::report

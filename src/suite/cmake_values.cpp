#include "suite/cmake_values.h"

#include <cmath>
#include <cstdlib>

#include "base/text.h"

namespace testberth::suite {

std::vector<std::string> split_list(std::string_view list) {
  std::vector<std::string> items;
  std::string item;
  int depth = 0;
  for (size_t i = 0; i <= list.size(); ++i) {
    if (i == list.size() || (list[i] == ';' && depth == 0)) {
      if (!item.empty()) items.push_back(std::move(item));
      item.clear();
      continue;
    }
    if (list.substr(i).starts_with("\\;")) ++i;
    if (list[i] == '[') ++depth;
    if (list[i] == ']') --depth;
    item += list[i];
  }
  return items;
}

bool is_on(std::string_view value) {
  const std::string word = to_lower(value);
  return word == "1" || word == "on" || word == "yes" || word == "true" || word == "y";
}

bool is_off(std::string_view value) {
  const std::string word = to_lower(value);
  return word.empty() || word == "0" || word == "off" || word == "no" || word == "false" || word == "n" ||
         word == "ignore" || value == "NOTFOUND" || value.ends_with("-NOTFOUND");
}

double leading_number(const std::string& value) {
  const double number = std::strtod(value.c_str(), nullptr);
  return std::isfinite(number) ? number : 0;
}

}  // namespace testberth::suite

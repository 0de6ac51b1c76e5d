#include "sources/ctest/expansion.h"

#include "suite/cmake_values.h"

namespace testberth::ctest {
namespace {

std::optional<std::string_view> unescape(std::string_view escape) {
  if (escape == "\\n") return "\n";
  if (escape == "\\t") return "\t";
  if (escape == "\\r") return "\r";
  if (escape == "\\;") return escape;  // it is undone only when a list is split
  if (escape.size() == 2 && std::string_view("\\\"$()#^@ ").find(escape[1]) != std::string_view::npos) {
    return escape.substr(1);
  }
  return std::nullopt;
}

std::optional<std::string> substitute(std::string_view text, const Variables& variables) {
  std::string result;
  for (size_t special = 0; (special = text.find_first_of("\\$")) != std::string_view::npos;) {
    result += text.substr(0, special);
    text.remove_prefix(special);
    const size_t name_end =
        text.find_first_not_of("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/_.+-", 1);
    if (text.starts_with('\\')) {
      const auto meaning = unescape(text.substr(0, 2));
      if (!meaning) return std::nullopt;
      result += *meaning;
      text.remove_prefix(2);
    } else if (name_end == std::string_view::npos || text[name_end] != '{') {
      result += '$';
      text.remove_prefix(1);
    } else {
      const size_t close = text.find('}');
      const auto variable = variables.find(text.substr(2, close - 2));
      if (name_end != 1 || close == std::string_view::npos || variable == variables.end()) return std::nullopt;
      result += variable->second;
      text.remove_prefix(close + 1);
    }
  }
  return result += text;
}

}  // namespace

std::optional<std::vector<Word>> expand(const std::vector<Argument>& arguments, const Variables& variables) {
  std::vector<Word> words;
  words.reserve(arguments.size());
  for (const Argument& argument : arguments) {
    auto text =
        argument.kind == Argument::Kind::kBracket ? std::string(argument.text) : substitute(argument.text, variables);
    if (!text) return std::nullopt;
    if (argument.kind == Argument::Kind::kUnquoted) {
      for (std::string& item : suite::split_list(*text)) words.push_back({std::move(item), false});
    } else {
      words.push_back({std::move(*text), true});
    }
  }
  return words;
}

size_t size_of_references(const std::vector<Argument>& arguments, const Variables& variables) {
  size_t size = 0;
  for (const Argument& argument : arguments) {
    if (argument.kind == Argument::Kind::kBracket) continue;
    const std::string_view text = argument.text;
    for (size_t open = text.find("${"); open != std::string_view::npos;) {
      const size_t end = text.find_first_of("$}", open + 2);
      const auto variable = variables.find(text.substr(open + 2, end - open - 2));
      if (variable != variables.end()) size += variable->second.size();
      open = text.find("${", end);
    }
  }
  return size;
}

}  // namespace testberth::ctest

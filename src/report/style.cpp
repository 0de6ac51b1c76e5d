#include "report/style.h"

#include <fmt/format.h>

#include <vector>

#include "base/text.h"

namespace testberth::report {
namespace {

std::vector<std::string_view> characters_of(std::string_view text) {
  std::vector<std::string_view> characters;
  while (!text.empty()) {
    size_t length = 1;
    while (length < text.size() && continues_a_character(text[length])) ++length;
    if (text.front() == '\x1b') {
      length = std::min(text.find('m'), text.size() - 1) + 1;
    } else {
      characters.push_back(text.substr(0, length));
    }
    text.remove_prefix(length);
  }
  return characters;
}

// fmt pads by display width, so the padding that it adds tells the width.
size_t width_of_character(std::string_view character) {
  return character.size() == 1 ? 1 : 2 - (fmt::formatted_size("{:2}", character) - character.size());
}

}  // namespace

size_t width_of(std::string_view text) {
  size_t width = 0;
  for (const std::string_view character : characters_of(text)) width += width_of_character(character);
  return width;
}

std::string Style::paint(Colour with, std::string_view text) const {
  return colour && !text.empty() ? fmt::format("\x1b[{}m{}\x1b[0m", static_cast<int>(with), text) : std::string(text);
}

std::string Style::wrap(std::string lead, size_t indent, std::string_view text) const {
  std::string lines = std::move(lead);
  size_t column = width_of(lines);
  bool first = true;
  for (const std::string_view word : split(text, ' ')) {
    const size_t width = width_of(word);
    if (columns > 0 && column > indent && column + 1 + width >= columns) {
      lines += "\n" + std::string(column = indent, ' ');
    } else if (!first) {
      lines += ' ';
      ++column;
    }
    lines += word;
    column += width;
    first = false;
  }
  return lines + "\n";
}

std::string Style::fit(std::string_view text, size_t width) const {
  if (width_of(text) <= width) return std::string(text) + std::string(width - width_of(text), ' ');
  if (width == 0) return "";
  const std::vector<std::string_view> characters = characters_of(text);
  std::string head;
  std::string tail;
  size_t left = width - 1;
  for (size_t taken = 0;; ++taken) {
    const bool from_end = taken % 2 == 0;
    const std::string_view next = characters[from_end ? characters.size() - 1 - taken / 2 : taken / 2];
    if (width_of_character(next) > left) break;
    left -= width_of_character(next);
    if (from_end) {
      tail.insert(0, next);
    } else {
      head += next;
    }
  }
  return head + (unicode ? "…" : "~") + tail + std::string(left, ' ');
}

}  // namespace testberth::report

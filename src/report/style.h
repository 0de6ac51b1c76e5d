// Colour and layout for text that people read.
#pragma once

#include <string>
#include <string_view>

namespace testberth::report {

enum class Colour { kBold = 1, kDim = 2, kRed = 31, kGreen = 32, kYellow = 33, kMagenta = 35, kCyan = 36 };

struct Style {
  size_t columns = 0;  // 0: not a terminal, so lines are never broken
  size_t rows = 0;
  bool colour = false;
  bool unicode = false;

  [[nodiscard]] std::string paint(Colour with, std::string_view text) const;

  // `text` after `lead`, broken at spaces to fit, with later lines indented by `indent`. Ends in a newline.
  [[nodiscard]] std::string wrap(std::string lead, size_t indent, std::string_view text) const;

  // Exactly `width` columns: padded, or with the middle left out, since names differ at both ends.
  [[nodiscard]] std::string fit(std::string_view text, size_t width) const;
};

// In columns, not counting colour codes. East Asian characters and emoji take two.
size_t width_of(std::string_view text);

}  // namespace testberth::report

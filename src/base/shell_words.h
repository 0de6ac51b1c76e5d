#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace testberth {

struct ShellWords {
  std::vector<std::string> words;
  bool has_open_quote = false;  // the last word then goes to the end of the text
};

// Splits text as a shell or a compiler's response file does: at white space, but for quotes and backslashes. Nothing is
// expanded.
ShellWords shell_words(std::string_view text);

}  // namespace testberth

#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace testberth {

struct ShellWords {
  std::vector<std::string> words;
  bool has_open_quote = false;  // the last word then goes to the end of the text
};

enum class Quoting {
  kShell,      // which a compiler's response file follows too
  kCtest,      // for its hooks: only a whole word can be quoted, and a backslash in quotes is itself
  kMicrosoft,  // only double quotes count, and a backslash is itself unless one follows
};

// Splits text at white space, but for quotes and backslashes. Nothing is expanded.
ShellWords shell_words(std::string_view text, Quoting quoting = Quoting::kShell);

}  // namespace testberth

#include "suite/compile_line.h"

#include <algorithm>
#include <filesystem>
#include <iomanip>
#include <set>
#include <sstream>

#include "core/text.h"
#include "os/files.h"

namespace testberth::suite {
namespace {

namespace fs = std::filesystem;

bool is_source(const std::string& word) {
  static const std::set<std::string> kEndings{".c",   ".cc", ".cp", ".cpp", ".cxx",  ".c++", ".cu",
                                              ".hip", ".m",  ".mm", ".s",   ".cppm", ".ixx", ".f",
                                              ".f90", ".i",  ".ii", ".h",   ".hpp",  ".hxx"};
  return !word.starts_with('-') && !word.starts_with('@') &&
         kEndings.contains(to_lower(fs::path(word).extension().native()));
}

// Flags whose next word is no source, whatever it looks like.
bool takes_a_word(const std::string& flag) {
  static const std::set<std::string> kFlags{"-include", "-imacros", "-MT", "-MQ",      "-Xclang",      "-Xcompiler",
                                            "-Xlinker", "-D",       "-I",  "-isystem", "--pre-include"};
  return kFlags.contains(flag);
}

bool names_a_pipe(const std::string& word) {
  std::error_code ignored;
  return word == "-" || word.ends_with("/dev/stdin") || word.find("/dev/fd/") != std::string::npos ||
         word.find("/proc/") != std::string::npos ||
         (!word.starts_with('-') && fs::is_fifo(word.substr(word.starts_with('@') ? 1 : 0), ignored));
}

std::vector<std::string> with_response_files(const std::vector<std::string>& words) {
  std::vector<std::string> all;
  for (const std::string& word : words) {
    all.push_back(word);
    if (!word.starts_with('@') || names_a_pipe(word)) continue;
    std::istringstream text(os::read_file(word.substr(1)).value_or(""));
    for (std::string next; text >> std::quoted(next);) all.push_back(next);
  }
  return all;
}

}  // namespace

CompileLine read_compile_line(const std::vector<std::string>& command) {
  const std::vector<std::string> words = with_response_files(command);
  CompileLine line{.reads_a_pipe = std::ranges::any_of(words, names_a_pipe)};
  std::string product;
  std::string dependencies;
  bool makes_object = false;
  for (size_t i = 1; i < words.size(); ++i) {
    const std::string& word = words[i];
    const bool has_next = i + 1 < words.size();
    if (has_next && (word == "-o" || word == "--output-file")) {
      product = words[++i];
    } else if (has_next && word == "-MF") {
      dependencies = words[++i];
    } else if (takes_a_word(word)) {
      ++i;
    } else if (word.starts_with("-o") && word.ends_with(".o")) {
      product = word.substr(2);
    } else if (is_source(word)) {
      line.source = word;
    }
    makes_object |= word == "-c";
  }
  if (product.empty() && makes_object && !line.source.empty())
    product = fs::path(line.source).filename().replace_extension(".o");
  if (product.empty() || product == "-" || product.starts_with("/dev/")) return line;
  line.products.push_back(product);
  if (!dependencies.empty()) line.products.push_back(dependencies);
  return line;
}

}  // namespace testberth::suite

#include "suite/compile_line.h"

#include <filesystem>
#include <set>

#include "core/text.h"

namespace testberth::suite {
namespace {

namespace fs = std::filesystem;

bool is_source(const std::string& word) {
  static const std::set<std::string> kEndings{".c",   ".cc", ".cp", ".cpp", ".cxx",  ".c++", ".cu",
                                              ".hip", ".m",  ".mm", ".s",   ".cppm", ".ixx", ".f",
                                              ".f90", ".i",  ".ii", ".h",   ".hpp",  ".hxx"};
  return !word.starts_with('-') && kEndings.contains(to_lower(fs::path(word).extension().native()));
}

// Flags whose next word is no source, whatever it looks like.
bool takes_a_word(const std::string& flag) {
  static const std::set<std::string> kFlags{"-include", "-imacros", "-MT", "-MQ",      "-Xclang",      "-Xcompiler",
                                            "-Xlinker", "-D",       "-I",  "-isystem", "--pre-include"};
  return kFlags.contains(flag);
}

}  // namespace

CompileLine read_compile_line(const std::vector<std::string>& words) {
  CompileLine line;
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
    line.reads_standard_input |= word == "-" || word == "/dev/stdin";
  }
  if (product.empty() && makes_object && !line.source.empty())
    product = fs::path(line.source).filename().replace_extension(".o");
  if (product.empty() || product == "-" || product.starts_with("/dev/")) return line;
  line.products.push_back(product);
  if (!dependencies.empty()) line.products.push_back(dependencies);
  return line;
}

}  // namespace testberth::suite

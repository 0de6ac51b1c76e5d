#include "suite/compile_line.h"

#include <algorithm>
#include <filesystem>
#include <set>

#include "base/paths.h"
#include "base/shell_words.h"
#include "base/text.h"
#include "platform/files.h"
#include "suite/microsoft_line.h"

namespace testberth::suite {
namespace {

namespace fs = std::filesystem;

// Flags whose next word is no source, whatever it looks like.
bool takes_a_word(const std::string& flag) {
  static const std::set<std::string> kFlags{"-include", "-imacros", "-MT", "-MQ",      "-Xclang",      "-Xcompiler",
                                            "-Xlinker", "-D",       "-I",  "-isystem", "--pre-include"};
  return kFlags.contains(flag);
}

// The path in a word such as @FILE, -includeFILE or --options-file=FILE.
std::string_view path_in(std::string_view word) {
  if (word.starts_with('@')) return word.substr(1);
  if (!word.starts_with('-')) return word;
  const size_t slash = std::min(word.find('/'), word.size());
  const std::string_view flag = word.substr(0, slash);
  const bool is_flag_alone =
      flag.size() == 2 || flag.find_last_of("=,@") == flag.size() - 1 || flag == "-include" || flag == "-imacros";
  return is_flag_alone ? word.substr(slash) : "";
}

// As /dev/fd/63 and /proc/self/fd/63 do.
bool names_a_descriptor(const fs::path& path) {
  const std::string folder = path_text(path.lexically_normal().parent_path());
  return path == "/dev/stdin" || folder == "/dev/fd" || (folder.starts_with("/proc/") && folder.ends_with("/fd"));
}

bool names_a_pipe(const std::string& word) {
  std::error_code ignored;
  const fs::path path = path_in(word);
  return word == "-" || names_a_descriptor(path) || fs::is_fifo(path, ignored);
}

std::vector<std::string> with_response_files(const std::vector<std::string>& words) {
  std::vector<std::string> all;
  for (const std::string& word : words) {
    all.push_back(word);
    if (!word.starts_with('@') || names_a_pipe(word)) continue;
    std::ranges::move(shell_words(platform::read_bounded(word.substr(1)).value_or("")).words, std::back_inserter(all));
  }
  return all;
}

}  // namespace

bool is_source(const std::string& word) {
  static const std::set<std::string> kEndings{".c",   ".cc", ".cp", ".cpp", ".cxx",  ".c++", ".cu",
                                              ".hip", ".m",  ".mm", ".s",   ".cppm", ".ixx", ".f",
                                              ".f90", ".i",  ".ii", ".h",   ".hpp",  ".hxx"};
  return !word.starts_with('-') && !word.starts_with('@') &&
         kEndings.contains(to_lower(fs::path(word).extension().string()));
}

CompileLine read_compile_line(const std::vector<std::string>& command) {
  if (auto line = read_microsoft_line(command)) return std::move(*line);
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
    product = fs::path(line.source).filename().replace_extension(".o").string();
  if (product.empty() || product == "-" || product.starts_with("/dev/") || to_upper(product) == "NUL") return line;
  line.products.push_back(product);
  if (!dependencies.empty()) line.products.push_back(dependencies);
  return line;
}

}  // namespace testberth::suite

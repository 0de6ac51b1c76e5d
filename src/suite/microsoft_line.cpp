#include "suite/microsoft_line.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <span>

#include "base/shell_words.h"
#include "base/text.h"
#include "platform/files.h"

namespace testberth::suite {
namespace {

namespace fs = std::filesystem;

using Words = std::span<const std::string>;

std::string tool_named(const std::string& program) {
  return to_lower(fs::path(program).stem().string());
}

// A cache may stand before the tool, and CMake has a wrapper for links.
Words without_launchers(Words command) {
  const std::string tool = tool_named(command.front());
  if (command.size() > 1 && (tool == "ccache" || tool == "sccache" || tool == "buildcache")) return command.subspan(1);
  const auto dashes = std::ranges::find(command, "--");
  const bool wraps_link = command.end() - dashes > 1 && command.size() > 2 && command[2].starts_with("vs_link_");
  return wraps_link ? Words(dashes + 1, command.end()) : command;
}

// MSBuild writes UTF-16. What cannot be read is left for the tool to complain of.
std::string response_text(const std::string& file) {
  const std::string bytes = platform::read_bounded(file).value_or("");
  if (!bytes.starts_with("\xFF\xFE")) return without_bom_and_crlf(bytes);
  std::u16string units(bytes.size() / 2 - 1, u'\0');
  std::copy_n(bytes.data() + 2, 2 * units.size(), reinterpret_cast<char*>(units.data()));
  try {
    return fs::path(units).string();
  } catch (const std::system_error&) {
    return "";
  }
}

std::vector<std::string> expanded(Words arguments) {
  std::vector<std::string> all;
  for (const std::string& word : arguments) {
    if (word.starts_with('@')) {
      std::ranges::move(shell_words(response_text(word.substr(1)), Quoting::kMicrosoft).words, std::back_inserter(all));
    } else {
      all.push_back(word);
    }
  }
  return all;
}

// Without its slash or dash. Empty if it has neither.
std::string_view flag_in(std::string_view word) {
  return word.starts_with('/') || word.starts_with('-') ? word.substr(1) : "";
}

// The linker's flags may have any letter case.
std::string linked_by(Words words) {
  std::string product;
  for (const std::string& word : words) {
    if (to_lower(flag_in(word)).starts_with("out:")) product = word.substr(word.find(':') + 1);
  }
  return product;
}

struct CompilerFlags {
  std::vector<std::string> sources;
  std::string object;       // /Fo
  std::string program;      // /Fe
  std::string precompiled;  // /Fp
  std::string linked;       // /link /OUT:
  bool makes_precompiled = false;
  bool only_compiles = false;
  bool only_prints = false;
};

// Flags whose value may look like a source. It is the next word, if they have none of their own.
constexpr auto kTakingValues = std::to_array<std::string_view>(
    {"D", "FI", "Fe", "Fo", "Fp", "I", "Tc", "Tp", "U", "Xclang", "external:I", "imsvc", "sourceDependencies"});

void take_value(CompilerFlags& flags, std::string_view name, std::string value) {
  if (name == "Tc" || name == "Tp") return flags.sources.push_back(std::move(value));
  if (name == "Fo")
    flags.object = std::move(value);
  else if (name == "Fe")
    flags.program = std::move(value);
  else if (name == "Fp")
    flags.precompiled = std::move(value);
}

CompilerFlags read_compiler_flags(Words words) {
  CompilerFlags flags;
  for (size_t i = 0; i < words.size(); ++i) {
    const std::string_view flag = flag_in(words[i]);
    if (flag == "link" || words[i] == "--") {
      const Words rest = words.subspan(i + 1);
      if (flag == "link")
        flags.linked = linked_by(rest);
      else
        std::ranges::copy_if(rest, std::back_inserter(flags.sources), is_source);
      break;
    }
    if (flag == "o" && i + 1 < words.size()) {
      flags.object = flags.program = words[++i];
      continue;
    }
    const auto name = std::ranges::find_if(kTakingValues, [&](std::string_view one) { return flag.starts_with(one); });
    if (name != kTakingValues.end()) {
      std::string_view value = flag.substr(name->size());
      // The flags for what is written take the next word only after a colon.
      const bool has_colon = value.starts_with(':');
      if (has_colon) value.remove_prefix(1);
      const bool takes_next =
          value.empty() && i + 1 < words.size() && (has_colon || *name == "FI" || name->front() != 'F');
      take_value(flags, *name, takes_next ? words[++i] : std::string(value));
    } else if (flag.starts_with("Yc") || flag.starts_with("Yu")) {
      flags.makes_precompiled |= flag.starts_with("Yc");
    } else if (is_source(words[i])) {
      flags.sources.push_back(words[i]);
    }
    flags.only_compiles |= flag == "c";
    flags.only_prints |= flag == "E" || flag == "EP" || flag == "P" || flag == "Zs";
  }
  return flags;
}

// `given` is a file, which need not have its ending, or a folder for one that is named after the source.
std::string product_named(const std::string& given, const std::string& source, const char* ending) {
  if (given.empty() || given.ends_with('/') || given.ends_with('\\'))
    return given + fs::path(source).stem().string() + ending;
  return fs::path(given).has_extension() ? given : given + ending;
}

CompileLine compiled_by(Words words) {
  const CompilerFlags flags = read_compiler_flags(words);
  CompileLine line{.source = flags.sources.empty() ? "" : flags.sources.front()};
  if (flags.only_prints) return line;
  if (flags.only_compiles) {
    for (const std::string& source : flags.sources)
      line.products.push_back(product_named(flags.object, source, ".obj"));
  } else if (!flags.linked.empty()) {
    line.products.push_back(flags.linked);
  } else if (!flags.program.empty() || !line.source.empty()) {
    line.products.push_back(product_named(flags.program, line.source, ".exe"));
  }
  if (flags.makes_precompiled && !flags.precompiled.empty() && !line.products.empty())
    line.products.push_back(flags.precompiled);
  return line;
}

}  // namespace

std::optional<CompileLine> read_microsoft_line(const std::vector<std::string>& command) {
  if (command.empty()) return std::nullopt;
  const Words own = without_launchers(command);
  const std::string tool = tool_named(own.front());
  if (tool == "cl" || tool.starts_with("clang-cl") || std::ranges::count(own, "--driver-mode=cl") > 0)
    return compiled_by(expanded(own.subspan(1)));
  if (tool != "link" && tool != "lib" && !tool.starts_with("lld-link")) return std::nullopt;
  std::string product = linked_by(expanded(own.subspan(1)));
  if (product.empty()) return std::nullopt;
  return CompileLine{.products = {std::move(product)}};
}

}  // namespace testberth::suite

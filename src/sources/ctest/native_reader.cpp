#include "sources/ctest/native_reader.h"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "base/paths.h"
#include "base/text.h"
#include "sources/ctest/condition.h"
#include "suite/input_file.h"

namespace testberth::ctest {
namespace {

namespace fs = std::filesystem;
using Step = tl::expected<void, Obstacle>;
using Words = std::vector<std::string>;

constexpr int kDeepestInclusion = 200;

// Files that each include the next one twice would take for ever.
constexpr int kMostFilesRead = 200'000;
constexpr Bytes kMostBytesRead = kGiB;

// So would variables that each double the last.
constexpr Bytes kLargestExpansion = 64 * kMiB;

// An if() that is open.
struct Branch {
  bool active = false;
  bool settled = false;  // one of its arms was taken, or none may be
  int line = 0;
};

class Reader {
 public:
  Reader(const BuildTree& tree, const Environment& environment, const platform::Countdown& time_left)
      : declarations_(environment, time_left) {
    variables_["CTEST_CONFIGURATION_TYPE"] = tree.configuration;
  }

  Step read(const std::string& file, const std::string& directory) {
    if (depth_ >= kDeepestInclusion) return stop(Obstacle::Kind::kBroken, "files include one another over 200 deep");
    const auto source = suite::read_input_file(file);
    if (!source) return stop(Obstacle::Kind::kBroken, source.error().message);
    bytes_read_ += std::ssize(*source);
    if (++files_read_ > kMostFilesRead)
      return stop(Obstacle::Kind::kBroken, "test files are included over 200,000 times");
    if (bytes_read_ > kMostBytesRead) return stop(Obstacle::Kind::kBroken, "the test files add up to more than 1 GiB");
    const auto script = parse_script(*source);
    if (!script) return tl::unexpected(Obstacle{Obstacle::Kind::kLooksBroken, file + ":" + script.error().message});

    const Place outer = std::exchange(place_, {file, directory});
    ++depth_;
    TRY(run(*script));
    --depth_;
    place_ = outer;
    return {};
  }

  Declarations finish() && {
    for (const std::string_view name : kReadVariables) {
      if (const auto variable = variables_.find(name); variable != variables_.end()) {
        declarations_.variables.insert(*variable);
      }
    }
    return std::move(declarations_);
  }

 private:
  struct Place {
    std::string file;
    std::string directory;
    int line = 0;
  };

  [[nodiscard]] Step stop(Obstacle::Kind kind, const std::string& why) const {
    return tl::unexpected(
        Obstacle{kind, place_.file.empty() ? why : fmt::format("{}:{}: {}", place_.file, place_.line, why)});
  }
  [[nodiscard]] Step beyond_subset(const Invocation& command) const {
    return stop(Obstacle::Kind::kBeyondSubset, "this " + command.name + "() is not one that CMake generates");
  }

  void name_current_file() {
    variables_["CMAKE_CURRENT_LIST_FILE"] = place_.file;
    variables_["CMAKE_CURRENT_LIST_DIR"] = path_text(fs::path(place_.file).parent_path());
  }

  Step run(const std::vector<Invocation>& script) {
    std::vector<Branch> open;
    name_current_file();
    for (const Invocation& command : script) {
      place_.line = command.line;
      if (std::cmp_greater(size_of_references(command.arguments, variables_), kLargestExpansion))
        return stop(Obstacle::Kind::kBroken, "the variables in this command expand to more than 64 MiB");
      const std::string& name = command.name;
      if (name == "if" || name == "elseif" || name == "else" || name == "endif") {
        TRY(branch(command, open));
      } else if (open.empty() || open.back().active) {
        TRY(execute(command));
      }
    }
    if (open.empty()) return {};
    place_.line = open.back().line;
    return stop(Obstacle::Kind::kLooksBroken, "if() has no endif()");
  }

  Step branch(const Invocation& command, std::vector<Branch>& open) {
    if (command.name == "if") open.push_back({.settled = !open.empty() && !open.back().active, .line = command.line});
    if (open.empty()) return stop(Obstacle::Kind::kLooksBroken, command.name + "() has no if()");
    if (command.name == "endif") {
      open.pop_back();
      return {};
    }
    Branch& current = open.back();
    current.active = !current.settled;
    if (current.active && command.name != "else") {
      const auto words = expand(command.arguments, variables_);
      const auto holds = words ? evaluate_condition(*words, variables_) : std::nullopt;
      if (!holds) return beyond_subset(command);
      current.active = *holds;
    }
    current.settled |= current.active;
    return {};
  }

  Step execute(const Invocation& command) {
    auto expanded = expand(command.arguments, variables_);
    if (!expanded) return beyond_subset(command);
    Words words;
    words.reserve(expanded->size());
    for (Word& word : *expanded) words.push_back(std::move(word.text));

    if (Declarations::is_declaration(command.name)) {
      const auto declared = declarations_.declare(command.name, std::move(words), place_.directory,
                                                  fmt::format("{}:{}", place_.file, place_.line));
      for (auto& [name, value] : std::exchange(declarations_.variables, {})) variables_[name] = std::move(value);
      return declared ? Step() : stop(Obstacle::Kind::kBroken, declared.error().message);
    }
    if (words.empty()) return beyond_subset(command);
    if (command.name == "set") return set(command, words);
    if (command.name == "subdirs") {
      for (const std::string& subdirectory : words) TRY(enter(subdirectory));
    } else if (command.name == "add_subdirectory") {
      TRY(enter(words.front()));
    } else if (command.name == "include" && words.size() == 1 && is_full_path(words.front())) {
      TRY(read(words.front(), std::string(place_.directory)));
    } else {
      return beyond_subset(command);
    }
    name_current_file();
    return {};
  }

  Step set(const Invocation& command, const Words& words) {
    const auto is_special = [](const std::string& word) { return word == "CACHE" || word == "PARENT_SCOPE"; };
    if (words.front().starts_with("ENV{") || std::ranges::any_of(words, is_special)) return beyond_subset(command);
    if (words.size() == 1) {
      variables_.erase(words.front());
    } else {
      variables_[words.front()] = join({words.begin() + 1, words.end()}, ";");
    }
    return {};
  }

  Step enter(const std::string& subdirectory) {
    const std::string directory = resolve_subdirectory(place_.directory, subdirectory);
    const std::string file = test_file_in(directory);
    return file.empty() ? Step() : read(file, directory);
  }

  Declarations declarations_;
  Variables variables_;
  Place place_;
  int depth_ = 0;
  int files_read_ = 0;
  Bytes bytes_read_ = 0;
};

}  // namespace

tl::expected<Declarations, Obstacle> read_natively(const BuildTree& tree, const Environment& environment,
                                                   const platform::Countdown& time_left) {
  Reader reader(tree, environment, time_left);
  if (!tree.custom_file.empty()) TRY(reader.read(tree.custom_file, tree.directory));
  TRY(reader.read(test_file_in(tree.directory), tree.directory));
  return std::move(reader).finish();
}

}  // namespace testberth::ctest

#include "sources/ctest/declarations.h"

#include <algorithm>
#include <filesystem>

#include "base/paths.h"
#include "base/text.h"
#include "sources/ctest/discovery.h"
#include "sources/ctest/properties.h"

namespace testberth::ctest {

bool Declarations::is_declaration(std::string_view command) {
  return command == "add_test" || command == "set_tests_properties" || command == "set_directory_properties" ||
         command == "discover_tests";
}

Result<> Declarations::declare(std::string_view command, std::vector<std::string> arguments,
                               const std::string& directory, std::string place) {
  if (command == "add_test") return add_test(std::move(arguments), directory, std::move(place));
  if (command == "set_tests_properties") return set_tests_properties(arguments);
  if (command == "set_directory_properties") return set_directory_properties(arguments, directory);
  return discover(arguments, directory, place);
}

Result<> Declarations::discover(const std::vector<std::string>& arguments, const std::string& directory,
                                const std::string& place) {
  TRY_LET(discovery, discover_tests(arguments, directory, *outer_environment_, time_left_.left()));
  std::vector<std::string> names;
  for (DiscoveredTest& test : discovery.tests) {
    names.push_back(test.add_test.front());
    TRY(add_test(std::move(test.add_test), directory, place));
    TRY(set_tests_properties(test.properties));
  }
  if (!discovery.list_variable.empty()) variables[discovery.list_variable] = join(names, ";");
  return {};
}

Result<> Declarations::add_test(std::vector<std::string> arguments, const std::string& directory, std::string place) {
  if (arguments.size() < 2) return fail("add_test needs a name and a command");
  std::vector<size_t>& namesakes = by_name_[arguments.front()];
  Test test{.occurrence = static_cast<int>(namesakes.size()),
            .name = arguments.front(),
            .directory = directory,
            .declared_at = std::move(place),
            .declared_in = directory};
  arguments.erase(arguments.begin());
  test.command = std::move(arguments);
  namesakes.push_back(tests.size());
  tests.push_back(std::move(test));
  return {};
}

Result<> Declarations::set_tests_properties(const std::vector<std::string>& arguments) {
  const auto keyword = std::ranges::find(arguments, "PROPERTIES");
  if (keyword == arguments.end()) return fail("set_tests_properties needs the word PROPERTIES");
  for (auto name = arguments.begin(); name != keyword; ++name) {
    const auto namesakes = by_name_.find(*name);
    if (namesakes == by_name_.end()) continue;
    for (auto key = keyword + 1; arguments.end() - key >= 2; key += 2) {
      for (const size_t index : namesakes->second) TRY(set_property(tests[index], key[0], key[1]));
    }
  }
  return {};
}

Result<> Declarations::set_directory_properties(const std::vector<std::string>& arguments,
                                                const std::string& directory) {
  const auto keyword = std::ranges::find(arguments, "PROPERTIES");
  if (keyword == arguments.end()) return fail("set_directory_properties needs the word PROPERTIES");
  for (auto key = keyword + 1; arguments.end() - key >= 2; key += 2) {
    if (key[0] != "LABELS") continue;
    for (Test& test : tests) {
      if (test.directory == directory) TRY(set_property(test, key[0], key[1]));
    }
  }
  return {};
}

std::string test_file_in(const std::string& directory) {
  for (const char* name : {"/CTestTestfile.cmake", "/DartTestfile.txt"}) {
    std::error_code ignored;
    if (std::filesystem::exists(directory + name, ignored)) return directory + name;
  }
  return {};
}

std::string resolve_subdirectory(const std::string& directory, const std::string& path) {
  const std::filesystem::path joined = (std::filesystem::path(directory) / path).lexically_normal();
  return path_text(joined.has_filename() ? joined : joined.parent_path());
}

}  // namespace testberth::ctest

#include "sources/ctest/coverage_profiles.h"

#include <map>
#include <set>

#include "base/text.h"
#include "platform/capture.h"
#include "platform/files.h"

namespace testberth::ctest {
namespace {

constexpr std::string_view kProfileSetting = "LLVM_PROFILE_FILE=set:";
constexpr std::string_view kRawEnding = "_%p.profraw";

// The raw profiles that are there, by how their names begin. The cases of a split test share that.
std::map<std::string, std::vector<std::string>> raw_profiles_of(const std::vector<Test>& tests) {
  std::map<std::string, std::vector<std::string>> by_stem;
  std::set<std::string> folders;
  for (const Test& test : tests) {
    for (const std::string& change : test.environment_modification) {
      if (!change.starts_with(kProfileSetting) || !change.ends_with(kRawEnding)) continue;
      const std::string stem =
          change.substr(kProfileSetting.size(), change.size() - kProfileSetting.size() - kRawEnding.size());
      by_stem[stem];
      folders.insert(stem.substr(0, stem.rfind('/') + 1));
    }
  }
  for (const std::string& folder : folders) {
    for (const std::string& name : platform::entry_names(folder)) {
      const auto owner = by_stem.find(folder + name.substr(0, name.rfind('_')));
      if (name.ends_with(".profraw") && owner != by_stem.end()) owner->second.push_back(folder + name);
    }
  }
  return by_stem;
}

void remove_files(const std::vector<std::string>& files) {
  std::error_code ignored;
  for (const std::string& file : files) std::filesystem::remove(file, ignored);
}

}  // namespace

void give_profile_file(Test& test) {
  test.environment_modification.push_back(
      fmt::format("{}{}/{}{}", kProfileSetting, test.declared_in, test.name, kRawEnding));
}

void remove_raw_profiles(const std::vector<Test>& tests) {
  for (const auto& [stem, files] : raw_profiles_of(tests)) remove_files(files);
}

std::vector<std::string> merge_raw_profiles(const std::vector<Test>& tests, const std::string& merger,
                                            const Environment& environment, const platform::Countdown& time_left) {
  std::vector<std::string> problems;
  for (const auto& [stem, files] : raw_profiles_of(tests)) {
    if (files.empty()) continue;
    const std::string list = stem + ".manifest";
    const platform::Command merge{
        {merger, "merge", "-sparse", "--input-files=" + list, "-o", stem + ".profdata", "--failure-mode=all"},
        assignments_of(environment)};
    const auto merged = platform::replace_file(list, join(files, "\n") + "\n").and_then([&] {
      return platform::run_and_capture(merge, time_left.left());
    });
    if (merged && merged->succeeded) {
      remove_files(files);
      remove_files({list});
    } else {
      problems.push_back(fmt::format("cannot merge the profiles in {}: {}", list,
                                     merged ? std::string(trim(merged->errors)) : merged.error().message));
    }
  }
  return problems;
}

}  // namespace testberth::ctest

#include "suite/test_keys.h"

#include <algorithm>

#include "base/text.h"
#include "model/outcome.h"
#include "suite/cmake_values.h"

namespace testberth::suite {
namespace {

template <class Value, class Target>
Result<> store(const std::string& key, Result<Value> value, Target& target) {
  if (!value) return fail("{}: {}", key, value.error().message);
  target = *value;
  return {};
}

Result<> set_gpus(Test& test, std::string_view text) {
  constexpr int kMostGpus = 64;
  const std::string word = to_lower(trim(text));
  const std::int64_t count = word == "all" ? kAllGpus : word == "own" ? 1 : parse_integer(word).value_or(kMostGpus + 1);
  if (count > kMostGpus || (count < 0 && word != "all"))
    return fail("gpus: '{}' is not a number of GPUs, all or own", text);
  test.gpus = static_cast<int>(count);
  test.chooses_gpus = word == "own";
  return {};
}

// A semicolon that is part of a name has a backslash in front. Unlike in CMake, brackets mean nothing.
Result<> add_names(std::vector<std::string>& names, std::string_view list) {
  std::string name;
  for (size_t at = 0; at <= list.size(); ++at) {
    if (at < list.size() && list[at] != ';') {
      name += list[list.substr(at).starts_with("\\;") ? ++at : at];
      continue;
    }
    if (!name.empty() && std::ranges::count(names, name) == 0) names.push_back(name);
    name.clear();
  }
  return {};
}

Result<std::vector<Requirement>> parse_requirements(std::string_view list) {
  std::vector<Requirement> requirements;
  for (const std::string_view text : split(list, ';')) {
    TRY_LET(requirement, Requirement::parse(trim(text)));
    requirements.push_back(std::move(requirement));
  }
  return requirements;
}

}  // namespace

Result<> set_test_key(Test& test, const std::string& key, const std::string& value) {
  if (key == "gpu-memory") return store(key, parse_size(value), test.gpu_memory);
  if (key == "host-memory") return store(key, parse_size(value), test.host_memory);
  if (key == "exclusive") return store(key, parse_switch(value), test.exclusive);
  if (key == "restartable") return store(key, parse_switch(value), test.restartable);
  if (key == "timeout") return store(key, parse_duration(value), test.timeout);
  if (key == "repeat") return store(key, parse_repeat(value), test.repeat);
  if (key == "split") return store(key, parse_split(value), test.split);
  if (key == "cap") return store(key, parse_switch(value), test.is_capped);
  if (key == "capture") return store(key, parse_capture(value), test.capture);
  if (key == "locks") return add_names(test.resource_locks, value);
  if (key == "depends") return add_names(test.depends, value);
  if (key == "gpus") return set_gpus(test, value);
  if (key == "requires") return store(key, parse_requirements(value), test.requirements);
  const std::string hint =
      suggestion(key, {"select", "gpu-memory", "host-memory", "exclusive", "restartable", "timeout", "repeat", "split",
                       "env", "gpus", "requires", "cap", "capture", "locks", "depends"});
  return fail("there is no setting '{}' for tests{}", key,
              hint.empty() ? "; one for the whole run goes above the first [[tests]]" : hint);
}

void set_variable(Test& test, const std::string& assignment) {
  const std::string name = assignment.substr(0, assignment.find('=') + 1);
  std::erase_if(test.sized_environment, [&](const std::string& earlier) { return earlier.starts_with(name); });
  (assignment.find("{gpu_") == std::string::npos ? test.environment : test.sized_environment).push_back(assignment);
}

Result<Repeat> parse_repeat(std::string_view text) {
  const size_t colon = text.find(':');
  const std::string_view mode = colon == std::string_view::npos ? "until-fail" : text.substr(0, colon);
  const std::int64_t times = parse_integer(text.substr(colon + 1)).value_or(0);
  const auto named = value_named<RepeatMode>(mode);
  if (!named || times < 1 || times > std::numeric_limits<int>::max()) {
    return fail("'{}' is not until-fail:N, until-pass:N or after-timeout:N", text);
  }
  return Repeat{*named, static_cast<int>(times)};
}

Result<Split> parse_split(std::string_view text) {
  if (to_lower(trim(text)) == "scratch") return Split::kInScratchFolders;
  const auto is_wanted = parse_switch(text);
  if (!is_wanted) return fail("'{}' is not true, false or scratch", text);
  return *is_wanted ? Split::kInPlace : Split::kNo;
}

Result<bool> parse_switch(std::string_view text) {
  const std::string word = to_lower(trim(text));
  if (is_on(word)) return true;
  if (word == "0" || word == "off" || word == "no" || word == "false" || word == "n") return false;
  return fail("'{}' is neither true nor false", text);
}

Result<Capture> parse_capture(std::string_view text) {
  const std::string word = to_lower(trim(text));
  if (word != "pipe" && word != "lines" && word != "pty") return fail("'{}' is not pipe, lines or pty", text);
  return word == "pty" ? Capture::kPty : word == "lines" ? Capture::kLines : Capture::kPipe;
}

}  // namespace testberth::suite

#include "sources/ctest/presets.h"

#include <filesystem>

#include "base/paths.h"
#include "sources/ctest/preset_graph.h"

namespace testberth::ctest {
namespace {

struct Mapping {
  const char* field;
  const char* flag;
  const char* only_if = nullptr;  // the field's value, as JSON, for a flag that takes none
};

constexpr auto kMappings = std::to_array<Mapping>({
    {"/configuration", "-C"},
    {"/output/shortProgress", "--progress", "true"},
    {"/output/verbosity", "-V", R"("verbose")"},
    {"/output/verbosity", "-VV", R"("extra")"},
    {"/output/debug", "--debug", "true"},
    {"/output/outputOnFailure", "--output-on-failure", "true"},
    {"/output/quiet", "-Q", "true"},
    {"/output/outputLogFile", "-O"},
    {"/output/outputJUnitFile", "--output-junit"},
    {"/output/labelSummary", "--no-label-summary", "false"},
    {"/output/subprojectSummary", "--no-subproject-summary", "false"},
    {"/output/maxPassedTestOutputSize", "--test-output-size-passed"},
    {"/output/maxFailedTestOutputSize", "--test-output-size-failed"},
    {"/output/testOutputTruncation", "--test-output-truncation"},
    {"/output/maxTestNameWidth", "-W"},
    {"/filter/include/name", "-R"},
    {"/filter/include/label", "-L"},
    {"/filter/include/useUnion", "-U", "true"},
    {"/filter/exclude/name", "-E"},
    {"/filter/exclude/label", "-LE"},
    {"/filter/exclude/fixtures/any", "-FA"},
    {"/filter/exclude/fixtures/setup", "-FS"},
    {"/filter/exclude/fixtures/cleanup", "-FC"},
    {"/execution/stopOnFailure", "--stop-on-failure", "true"},
    {"/execution/enableFailover", "-F", "true"},
    {"/execution/jobs", "-j"},
    {"/execution/resourceSpecFile", "--resource-spec-file"},
    {"/execution/testLoad", "--test-load"},
    {"/execution/showOnly", "--show-only"},
    {"/execution/interactiveDebugging", "--interactive-debug-mode=0", "false"},
    {"/execution/scheduleRandom", "--schedule-random", "true"},
    {"/execution/timeout", "--timeout"},
    {"/execution/noTestsAction", "--no-tests=error", R"("error")"},
    {"/execution/noTestsAction", "--no-tests=ignore", R"("ignore")"},
});

std::string index_argument(const suite::Json& index) {
  const auto part = [&](const char* key) { return index.contains(key) ? index[key].dump() : ""; };
  std::string text = fmt::format("{},{},{}", part("start"), part("end"), part("stride"));
  for (const suite::Json& number : index.value("specificTests", suite::Json::array())) text += "," + number.dump();
  return text;
}

AppliedPreset translate(const Preset& preset, Environment environment) {
  const auto field = [&](const char* path) {
    return preset.fields().value(suite::Json::json_pointer(path), suite::Json());
  };
  const auto text = [&](const suite::Json& value) {
    return value.is_string() ? preset.expand(value.get<std::string>()) : value.dump();
  };
  AppliedPreset applied{.environment = std::move(environment)};
  for (const Mapping& mapping : kMappings) {
    const suite::Json value = field(mapping.field);
    if (mapping.only_if == nullptr && !value.is_null()) applied.arguments.push_back(mapping.flag + ("=" + text(value)));
    if (mapping.only_if != nullptr && value.dump() == mapping.only_if) applied.arguments.emplace_back(mapping.flag);
  }
  if (const suite::Json index = field("/filter/include/index"); !index.is_null()) {
    applied.arguments.push_back("-I=" + (index.is_object() ? index_argument(index) : text(index)));
  }
  if (const suite::Json repeat = field("/execution/repeat"); !repeat.is_null()) {
    applied.arguments.push_back(fmt::format("--repeat={}:{}", text(repeat.at("mode")), text(repeat.at("count"))));
  }
  for (const suite::Json& setting : field("/overwriteConfigurationFile"))
    applied.arguments.push_back("--overwrite=" + text(setting));
  for (const suite::Json& word : field("/execution/testPassthroughArguments"))
    applied.test_arguments.push_back(text(word));
  const suite::Json variables = field("/environment");
  for (const auto& [name, value] : variables.items()) {
    if (!value.is_null()) applied.environment[name] = text(value);
  }
  return applied;
}

}  // namespace

Result<std::vector<PresetName>> list_presets(const std::string& file, const Environment& environment) {
  TRY_LET(graph, PresetGraph::read(file, environment));
  std::vector<PresetName> usable;
  for (const std::string& name : graph.test_preset_names()) {
    try {
      const Preset preset = graph.find("testPresets", name);
      if (preset.is_usable()) usable.push_back({name, preset.fields().value("displayName", "")});
    } catch (const std::exception& error) {
      return fail("test preset '{}': {}", name, words_of(error));
    }
  }
  return usable;
}

Result<AppliedPreset> apply_preset(const std::string& file, const std::string& name, const Environment& environment) {
  TRY_LET(graph, PresetGraph::read(file, environment));
  const std::vector<std::string> names = graph.test_preset_names();
  if (std::ranges::find(names, name) == names.end()) {
    return fail("{} has no test preset '{}'{}", graph.source_folder(), name,
                suggestion(name, {names.begin(), names.end()}));
  }
  try {
    const Preset preset = graph.find("testPresets", name);
    if (!preset.is_usable()) return fail("test preset '{}' is hidden, or its condition does not hold", name);
    if (!preset.fields().value("configurePreset", suite::Json()).is_string())
      return fail("test preset '{}' has no configurePreset, the name of the preset that made its build folder", name);
    const Preset configure = graph.find("configurePresets", preset.fields().at("configurePreset"));
    const std::filesystem::path folder = configure.expand(configure.fields().value("binaryDir", "."));
    AppliedPreset applied = translate(preset, environment);
    applied.arguments.push_back("--test-dir=" + path_text(graph.source_folder() / folder));
    return applied;
  } catch (const std::exception& error) {
    return fail("test preset '{}': {}", name, words_of(error));
  }
}

}  // namespace testberth::ctest

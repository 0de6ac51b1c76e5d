#include "sources/ctest/preset_graph.h"

#include <algorithm>
#include <filesystem>

#include "base/paths.h"
#include "base/regex_matcher.h"

namespace testberth::ctest {
namespace {

namespace fs = std::filesystem;

constexpr int kNewestVersion = 12;
constexpr int kDeepestChain = 50;
constexpr int kDeepestInclude = 200;
constexpr size_t kLargestMacroExpansion = size_t{16} << 20U;

// Objects are merged member by member, except those that are one value.
void fill_in(suite::Json& own, const suite::Json& parent) {
  for (const auto& [key, value] : parent.items()) {
    if (!own.contains(key)) {
      own[key] = value;
    } else if (value.is_object() && own[key].is_object() && key != "condition" && key != "index" && key != "repeat") {
      fill_in(own[key], value);
    }
  }
}

// "env" for a text that starts with "$env{". None if it starts with no macro.
std::optional<std::string> macro_space(std::string_view text) {
  if (!text.starts_with('$')) return std::nullopt;
  for (const std::string_view space : {"", "env", "penv", "vendor"}) {
    if (text.substr(1).starts_with(space) && text.substr(1 + space.size()).starts_with('{')) return std::string(space);
  }
  return std::nullopt;
}

suite::Json as_list(const suite::Json& value) {
  return value.is_array() ? value : suite::Json::array({value});
}

}  // namespace

std::string Preset::expand(std::string_view text) const {
  size_t room = kLargestMacroExpansion;
  return expand(text, 0, room);
}

std::string Preset::expand(std::string_view text, int depth, size_t& room) const {
  if (depth > kDeepestChain) throw std::runtime_error("its environment variables refer to one another in a cycle");
  std::string result;
  while (!text.empty()) {
    const auto space = macro_space(text);
    const size_t close = space ? text.find('}') : 0;
    if (close == std::string_view::npos) throw std::runtime_error(fmt::format("the macro in '{}' has no '}}'", text));
    const size_t name = space ? space->size() + 2 : 0;
    const std::string part =
        space ? macro(*space, std::string(text.substr(name, close - name)), depth, room) : std::string(1, text.front());
    const size_t cost = std::max(close + 1, part.size());
    if (cost > room) throw std::runtime_error("its macros expand to more than 16 MiB");
    room -= cost;
    result += part;
    text.remove_prefix(close + 1);
  }
  return result;
}

std::string Preset::macro(const std::string& space, const std::string& name, int depth, size_t& room) const {
  if (space == "env" && fields_.contains("environment") &&
      fields_["environment"].value(name, suite::Json()).is_string()) {
    return expand(fields_["environment"][name].get<std::string>(), depth + 1, room);
  }
  if (space == "env" || space == "penv") return value_of(parent_, name);
  const fs::path source = source_folder_;
  const std::map<std::string, std::string> known{
      {"sourceDir", path_text(source)},
      {"sourceParentDir", path_text(source.parent_path())},
      {"sourceDirName", source.filename().string()},
      {"presetName", fields_.value("name", "")},
      {"generator", fields_.value("generator", "")},
      {"hostSystemName", std::string(platform::kConventions.system)},
      {"fileDir", path_text(fs::path(file_).parent_path())},
      {"dollar", "$"},
      {"pathListSep", std::string(platform::kConventions.path_list_separator)}};
  if (!space.empty() || !known.contains(name))
    throw std::runtime_error(fmt::format("it uses the unknown macro ${}{{{}}}", space, name));
  return known.at(name);
}

bool Preset::holds(const suite::Json& condition) const {
  if (!condition.is_object()) return condition != false;
  const std::string type = condition.at("type");
  const auto text = [&](const suite::Json& value) { return expand(value.get<std::string>()); };
  const auto is_true = [&](const suite::Json& inner) { return holds(inner); };
  if (type == "const") return condition.at("value");
  if (type == "not") return !holds(condition.at("condition"));
  if (type == "anyOf")
    return std::any_of(condition.at("conditions").begin(), condition.at("conditions").end(), is_true);
  if (type == "allOf")
    return std::all_of(condition.at("conditions").begin(), condition.at("conditions").end(), is_true);
  const bool negated = type.starts_with("not");
  if (type == "equals" || type == "notEquals")
    return (text(condition.at("lhs")) == text(condition.at("rhs"))) != negated;
  if (type == "inList" || type == "notInList") {
    const auto is_it = [&](const suite::Json& item) { return text(item) == text(condition.at("string")); };
    return std::any_of(condition.at("list").begin(), condition.at("list").end(), is_it) != negated;
  }
  if (type != "matches" && type != "notMatches") throw std::runtime_error("it has the unknown condition " + type);
  auto regex = Regex::compile(text(condition.at("regex")));
  if (!regex) throw std::runtime_error(regex.error().message);
  return RegexMatcher(std::move(*regex)).search(text(condition.at("string"))) != negated;
}

bool Preset::is_usable() const {
  return !fields_.value("hidden", false) && holds(fields_.value("condition", suite::Json()));
}

Result<PresetGraph> PresetGraph::read(const std::string& file, const Environment& environment) {
  std::error_code ignored;
  PresetGraph graph(path_text(fs::current_path(ignored)), environment);
  if (!file.empty()) TRY(graph.add_file(path_text(fs::absolute(file, ignored))));
  for (const char* name : {"/CMakeUserPresets.json", "/CMakePresets.json"}) {
    if (file.empty() && fs::exists(graph.source_folder_ + name, ignored))
      TRY(graph.add_file(graph.source_folder_ + name));
  }
  if (graph.files_.empty()) return fail("{} has no CMakePresets.json", graph.source_folder_);
  return graph;
}

Result<> PresetGraph::add_file(const std::string& path, int depth) {
  if (depth > kDeepestInclude) return fail("{}: files include one another over {} deep", path, kDeepestInclude);
  std::error_code ignored;
  if (!files_.insert(path_text(fs::weakly_canonical(path, ignored))).second) return {};
  std::vector<std::string> includes;
  TRY(suite::with_json_file(path, [&](const suite::Json& file) -> Result<> {
    if (file.at("version").get<int>() > kNewestVersion)
      return fail("versions above {} are not supported", kNewestVersion);
    for (const char* kind : {"configurePresets", "testPresets"}) {
      for (const suite::Json& preset : file.value(kind, suite::Json::array())) {
        if (!preset.at("name").is_string()) return fail("a preset's name is not a string");
        places_.emplace(Key{kind, preset["name"].get<std::string>()}, definitions_.size());
        definitions_.push_back({kind, preset, path});
      }
    }
    const Preset macros(suite::Json::object(), source_folder_, path, environment_);
    for (const suite::Json& included : file.value("include", suite::Json::array())) {
      includes.push_back(path_text(fs::path(path).parent_path() / macros.expand(included.get<std::string>())));
    }
    return {};
  }));
  for (const std::string& included : includes) {
    if (const auto added = add_file(included, depth + 1); !added)
      return depth == 0 ? fail("{}: {}", path, added.error().message) : added;
  }
  return {};
}

std::vector<std::string> PresetGraph::test_preset_names() const {
  std::vector<std::string> names;
  for (const Definition& one : definitions_) {
    if (one.kind == "testPresets") names.push_back(one.fields["name"]);
  }
  return names;
}

const PresetGraph::Definition& PresetGraph::definition(const std::string& kind, const std::string& name) const {
  const size_t count = places_.count({kind, name});
  if (count != 1)
    throw std::runtime_error(fmt::format("{} has {} named '{}'", kind, count == 0 ? "none" : "several", name));
  return definitions_[places_.find({kind, name})->second];
}

suite::Json PresetGraph::inherited(const std::string& kind, const std::string& name, int depth) const {
  if (depth > kDeepestChain) throw std::runtime_error("it inherits from itself");
  if (const auto known = inherited_.find({kind, name}); known != inherited_.end()) return known->second;
  suite::Json fields = definition(kind, name).fields;
  for (const suite::Json& parent_name : as_list(fields.value("inherits", suite::Json::array()))) {
    suite::Json parent = inherited(kind, parent_name, depth + 1);
    for (const char* key : {"hidden", "inherits", "displayName", "description"}) parent.erase(key);
    if (parent.value("condition", suite::Json()).is_null()) parent.erase("condition");
    fill_in(fields, parent);
  }
  return inherited_[{kind, name}] = std::move(fields);
}

Preset PresetGraph::find(const std::string& kind, const std::string& name) const {
  suite::Json fields = inherited(kind, name, 0);
  if (kind == "testPresets" && fields.value("configurePreset", suite::Json()).is_string()) {
    const suite::Json configure = inherited("configurePresets", fields["configurePreset"], 0);
    suite::Json passed_on{{"generator", configure.value("generator", "")}};
    if (fields.value("inheritConfigureEnvironment", true))
      passed_on["environment"] = configure.value("environment", suite::Json::object());
    fill_in(fields, passed_on);
  }
  return {fields, source_folder_, definition(kind, name).file, environment_};
}

}  // namespace testberth::ctest

// Presets as their files define them: includes, inheritance, macros and conditions.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "platform/environment.h"
#include "suite/json_file.h"

namespace testberth::ctest {

// One preset with all that it inherits. Its methods throw std::runtime_error for what is wrong with it.
class Preset {
 public:
  Preset(suite::Json fields, std::string source_folder, std::string file, const Environment& parent)
      : fields_(std::move(fields)), source_folder_(std::move(source_folder)), file_(std::move(file)), parent_(parent) {}

  [[nodiscard]] const suite::Json& fields() const { return fields_; }

  [[nodiscard]] std::string expand(std::string_view text) const;
  [[nodiscard]] bool is_usable() const;

 private:
  // `room` is how much more text may be read and written, since macros that each double the last would never end.
  [[nodiscard]] std::string expand(std::string_view text, int depth, size_t& room) const;
  [[nodiscard]] std::string macro(const std::string& space, const std::string& name, int depth, size_t& room) const;
  [[nodiscard]] bool holds(const suite::Json& condition) const;

  suite::Json fields_;
  std::string source_folder_;
  std::string file_;
  const Environment& parent_;
};

class PresetGraph {
 public:
  static Result<PresetGraph> read(const std::string& file, const Environment& environment);

  [[nodiscard]] const std::string& source_folder() const { return source_folder_; }
  [[nodiscard]] std::vector<std::string> test_preset_names() const;

  // `kind` is "testPresets" or "configurePresets". Throws as Preset does.
  [[nodiscard]] Preset find(const std::string& kind, const std::string& name) const;

 private:
  struct Definition {
    std::string kind;
    suite::Json fields;
    std::string file;
  };

  PresetGraph(std::string source_folder, const Environment& environment)
      : source_folder_(std::move(source_folder)), environment_(environment) {}

  Result<> add_file(const std::string& path, int depth = 0);
  [[nodiscard]] const Definition& definition(const std::string& kind, const std::string& name) const;
  [[nodiscard]] suite::Json inherited(const std::string& kind, const std::string& name, int depth) const;

  std::string source_folder_;
  const Environment& environment_;
  std::set<std::string> files_;
  std::vector<Definition> definitions_;

  using Key = std::pair<std::string, std::string>;  // the kind and the name
  std::multimap<Key, size_t> places_;               // in definitions_
  mutable std::map<Key, suite::Json> inherited_;    // without it, parents that share a parent take exponential time
};

}  // namespace testberth::ctest

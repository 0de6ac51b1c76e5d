#include "sources/meson/meson_source.h"

#include "base/paths.h"
#include "base/shell_words.h"
#include "platform/capture.h"
#include "platform/scratch_folder.h"
#include "platform/this_process.h"
#include "sources/plain_source.h"
#include "suite/json_file.h"

namespace testberth::meson {
namespace {

std::filesystem::path info_in(const std::filesystem::path& directory, const char* name) {
  return directory / "meson-info" / name;
}

// The one that configured the folder, since no other can read it. build.ninja calls it to configure again.
std::vector<std::string> meson_of(const std::filesystem::path& directory) {
  constexpr std::string_view kRule = "rule REGENERATE_BUILD\n command = ";
  const std::string rules = platform::read_bounded(directory / "build.ninja").value_or("");
  const size_t begin = rules.find(kRule);
  const size_t end = rules.find(" --internal regenerate", begin);
  if (end == std::string::npos) return {"meson"};
  std::string line;
  for (size_t at = begin + kRule.size(); at < end; ++at) line += rules[rules[at] == '$' ? ++at : at];
  return shell_words(line).words;
}

Test test_from(const suite::Json& listed) {
  return {.name = listed.at("name"),
          .command = listed.at("command"),
          .directory = listed.at("directory"),
          .labels = listed.at("labels"),
          .environment = listed.at("environment"),
          .timeout = listed.at("timeout").get<Seconds>(),
          .disabled = listed.at("cannot_run"),
          .fail_patterns = listed.at("protocol") == "rust" ? std::vector<std::string>{R"( \.\.\. FAILED)"}
                                                           : std::vector<std::string>(),
          .will_fail = listed.at("should_fail"),
          .convention = listed.at("protocol") == "tap" ? Convention::kMesonTap : Convention::kMeson,
          .success_code = listed.at("success_code"),
          .run_serial = !listed.at("is_parallel"),
          .cost = listed.at("priority")};
}

class MesonSource final : public sources::PlainSource {
 public:
  using PlainSource::PlainSource;

 private:
  // A Slurm worker finds its tests built by its submitter.
  Result<std::vector<Test>> read_tests(const sources::Query& query, sources::Suite& /*suite*/) override {
    TRY_LET(library, platform::own_library_folder());
    TRY_LET(folder, platform::ScratchFolder::create(query.environment));
    const std::string& directory = workspace().directory;
    const std::string listing = path_text(folder.path() / "listing.json");
    platform::Command command{meson_of(directory), assignments_of(query.inherited), directory};
    command.arguments.insert(command.arguments.end(),
                             {"runpython", path_text(library / "python/testberth_meson.py"), listing,
                              query.purpose == sources::Purpose::kRun ? "build" : "list"});
    TRY_LET(captured, platform::run_and_capture(command, query.time_left.left()));
    if (!captured.succeeded)
      return fail("meson could not build or list the tests of {}:\n{}", directory,
                  trim(captured.output + captured.errors));
    return suite::with_json_file(listing, [](const suite::Json& all) -> Result<std::vector<Test>> {
      std::vector<Test> tests;
      std::ranges::transform(all, std::back_inserter(tests), test_from);
      return tests;
    });
  }
};

Result<std::string> text_at(const std::filesystem::path& file, const char* pointer) {
  return suite::with_json_file(file, [&](const suite::Json& all) -> Result<std::string> {
    return all.at(suite::Json::json_pointer(pointer)).get<std::string>();
  });
}

Result<std::string> build_type_in(const std::filesystem::path& directory) {
  return suite::with_json_file(
      info_in(directory, "intro-buildoptions.json"), [](const suite::Json& options) -> Result<std::string> {
        const auto found =
            std::ranges::find_if(options, [](const suite::Json& one) { return one.at("name") == "buildtype"; });
        return found == options.end() ? "" : found->at("value").get<std::string>();
      });
}

}  // namespace

bool is_build_folder(const std::string& directory) {
  std::error_code ignored;
  return std::filesystem::exists(info_in(directory, "meson-info.json"), ignored);
}

Result<std::unique_ptr<sources::TestSource>> open_source(const std::string& directory, bool reruns_failed) {
  TRY_LET(workspace, sources::plain_workspace(directory, SuiteKind::kMeson));
  if (!is_build_folder(directory))
    return fail("{} is not a meson build folder; run `meson setup`, and name its folder with --test-dir",
                workspace.directory);
  TRY_LET(source, text_at(info_in(directory, "meson-info.json"), "/directories/source"));
  TRY_LET(project, text_at(info_in(directory, "intro-projectinfo.json"), "/descriptive_name"));
  TRY_LET(build_type, build_type_in(directory));
  workspace.source_directory = source;
  workspace.project = project;
  workspace.build_type = build_type;
  if (const auto sources = sources::plain_workspace(source, SuiteKind::kMeson);
      sources && workspace.settings_file.empty())
    workspace.settings_file = sources->settings_file;
  return std::make_unique<MesonSource>(std::move(workspace), reruns_failed);
}

}  // namespace testberth::meson

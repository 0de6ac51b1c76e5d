#include "cli/commands.h"

#include <algorithm>

#include "base/text.h"
#include "cli/budget_command.h"
#include "cli/explain.h"
#include "cli/flags.h"
#include "cli/hand_over.h"
#include "cli/help.h"
#include "cli/history_command.h"
#include "cli/job.h"
#include "cli/machine_commands.h"
#include "cli/report_command.h"
#include "cli/run_command.h"
#include "cli/terminal.h"
#include "cli/wrappers.h"
#include "sources/ctest/presets.h"

namespace testberth::cli {
namespace {

Ending ending_of(const Result<>& done) {
  return done ? Ending() : refuse(done.error(), kExitUsage);
}

Ending list_presets(const Options& options) {
  const auto presets = ctest::list_presets(options.presets_file, options.environment);
  if (!presets) return refuse(presets.error(), kExitUsage);
  size_t width = 0;
  for (const ctest::PresetName& preset : *presets) width = std::max(width, preset.name.size());
  if (!presets->empty()) print("Available test presets:\n\n");
  for (const auto& [name, shown] : *presets) {
    print(
        fmt::format("  \"{}\"{}\n", name, shown.empty() ? "" : std::string(width - name.size(), ' ') + " - " + shown));
  }
  return {};
}

}  // namespace

Ending refuse(const Error& error, int exit_code) {
  print_error(fmt::format("testberth: error: {}\n", printable(error.message)));
  return {exit_code};
}

Ending execute(const std::vector<std::string>& arguments, const Environment& environment) {
  auto options = parse_options(arguments, environment);
  if (!options) return refuse(options.error(), kExitUsage);
  options->began = unix_now();
  if (options->command == Command::kHandToCtest) return refuse(hand_to_ctest(*options, arguments), kExitUsage);
  if (const auto directed = direct_output(*options); !directed) return refuse(directed.error(), kExitUsage);
  if (options->command == Command::kRun) return run_or_list(*options);
  if (options->command == Command::kReport) return report_run(*options);
  if (options->command == Command::kDevices) return ending_of(show_devices(*options));
  if (options->command == Command::kStatus) return ending_of(show_status(*options));
  if (options->command == Command::kExec) return run_exec(*options);
  if (options->command == Command::kLaunch) return run_launch(*options);
  if (options->command == Command::kStep) return run_step(*options);
  if (options->command == Command::kHistory) return ending_of(history_command(*options));
  if (options->command == Command::kBudget) return budget_command(*options);
  if (options->command == Command::kExplain) return ending_of(explain(*options));
  if (options->command == Command::kListPresets) return list_presets(*options);
  print(options->command == Command::kHelp ? help_text(*options) : "testberth " TESTBERTH_VERSION "\n");
  return {};
}

}  // namespace testberth::cli

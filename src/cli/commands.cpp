#include "cli/commands.h"

#include <algorithm>

#include "app/budget_command.h"
#include "app/compare_command.h"
#include "app/explain_command.h"
#include "app/hand_over.h"
#include "app/history_command.h"
#include "app/inquiries.h"
#include "app/machine_commands.h"
#include "app/output.h"
#include "app/report_command.h"
#include "app/run_command.h"
#include "app/wrappers.h"
#include "base/text.h"
#include "cli/flags.h"
#include "cli/help.h"
#include "cli/last_run.h"
#include "cli/parser.h"
#include "sources/ctest/presets.h"

namespace testberth::cli {
namespace {

using app::Ending;
using app::kExitUsage;
using app::print;
using app::refuse;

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

Ending carry_out(const Options& options) {
  if (options.command == Command::kRun) return app::run_or_list(options);
  if (options.command == Command::kReport) return app::report_run(options);
  if (options.command == Command::kWhy) return app::why_command(options);
  if (options.command == Command::kCompare) return ending_of(app::compare_runs(options));
  if (options.command == Command::kDevices) return ending_of(app::show_devices(options));
  if (options.command == Command::kStatus) return ending_of(app::show_status(options));
  if (options.command == Command::kLayer) return ending_of(app::change_layer(options));
  if (options.command == Command::kExec) return app::run_exec(options);
  if (options.command == Command::kLaunch) return app::run_launch(options);
  if (options.command == Command::kStep) return app::run_step(options);
  if (options.command == Command::kHistory) return ending_of(app::history_command(options));
  if (options.command == Command::kBudget) return app::budget_command(options);
  if (options.command == Command::kExplain) return ending_of(app::explain_log(options));
  if (options.command == Command::kListPresets) return list_presets(options);
  print(options.command == Command::kHelp ? help_text(options) : "testberth " TESTBERTH_VERSION "\n");
  return {};
}

}  // namespace

Ending execute(const std::vector<std::string>& arguments, const Environment& environment) {
  auto parsed = parse_options(arguments, environment);
  if (!parsed) return refuse(parsed.error(), kExitUsage);
  if (parsed->command == Command::kHandToCtest) return refuse(app::hand_to_ctest(*parsed, arguments), kExitUsage);
  if (const auto directed = app::direct_output(*parsed); !directed) return refuse(directed.error(), kExitUsage);
  const auto options = parsed->command == Command::kWhy ? with_last_runs_options(*parsed, environment)
                                                        : with_settings(std::move(*parsed));
  if (!options) return refuse(options.error(), kExitUsage);
  app::choose_voice(*options);
  for (const std::string& warning : options->warnings) app::print_warning(warning);
  return carry_out(*options);
}

}  // namespace testberth::cli

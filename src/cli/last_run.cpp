#include "cli/last_run.h"

#include "app/inquiries.h"
#include "base/paths.h"
#include "cli/parser.h"

namespace testberth::cli {

Result<app::Options> with_last_runs_options(const app::Options& own, const Environment& environment) {
  namespace fs = std::filesystem;
  TRY_LET(invocation, app::last_invocation(own));
  std::error_code error;
  const fs::path here = fs::current_path(error);
  fs::current_path(invocation.front(), error);  // if that is gone, only its relative paths are lost
  TRY_LET(options, parse_options({invocation.begin() + 1, invocation.end()}, environment));

  const auto take = [&](std::string_view flag, auto& target, const auto& value) {
    if (!own.given.contains(flag)) return;
    options.given.insert(flag);
    target = value;
  };
  const auto from_here = [&](const std::string& path) { return path.empty() ? path : path_text(here / path); };
  options.test_dir = from_here(own.test_dir);
  take("--build-config", options.configuration, own.configuration);
  take("--parallel", options.limits.jobs, own.limits.jobs);
  take("--split", options.split, own.split);
  take("--timeout", options.limits.timeout, own.limits.timeout);
  take("--history", options.history_file, from_here(own.history_file));
  take("--settings", options.settings_file, from_here(own.settings_file));
  take("--python", options.python, own.python.find('/') == std::string::npos ? own.python : from_here(own.python));
  TRY_LET(settled, with_settings(std::move(options)));

  // The run's reports and its deadline were its own.
  settled.command = own.command;
  settled.operands = own.operands;
  settled.deadline = own.deadline;
  settled.reports = {.json = from_here(own.reports.json), .html = from_here(own.reports.html)};
  return std::move(settled);
}

}  // namespace testberth::cli

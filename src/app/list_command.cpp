
#include "app/list_command.h"

#include "app/output.h"
#include "app/preparation.h"
#include "attempt/preflight.h"
#include "base/text.h"
#include "report/ctest_words.h"
#include "report/listing.h"

namespace testberth::app {

namespace {

std::string expectation_line(const Test& test, const suite::Expectation& expected) {
  std::vector<std::string> figures;
  if (expected.gpu) figures.push_back(format_size(*expected.gpu) + " of GPU memory");
  if (expected.host) figures.push_back(format_size(*expected.host) + " of host memory");
  if (expected.seconds) figures.push_back(format_duration(*expected.seconds));
  const bool is_declared = test.gpu_memory || test.host_memory;
  const char* source = expected.is_measured ? "measured in earlier runs"
                       : is_declared        ? "declared"
                                            : "it has not run yet";
  return fmt::format("{}: Expected need: {} ({})\n", test.number, figures.empty() ? "unknown" : join(figures, ", "),
                     source);
}

}  // namespace

void list_tests(const Options& options, const suite::Workspace& workspace, const std::vector<Test>& tests,
                history::History& history) {
  const auto executable_of = [&](const Test& test) {
    return attempt::find_executable(test, workspace.configuration, options.environment).value_or("");
  };
  if (options.listing == Listing::kJson) return print(report::json_listing(tests, executable_of));
  const report::TestToText details = [&](const Test& test) {
    return report::command_lines(test, executable_of(test)) +
           (has_own_lines() ? expectation_line(test, expectation_of(test, history)) : "") +
           (test.labels.empty() ? "" : "Labels: " + report::harmless(join(test.labels, " ")) + "\n");
  };
  print(fmt::format("Test project {}\n", workspace.directory));
  const std::string listing = options.listing == Listing::kLabels
                                  ? report::label_listing(tests)
                                  : report::listing(tests, options.console.verbose ? details : nullptr);
  if (workspace.kind == SuiteKind::kCtest) return print(listing);  // as ctest does, byte for byte
  for (const std::string_view line : split(listing, '\n')) print(printable(line) + "\n");
}

}  // namespace testberth::app

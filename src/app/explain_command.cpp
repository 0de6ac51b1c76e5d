#include "app/explain_command.h"

#include <limits>

#include "app/output.h"
#include "explain/log_reader.h"
#include "platform/files.h"
#include "platform/terminal.h"
#include "report/explanation.h"
#include "suite/input_file.h"

namespace testberth::app {
namespace {

// A log is read in constant memory, and may come from a build that is still going.
constexpr platform::InputLimits kAnyLog{std::numeric_limits<Bytes>::max(), kNever};

}  // namespace

Result<explain::CauseRules> read_rules(const Options& options) {
  if (options.rules_file.empty()) return explain::CauseRules();
  TRY_LET(text, suite::read_input_file(options.rules_file, platform::kLargestHandWritten));
  return explain::CauseRules::with(text, options.rules_file);
}

Result<> explain_log(const Options& options) {
  TRY_LET(rules, read_rules(options));
  const std::string log_path = options.operands.empty() ? "-" : options.operands.front();
  explain::LogReader reader(rules);
  const auto feed = [&](std::string_view piece) {
    reader.feed(piece);
    return true;
  };
  TRY(log_path == "-" ? platform::read_standard_input(feed) : platform::read_bounded_pieces(log_path, kAnyLog, feed));
  const Explanation explanation = reader.finish();
  print(options.as_json ? report::explanation_json(explanation) : report::explanation_text(explanation));
  return {};
}

}  // namespace testberth::app

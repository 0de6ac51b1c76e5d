#include "cli/explain.h"

#include <poll.h>
#include <unistd.h>

#include <limits>

#include "cli/terminal.h"
#include "explain/log_reader.h"
#include "os/files.h"
#include "os/message.h"
#include "report/explanation.h"
#include "suite/input_file.h"

namespace testberth::cli {
namespace {

// A log is read in constant memory, and may come from a build that is still going.
constexpr os::InputLimits kAnyLog{std::numeric_limits<Bytes>::max(), kNever};

// Not by way of /dev/stdin, which cannot be opened if it is a socket or another user's pipe.
Result<> feed_standard_input(explain::LogReader& reader) {
  std::string buffer(size_t{1} << 16U, '\0');
  while (true) {
    const ssize_t size = read(STDIN_FILENO, buffer.data(), buffer.size());
    if (size == 0) return {};
    if (size > 0) {
      reader.feed({buffer.data(), static_cast<size_t>(size)});
    } else if (errno == EAGAIN) {
      os::is_ready(STDIN_FILENO, POLLIN, -1);
    } else if (errno != EINTR) {
      return fail("cannot read the standard input: {}", os::error_text());
    }
  }
}

}  // namespace

Result<explain::CauseRules> read_rules(const Options& options) {
  if (options.rules_file.empty()) return explain::CauseRules();
  TRY_LET(text, suite::read_input_file(options.rules_file, os::kLargestHandWritten));
  return explain::CauseRules::with(text, options.rules_file);
}

Result<> explain(const Options& options) {
  TRY_LET(rules, read_rules(options));
  const std::string log_path = options.operands.empty() ? "-" : options.operands.front();
  explain::LogReader reader(rules);
  const auto feed = [&](std::string_view piece) {
    reader.feed(piece);
    return true;
  };
  TRY(log_path == "-" ? feed_standard_input(reader) : os::read_bounded_pieces(log_path, kAnyLog, feed));
  const Explanation explanation = reader.finish();
  print(options.as_json ? report::explanation_json(explanation) : report::explanation_text(explanation));
  return {};
}

}  // namespace testberth::cli

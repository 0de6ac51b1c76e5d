#include "report/console.h"

#include "core/text.h"
#include "os/files.h"

namespace testberth::report {

std::string warning_line(const std::string& message) {
  return fmt::format("testberth: warning: {}\n", printable(message));
}

void print_failing_log(const AttemptRecord& attempt, const std::function<void(std::string_view)>& print) {
  if (attempt.log.empty()) return;
  bool ends_in_newline = true;
  const auto read = os::read_pieces(attempt.log, [&](std::string_view piece) {
    print(piece);
    ends_in_newline = piece.ends_with('\n');
    return true;
  });
  if (!ends_in_newline) print("\n");
  if (!read) print(warning_line(read.error().message));
}

}  // namespace testberth::report

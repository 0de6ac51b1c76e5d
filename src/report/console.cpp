#include "report/console.h"

#include <algorithm>

#include "core/text.h"
#include "os/files.h"

namespace testberth::report {

std::string warning_line(const std::string& message) {
  return fmt::format("testberth: warning: {}\n", printable(message));
}

Result<> read_log(const AttemptRecord& attempt, const std::function<void(std::string_view)>& consume) {
  if (attempt.log.empty() || (attempt.end && !attempt.end->has_output)) return {};
  size_t offset = 0;
  return os::read_pieces(attempt.log, [&](std::string_view piece) {
    const size_t begin = std::clamp(attempt.log_begin, offset, offset + piece.size());
    const size_t end = std::clamp(attempt.log_end, begin, offset + piece.size());
    if (begin < end) consume(piece.substr(begin - offset, end - begin));
    return (offset += piece.size()) < attempt.log_end;
  });
}

void print_log(const AttemptRecord& attempt, const std::function<void(std::string_view)>& print) {
  bool ends_in_newline = true;
  const auto read = read_log(attempt, [&](std::string_view piece) {
    print(piece);
    ends_in_newline = piece.ends_with('\n');
  });
  if (!ends_in_newline) print("\n");
  if (!read) print(warning_line(read.error().message));
}

}  // namespace testberth::report

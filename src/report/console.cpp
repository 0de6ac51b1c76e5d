#include "report/console.h"

#include "base/text.h"

namespace testberth::report {

std::string warning_line(const std::string& message) {
  return fmt::format("testberth: warning: {}\n", printable(message));
}

}  // namespace testberth::report


#include "app/ending.h"

#include "app/output.h"
#include "base/text.h"

namespace testberth::app {

Ending refuse(const Error& error, int exit_code) {
  print_error(fmt::format("testberth: error: {}\n", printable(error.message)));
  return {exit_code};
}

}  // namespace testberth::app

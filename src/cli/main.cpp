
#include <exception>

#include "cli/commands.h"
#include "platform/this_process.h"

namespace testberth::cli {
namespace {

int run_program(const std::vector<std::string>& arguments) {
  platform::prepare_process();
  const app::Ending ending = execute(arguments, platform::own_environment());
  // As ctest does: a shell loop or make stops only for a child that died of the signal.
  if (ending.signal != 0) platform::die_of(ending.signal);
  return ending.exit_code;
}

}  // namespace
}  // namespace testberth::cli

int main(int argc, char** argv) {
  try {
    return testberth::cli::run_program({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    return testberth::app::refuse({error.what()}, testberth::app::kExitFailure).exit_code;
  }
}

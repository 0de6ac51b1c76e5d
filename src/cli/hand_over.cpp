#include "cli/hand_over.h"

#include <unistd.h>

#include <csignal>

#include "base/text.h"
#include "cli/terminal.h"
#include "os/files.h"
#include "os/spawn.h"

namespace testberth::cli {

Error hand_to_ctest(const Options& options, std::vector<std::string> arguments) {
  const auto tree = ctest::open_build_tree(options.test_dir, "");
  const std::string ctest = ctest::real_ctest(tree ? tree->ctest : "", options.environment);
  print_error(fmt::format("testberth: that is no plain test run, so it goes to {}\n", printable(ctest)));
  arguments.insert(arguments.begin(), ctest);
  static_cast<void>(std::signal(SIGPIPE, SIG_DFL));
  execv(ctest.c_str(), os::c_strings(arguments).data());
  return {fmt::format("cannot run {}: {}", ctest, os::error_text())};
}

}  // namespace testberth::cli

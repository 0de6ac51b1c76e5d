#include "app/hand_over.h"

#include "app/output.h"
#include "base/text.h"
#include "platform/command.h"
#include "platform/files.h"
#include "platform/this_process.h"
#include "sources/ctest/build_tree.h"

namespace testberth::app {

Error hand_to_ctest(const Options& options, std::vector<std::string> arguments) {
  const auto tree = ctest::open_build_tree(options.test_dir, "");
  const std::string ctest = ctest::real_ctest(tree ? tree->ctest : "", options.environment);
  print_error(fmt::format("testberth: that is no plain test run, so it goes to {}\n", printable(ctest)));
  arguments.insert(arguments.begin(), ctest);
  return {fmt::format("cannot run {}: {}", ctest, platform::become(arguments).message())};
}

}  // namespace testberth::app

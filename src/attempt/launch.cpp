#include "attempt/launch.h"

#include <utility>

#include "attempt/preflight.h"
#include "base/text.h"
#include "cases/googletest.h"
#include "cases/split.h"
#include "suite/variables.h"

namespace testberth::attempt {
namespace {

// stdbuf exits with a code of its own if it cannot start the test, as does a test under ASan that refuses its library.
bool fails_if_stdbuf_does(const Test& test) {
  return !test.will_fail && !test.skip_return_code && test.pass_patterns.empty();
}

}  // namespace

std::string lease_name(const Context& context, const Start& start) {
  if (context.run_id.empty()) return "";
  std::string lease = fmt::format("{}:{}", context.run_id, start.attempt);
  for (const DeviceId gpu : start.sees_all ? std::vector<DeviceId>() : start.gpus)
    lease += ";" + context.run.devices().all()[gpu].id;
  return lease;
}

tl::expected<Launch, Verdict> prepare_launch(const Context& context, const Test& test, const Start& start,
                                             const std::string& log) {
  const auto executable = context.policy.is_suite || !start.unmet.empty()
                              ? preflight(test, start, context.configuration, context.environment)
                              : test.command.front();
  if (!executable) return tl::unexpected(executable.error());
  auto environment = suite::with_properties(context.environment, test);
  if (!environment) return tl::unexpected(bad_command(environment.error().message));
  Launch launch{*executable, {.arguments = test.command, .directory = test.directory}, std::move(*environment)};
  launch.command.stays_in_our_group = context.policy.shares_terminal;
  launch.command.arguments.front() = *executable;
  if (start.resources) describe_resources(launch.environment, *start.resources);
  if (!context.run_id.empty()) launch.environment[kLeaseVariable] = lease_name(context, start);
  if (test.split_case.is_batched) cases::choose_batch(context.tests, start, launch.command, launch.environment);
  if (test.split_case.number > 0 && test.split == Split::kInScratchFolders) {
    const auto prepared = cases::make_scratch_folder(start, log, launch.command, launch.environment);
    if (!prepared) return tl::unexpected(bad_command(prepared.error().message));
  }
  if (test.capture.value_or(Capture::kPipe) != Capture::kPipe && !platform::kFeatures.unbuffered_capture) {
    context.run.warn_once("capture", fmt::format("--capture is not available on {}, so tests write to a pipe",
                                                 platform::kConventions.system));
  }
  if (test.capture == Capture::kLines) {
    if (platform::kFeatures.unbuffered_capture && fails_if_stdbuf_does(test))
      launch.command.arguments.insert(launch.command.arguments.begin(), {"stdbuf", "-oL"});
    launch.environment.try_emplace("PYTHONUNBUFFERED", "1");
  }
  if (context.validates) enable_validation(launch.environment, context.probe_files);
  if (start.with_barriers) launch.environment[probe::kBarriersVariable] = "1";
  return launch;
}

}  // namespace testberth::attempt

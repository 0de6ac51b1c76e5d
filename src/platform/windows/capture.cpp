#include "platform/capture.h"

#include <array>

#include "platform/clock.h"
#include "platform/files.h"
#include "platform/windows/job.h"
#include "platform/windows/overlapped.h"
#include "platform/windows/spawn.h"

namespace testberth::platform {
namespace {

// Until both pipes are closed, or time has run out. False if they bring too much.
bool collect(const std::array<const Descriptor*, 2>& pipes, const Countdown& time, Captured& captured) {
  std::array<Overlapped, 2> watches{Overlapped(*pipes[0]), Overlapped(*pipes[1])};
  const std::array texts{&captured.output, &captured.errors};
  std::vector<size_t> open{0, 1};
  for (Overlapped& watch : watches) watch.await_data();
  std::string buffer(size_t{1} << 16U, '\0');
  while (!open.empty() && !time.has_run_out()) {
    const std::array events{handle_of(watches[open.front()].event()), handle_of(watches[open.back()].event())};
    const DWORD ready =
        WaitForMultipleObjects(static_cast<DWORD>(open.size()), events.data(), FALSE, milliseconds_in(time.left()));
    if (ready >= open.size()) continue;
    const size_t which = open[ready];
    if (const auto size = read_waiting(*pipes[which], buffer)) {
      texts[which]->append(buffer.data(), *size);
      watches[which].await_data();
    } else {
      std::erase(open, which);
    }
    if (std::ssize(captured.output) + std::ssize(captured.errors) > kLargestGenerated) return false;
  }
  return true;
}

}  // namespace

Result<Captured> run_and_capture(const Command& command, Seconds timeout) {
  const std::string& program = command.arguments.front();
  if (timeout <= 0) return fail("there was no time left to start {}", program);
  const Countdown time(timeout);
  TRY_LET(job, Job::create(JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_BREAKAWAY_OK));
  TRY_LET(output, make_pipe());
  TRY_LET(errors, make_pipe());
  TRY_LET(child, spawn_helper(with_own_pdb_server(command),
                              {nullptr, handle_of(output.theirs), handle_of(errors.theirs), {job.handle()}}));
  output.theirs.close();
  errors.theirs.close();

  Captured captured;
  if (!collect({&output.ours, &errors.ours}, time, captured))
    return fail("{} printed more than {} MiB", program, kLargestGenerated / kMiB);
  if (time.has_run_out() || !is_signalled(child.process, milliseconds_in(time.left())))
    return fail("{} did not end within {}", program, format_duration(timeout));
  job.set_limits(0);  // a daemon that a hook or a build has started goes on
  captured.succeeded = exit_code_of(child) == 0;
  return captured;
}

}  // namespace testberth::platform

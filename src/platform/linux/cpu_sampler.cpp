#include "platform/linux/cpu_sampler.h"

#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <map>
#include <utility>

#include "base/text.h"
#include "platform/linux/proc.h"
#include "platform/sampling.h"

namespace testberth::platform {
namespace {

// With that of its children which have ended, so that a script's short commands count.
Seconds computed_by(pid_t pid) {
  static const auto kTicksPerSecond = static_cast<double>(sysconf(_SC_CLK_TCK));
  constexpr size_t kFirstTime = 11;
  const std::string stat = proc_file(pid, "stat");
  const auto fields = split(std::string_view(stat).substr(stat.rfind(')') + 1), ' ');
  std::int64_t ticks = 0;
  for (size_t i = kFirstTime; i < std::min(kFirstTime + 4, fields.size()); ++i)
    ticks += parse_integer(fields[i]).value_or(0);
  return static_cast<double>(ticks) / kTicksPerSecond;
}

// A nested testberth writes its heartbeat even while it only waits.
std::int64_t written_by(const std::vector<pid_t>& processes) {
  static const std::string kOwnName = proc_file(getpid(), "comm");
  std::int64_t bytes = 0;
  for (const pid_t pid : processes) {
    if (proc_file(pid, "comm") != kOwnName) bytes += number_after(proc_file(pid, "io"), "wchar:").value_or(0);
  }
  return bytes;
}

}  // namespace

void CpuSampler::sample(Seconds age, const std::vector<pid_t>& processes, bool is_due) {
  const Seconds interval = age - age_;
  if (interval < least_cpu_interval(age_, is_due) || processes.empty()) return;
  Seconds computed = 0;
  Seconds longest_wait = 0;  // threads wait side by side
  std::map<pid_t, Seconds> waited_by_thread;
  for (const pid_t pid : processes) {
    computed += computed_by(pid);
    for (const pid_t thread : threads_of(pid)) {
      const std::string schedstat = proc_file(pid, fmt::format("task/{}/schedstat", thread));
      const auto fields = split(schedstat, ' ');
      if (fields.size() < 2) continue;
      const Seconds waited = waited_by_thread[thread] = static_cast<double>(parse_integer(fields[1]).value_or(0)) / 1e9;
      longest_wait = std::max(longest_wait, waited - waited_by_thread_[thread]);
    }
  }
  const double load = std::abs(computed - std::exchange(computed_, computed)) / interval;
  demand_ = load + longest_wait / interval;
  const std::int64_t written = load < kIdleLoad ? written_by(processes) : -1;
  is_idle_ = std::exchange(written_, written) == written && written >= 0;
  waited_ += longest_wait;
  waited_by_thread_ = std::move(waited_by_thread);
  age_ = age;
}

}  // namespace testberth::platform

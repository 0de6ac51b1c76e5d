#include <algorithm>

#include "devices/back_ends/this_system.h"
#include "devices/host_memory.h"
#include "platform/windows/win32.h"

namespace testberth::devices {
namespace {

std::optional<MEMORYSTATUSEX> memory_status() {
  MEMORYSTATUSEX status{.dwLength = sizeof status};
  return GlobalMemoryStatusEx(&status) != 0 ? std::optional(status) : std::nullopt;
}

// Of the job object that this process is in, as it is in a container.
std::optional<Bytes> limit_of_own_job() {
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION job{};
  QueryInformationJobObject(nullptr, JobObjectExtendedLimitInformation, &job, sizeof job, nullptr);
  if ((job.BasicLimitInformation.LimitFlags & JOB_OBJECT_LIMIT_JOB_MEMORY) == 0) return std::nullopt;
  return static_cast<Bytes>(job.JobMemoryLimit);
}

// Windows refuses an allocation when all that is committed would pass memory and page file together, and it pages when
// the memory itself is full. Whichever is nearer counts.
class CommitMemory final : public HostMemory {
 public:
  CommitMemory() {
    const Bytes machine = installed_memory();
    const Bytes limit = limit_of_own_job().value_or(machine);
    describe(limit < machine ? fmt::format("host-job-{}", limit) : "host", std::min(limit, machine));
  }

  [[nodiscard]] std::optional<Bytes> used() const override {
    const auto status = memory_status();
    if (!status) return std::nullopt;
    const auto available = static_cast<Bytes>(std::min(status->ullAvailPhys, status->ullAvailPageFile));
    return std::max<Bytes>(device().bytes - available, 0);
  }

  // Windows kills nobody for memory.
  [[nodiscard]] std::int64_t oom_kills() const override { return 0; }
};

}  // namespace

Bytes installed_memory() {
  return static_cast<Bytes>(memory_status().value_or(MEMORYSTATUSEX()).ullTotalPhys);
}

std::unique_ptr<HostMemory> open_host_memory() {
  return std::make_unique<CommitMemory>();
}

}  // namespace testberth::devices

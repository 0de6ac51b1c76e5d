#pragma once

#include <vector>

#include "base/error.h"
#include "base/units.h"
#include "platform/windows/win32.h"

namespace testberth::platform {

// A job object: a set of processes, which those that they start join.
class Job {
 public:
  // `limits` are JOB_OBJECT_LIMIT_* flags. A crash in a job never opens a dialog.
  static Result<Job> create(DWORD limits);

  [[nodiscard]] HANDLE handle() const { return handle_of(job_); }
  void set_limits(DWORD limits) const;

  [[nodiscard]] std::vector<DWORD> process_ids() const;
  [[nodiscard]] bool has(HANDLE process) const;

  // Of all that have ever been in it. Each is 0 if the system does not keep it.
  struct Totals {
    Seconds computed = 0;
    Bytes written = 0;
    Bytes peak_commit = 0;
  };
  [[nodiscard]] Totals totals() const;

 private:
  explicit Job(Descriptor job) : job_(std::move(job)) {}

  Descriptor job_;
};

// What a process that we kill exits with. It is a shell's code for SIGKILL, and no success.
constexpr DWORD kKilledCode = 137;

}  // namespace testberth::platform

#include "attempt/attempts.h"

#include <unistd.h>

#include "os/process_tree.h"

namespace testberth::attempt {

Attempt* Attempts::find(AttemptId id) {
  const auto entry = attempts_.find(id);
  return entry == attempts_.end() ? nullptr : entry->second.get();
}

void Attempts::each(void (Attempt::*act)()) {
  for (const auto& [id, attempt] : attempts_) (*attempt.*act)();
}

devices::UseByAttempt Attempts::host_use() {
  devices::UseByAttempt use;
  for (const auto& [id, attempt] : attempts_) use[id] = {attempt->probes().resident(), attempt->probes().resident()};
  return use;
}

devices::Occupants Attempts::occupants(DeviceId device) {
  devices::Occupants all;
  for (const auto& [id, attempt] : attempts_) all[id] = attempt->probes().occupant(device, !attempt->has_processes());
  return all;
}

std::vector<std::int64_t> Attempts::processes() const {
  std::vector<std::int64_t> all;
  for (const auto& [id, attempt] : attempts_)
    all.insert(all.end(), attempt->processes().begin(), attempt->processes().end());
  return all;
}

// A thread's id leads to its process's parent just as well.
devices::Owner Attempts::owner_of(std::int64_t pid) const {
  std::optional<pid_t> ancestor = os::parent_of(static_cast<pid_t>(pid));
  const bool exists = ancestor.has_value();
  for (; ancestor > 1; ancestor = os::parent_of(*ancestor)) {
    for (const auto& [id, attempt] : attempts_) {
      if (attempt->shepherd_pid() == ancestor) return {true, id};
    }
  }
  pid_t ours = getpid();
  while (ours > 1 && ours != pid) ours = os::parent_of(ours).value_or(1);
  return {.exists = exists, .is_ancestor = pid == ours || pid == 1};
}

}  // namespace testberth::attempt

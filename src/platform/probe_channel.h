// The runner's end of what probes/protocol.h describes.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "base/error.h"
#include "platform/event_loop.h"
#include "probes/account.h"
#include "probes/protocol.h"

namespace testberth::platform {

// An account in memory that the runner shares with a test's processes.
class SharedAccount {
 public:
  virtual ~SharedAccount() = default;

  [[nodiscard]] virtual probe::Account& counters() const = 0;

  // Empties the slots of processes that have died.
  virtual void sweep() = 0;
};

// One question. The probe waits until it is answered, and steps aside if this is destroyed first.
class ProbeCall {
 public:
  virtual ~ProbeCall() = default;

  // `account` is one that the same channel made.
  virtual void answer(const probe::Answer& answer, const SharedAccount* account) = 0;

  // Calls back if the probe's process dies while it waits. The callback may destroy the call.
  virtual void on_hangup(std::function<void()> callback) = 0;
};

class ProbeChannel {
 public:
  using Handler = std::function<void(const probe::Question& question, std::unique_ptr<ProbeCall> call)>;

  virtual ~ProbeChannel() = default;

  // Any process on the machine may call a channel that it knows the name of.
  virtual Result<> listen(const std::string& name, Handler handler) = 0;

  virtual Result<std::unique_ptr<SharedAccount>> make_account() = 0;
};

}  // namespace testberth::platform

#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "core/event.h"
#include "devices/device_list.h"
#include "devices/host_memory.h"
#include "devices/outside_use.h"
#include "devices/vulkan_survey.h"
#include "ledger/ledger.h"
#include "process/event_loop.h"
#include "run/installation.h"
#include "run/request.h"

namespace testberth::run {

// The machine's devices, and how much of each others hold: programs that the driver or the kernel counts, and other
// runs in the ledger.
class Machine {
 public:
  struct Links {
    std::function<void(Event)> emit;
    std::function<void(std::string_view topic, const std::string& message)> warn_once;
    std::function<devices::UseByAttempt(PoolId)> own_use;
  };

  // Begins to look for GPUs, which takes a while.
  Machine(process::EventLoop& loop, const Installation& installation, const Request& request, Links links);

  // Emits the devices. True if the probe was seen to load.
  bool discover();

  DeviceId device_for(const probe::DeviceFacts& facts);
  [[nodiscard]] const std::vector<Device>& devices() const { return list_.all(); }

  // Takes new readings. `sample_attempts` is called in between, which keeps the run's own use apart from others'.
  void look(const std::function<void()>& sample_attempts);
  std::int64_t oom_kills(bool fresh);

  // A turn lasts from the look at the ledger until what was decided on it is published. Returns what has changed.
  std::vector<PoolSeen> begin_turn();
  void end_turn();
  void publish(AttemptId attempt, const std::vector<Bytes>& reserved, const std::vector<Bytes>& used);
  void release(AttemptId attempt);
  [[nodiscard]] int ledger_fd() const { return ledger_ ? ledger_->fd() : -1; }

 private:
  struct Pool {
    Bytes used_outside = 0;
    devices::UseByAttempt own_when_asked;
    PoolSeen told;
  };

  DeviceId announce(DeviceId device);
  void ask_survey();
  void hear_survey();
  void end_survey();

  process::EventLoop& loop_;
  Limits limits_;
  std::string probe_library_;
  Links links_;
  devices::HostMemory host_;
  devices::DeviceList list_;
  std::unique_ptr<devices::VulkanSurvey> survey_;
  process::Subscription survey_watch_;
  bool survey_was_asked_ = false;
  std::optional<ledger::Ledger> ledger_;
  std::vector<Pool> pools_;
  std::int64_t oom_kills_;
};

}  // namespace testberth::run

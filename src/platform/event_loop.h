#pragma once

#include <functional>
#include <memory>

#include "base/units.h"
#include "platform/descriptor.h"

namespace testberth::platform {

// Cancels its callback when it is reset or destroyed, which the callback itself may do.
using Subscription = std::shared_ptr<void>;

enum class SignalSet {
  kEnding,   // those that end a run in good order
  kRelayed,  // those that a wrapper passes on to its command
};

// The one loop of a run. Every callback is made from run_one(), so nothing else needs a lock.
class EventLoop {
 public:
  virtual ~EventLoop() = default;

  // Since the loop was made, by a clock that never jumps.
  [[nodiscard]] virtual Seconds now() const = 0;

  // When the loop was made, by the machine's monotonic clock.
  [[nodiscard]] virtual Seconds epoch() const = 0;

  [[nodiscard]] virtual Subscription after(Seconds delay, std::function<void()> callback) = 0;

  // Calls back for as long as a helper's channel has something to read. Cancel before closing the channel.
  [[nodiscard]] virtual Subscription when_readable(const Descriptor& channel, std::function<void()> callback) = 0;

  // Once this is cancelled, the process outlasts those signals, so that it can write its reports.
  [[nodiscard]] virtual Subscription on_signals(SignalSet signals, std::function<void(int)> callback) = 0;

  // Does `work` on a thread of its own, and then calls back. Cancelling waits for the work to end.
  [[nodiscard]] virtual Subscription in_background(std::function<void()> work, std::function<void()> callback) = 0;

  // Waits until something is due, and makes one callback.
  virtual void run_one() = 0;
};

}  // namespace testberth::platform

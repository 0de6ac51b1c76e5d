// The one loop, on Asio. This header keeps Asio out of every other file, which would each take seconds more to build.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "base/units.h"

namespace testberth::process {

// Cancels its callback when it is reset or destroyed, which the callback itself may do.
using Subscription = std::shared_ptr<void>;

class EventLoop {
 public:
  EventLoop();
  EventLoop(const EventLoop&) = delete;
  EventLoop& operator=(const EventLoop&) = delete;
  ~EventLoop();

  // Since the loop was made, by a clock that never jumps.
  [[nodiscard]] Seconds now() const;

  // Calls back for as long as `fd` is readable, and makes it non-blocking. Cancel before closing it.
  [[nodiscard]] Subscription when_readable(int fd, std::function<void()> callback);
  [[nodiscard]] Subscription after(Seconds delay, std::function<void()> callback);
  [[nodiscard]] Subscription on_signals(const std::vector<int>& signals, std::function<void(int)> callback);

  // Does `work` on a thread of its own, and then calls back. Cancelling waits for the work to end.
  [[nodiscard]] Subscription in_background(std::function<void()> work, std::function<void()> callback);

  // Waits until something is due, and makes one callback.
  void run_one();

 private:
  struct Context;
  std::unique_ptr<Context> context_;
};

}  // namespace testberth::process

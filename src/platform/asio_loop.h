// The part of an event loop that Asio does alike on every system. Only the file of a system's loop includes it.
#pragma once

#include <asio/io_context.hpp>
#include <asio/post.hpp>
#include <asio/steady_timer.hpp>
#include <chrono>
#include <thread>

#include "platform/clock.h"
#include "platform/event_loop.h"

namespace testberth::platform {

// `Interface` is EventLoop, or a system's extension of that.
template <class Interface>
class AsioLoop : public Interface {
 public:
  [[nodiscard]] Seconds now() const override { return monotonic_now() - epoch_; }
  [[nodiscard]] Seconds epoch() const override { return epoch_; }

  Subscription after(Seconds delay, std::function<void()> callback) override {
    constexpr Seconds kLongest = 1e9;  // the clock counts nanoseconds in 63 bits
    const std::chrono::duration<Seconds> bounded(std::min(delay, kLongest));
    auto timer = std::make_shared<asio::steady_timer>(io_, std::chrono::ceil<asio::steady_timer::duration>(bounded));
    timer->async_wait([weak = std::weak_ptr(timer), call = std::move(callback)](std::error_code) {
      if (!weak.expired()) call();
    });
    return timer;
  }

  Subscription in_background(std::function<void()> work, std::function<void()> callback) override {
    auto thread = std::make_shared<std::jthread>();
    *thread =
        std::jthread([this, weak = std::weak_ptr(thread), work = std::move(work), callback = std::move(callback)] {
          work();
          asio::post(io_, [weak, callback] {
            if (!weak.expired()) callback();
          });
        });
    return thread;
  }

  void run_one() override {
    io_.restart();
    io_.run_one();
  }

 protected:
  asio::io_context& io() { return io_; }

 private:
  asio::io_context io_{1};
  Seconds epoch_ = monotonic_now();
};

}  // namespace testberth::platform

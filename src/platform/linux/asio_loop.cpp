#include "platform/linux/asio_loop.h"

#include <asio/io_context.hpp>
#include <asio/posix/stream_descriptor.hpp>
#include <asio/post.hpp>
#include <asio/signal_set.hpp>
#include <asio/steady_timer.hpp>
#include <chrono>
#include <thread>

#include "platform/clock.h"
#include "platform/linux/signals.h"

namespace testberth::platform {
namespace {

struct Readable {
  asio::posix::stream_descriptor descriptor;
  std::function<void()> callback;

  Readable(asio::io_context& io, int fd, std::function<void()> on_readable)
      : descriptor(io, fd), callback(std::move(on_readable)) {}
  Readable(const Readable&) = delete;
  Readable& operator=(const Readable&) = delete;
  ~Readable() { descriptor.release(); }

  static void wait(const std::shared_ptr<Readable>& self) {
    self->descriptor.async_wait(asio::posix::descriptor_base::wait_read, [weak = std::weak_ptr(self)](std::error_code) {
      if (weak.expired()) return;
      // No reference is kept during the callback, so that cancelling from it lets go of the descriptor at once.
      const std::function<void()> call = weak.lock()->callback;
      call();
      if (const auto alive = weak.lock()) wait(alive);
    });
  }
};

struct Signals {
  asio::signal_set set;
  std::function<void(int)> callback;

  static void wait(const std::shared_ptr<Signals>& self) {
    self->set.async_wait([weak = std::weak_ptr(self)](std::error_code, int signal) {
      const auto alive = weak.lock();
      if (!alive) return;
      alive->callback(signal);
      wait(alive);
    });
  }
};

class AsioLoop final : public EventLoop {
 public:
  [[nodiscard]] Seconds now() const override { return monotonic_now() - epoch_; }
  [[nodiscard]] Seconds epoch() const override { return epoch_; }

  Subscription when_readable(const Descriptor& channel, std::function<void()> callback) override {
    auto readable = std::make_shared<Readable>(io_, channel.get(), std::move(callback));
    Readable::wait(readable);
    return readable;
  }

  Subscription after(Seconds delay, std::function<void()> callback) override {
    constexpr Seconds kLongest = 1e9;  // the clock counts nanoseconds in 63 bits
    const std::chrono::duration<Seconds> bounded(std::min(delay, kLongest));
    auto timer = std::make_shared<asio::steady_timer>(io_, std::chrono::ceil<asio::steady_timer::duration>(bounded));
    timer->async_wait([weak = std::weak_ptr(timer), call = std::move(callback)](std::error_code) {
      if (!weak.expired()) call();
    });
    return timer;
  }

  Subscription on_signals(SignalSet set, std::function<void(int)> callback) override {
    const std::vector<int> signals = set == SignalSet::kEnding ? ending_signals() : relayed_signals();
    const auto release = [signals](Signals* ended) {
      outlast_signals(signals, [ended] { std::default_delete<Signals>()(ended); });
    };
    const std::shared_ptr<Signals> watched(new Signals{asio::signal_set(io_), std::move(callback)}, release);
    for (const int signal : signals) watched->set.add(signal);
    Signals::wait(watched);
    return watched;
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

 private:
  asio::io_context io_{1};
  Seconds epoch_ = monotonic_now();
};

}  // namespace

std::unique_ptr<EventLoop> make_asio_loop() {
  return std::make_unique<AsioLoop>();
}

}  // namespace testberth::platform

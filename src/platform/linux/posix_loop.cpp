#include "platform/linux/posix_loop.h"

#include <asio/posix/stream_descriptor.hpp>
#include <asio/signal_set.hpp>

#include "platform/asio_loop.h"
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

class PosixLoop final : public AsioLoop<EventLoop> {
 public:
  Subscription when_readable(const Descriptor& channel, std::function<void()> callback) override {
    auto readable = std::make_shared<Readable>(io(), channel.get(), std::move(callback));
    Readable::wait(readable);
    return readable;
  }

  Subscription on_signals(SignalSet set, std::function<void(int)> callback) override {
    const std::vector<int> signals = set == SignalSet::kEnding ? ending_signals() : relayed_signals();
    const auto release = [signals](Signals* ended) {
      outlast_signals(signals, [ended] { std::default_delete<Signals>()(ended); });
    };
    const std::shared_ptr<Signals> watched(new Signals{asio::signal_set(io()), std::move(callback)}, release);
    for (const int signal : signals) watched->set.add(signal);
    Signals::wait(watched);
    return watched;
  }
};

}  // namespace

std::unique_ptr<EventLoop> make_posix_loop() {
  return std::make_unique<PosixLoop>();
}

}  // namespace testberth::platform

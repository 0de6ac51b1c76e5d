#include "platform/windows/handle_loop.h"

#include <asio/windows/object_handle.hpp>

#include "platform/asio_loop.h"
#include "platform/windows/console_events.h"
#include "platform/windows/overlapped.h"

namespace testberth::platform {
namespace {

// A read of no bytes ends when there is something to read, which is how Windows tells that a pipe is ready.
struct PipeWatch {
  HandleLoop& loop;
  Overlapped reading;
  std::function<void()> callback;
  Subscription waiting;

  PipeWatch(HandleLoop& its_loop, const Descriptor& pipe, std::function<void()> on_readable)
      : loop(its_loop), reading(pipe), callback(std::move(on_readable)) {}

  static void wait(const std::shared_ptr<PipeWatch>& self) {
    self->reading.await_data();
    self->waiting = self->loop.when_signalled(self->reading.event(), [weak = std::weak_ptr(self)] {
      // No reference is kept during the callback, so that cancelling from it lets go of the pipe at once.
      const std::function<void()> call = weak.lock()->callback;
      call();
      if (const auto alive = weak.lock()) wait(alive);
    });
  }
};

class WindowsLoop final : public AsioLoop<HandleLoop> {
 public:
  Subscription when_signalled(const Descriptor& object, std::function<void()> callback) override {
    auto watched =
        std::make_shared<asio::windows::object_handle>(io(), handle_of(duplicate(handle_of(object)).release()));
    watched->async_wait([weak = std::weak_ptr(watched), call = std::move(callback)](std::error_code) {
      if (!weak.expired()) call();
    });
    return watched;
  }

  Subscription when_readable(const Descriptor& channel, std::function<void()> callback) override {
    auto watch = std::make_shared<PipeWatch>(*this, channel, std::move(callback));
    PipeWatch::wait(watch);
    return watch;
  }

  Subscription on_signals(SignalSet /*signals*/, std::function<void(int)> callback) override {
    using Callback = std::function<void(int)>;
    const std::shared_ptr<Callback> watch(new Callback(std::move(callback)), [](Callback* ended) {
      listen_to_console(nullptr);
      std::default_delete<Callback>()(ended);
    });
    listen_to_console([this, weak = std::weak_ptr(watch)](int signal) {
      asio::post(io(), [weak, signal] {
        if (const auto alive = weak.lock()) (*alive)(signal);
      });
    });
    return watch;
  }
};

}  // namespace

std::unique_ptr<HandleLoop> make_handle_loop() {
  return std::make_unique<WindowsLoop>();
}

}  // namespace testberth::platform

#include "process/event_loop.h"

#include <asio/io_context.hpp>
#include <asio/posix/stream_descriptor.hpp>
#include <asio/post.hpp>
#include <asio/signal_set.hpp>
#include <asio/steady_timer.hpp>
#include <chrono>
#include <thread>

namespace testberth::process {
namespace {

using Clock = std::chrono::steady_clock;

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

}  // namespace

struct EventLoop::Context {
  asio::io_context io{1};
  Clock::time_point start = Clock::now();
};

EventLoop::EventLoop() : context_(std::make_unique<Context>()) {}
EventLoop::~EventLoop() = default;

Seconds EventLoop::now() const {
  return std::chrono::duration<Seconds>(Clock::now() - context_->start).count();
}

Subscription EventLoop::when_readable(int fd, std::function<void()> callback) {
  auto readable = std::make_shared<Readable>(context_->io, fd, std::move(callback));
  Readable::wait(readable);
  return readable;
}

Subscription EventLoop::after(Seconds delay, std::function<void()> callback) {
  constexpr Seconds kLongest = 1e9;  // the clock counts nanoseconds in 63 bits
  const std::chrono::duration<Seconds> bounded(std::min(delay, kLongest));
  auto timer = std::make_shared<asio::steady_timer>(context_->io, std::chrono::ceil<Clock::duration>(bounded));
  timer->async_wait([weak = std::weak_ptr(timer), call = std::move(callback)](std::error_code) {
    if (!weak.expired()) call();
  });
  return timer;
}

Subscription EventLoop::on_signals(const std::vector<int>& signals, std::function<void(int)> callback) {
  const std::shared_ptr<Signals> watched(new Signals{asio::signal_set(context_->io), std::move(callback)});
  for (const int signal : signals) watched->set.add(signal);
  Signals::wait(watched);
  return watched;
}

Subscription EventLoop::in_background(std::function<void()> work, std::function<void()> callback) {
  auto thread = std::make_shared<std::jthread>();
  *thread = std::jthread([this, weak = std::weak_ptr(thread), work = std::move(work), callback = std::move(callback)] {
    work();
    asio::post(context_->io, [weak, callback] {
      if (!weak.expired()) callback();
    });
  });
  return thread;
}

void EventLoop::run_one() {
  context_->io.restart();
  context_->io.run_one();
}

}  // namespace testberth::process

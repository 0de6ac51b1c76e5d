#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "base/units.h"
#include "platform/command.h"
#include "platform/descriptor.h"

namespace testberth::platform {

// A program of our own that answers questions over a channel, which is its standard input. It is killed with this.
class HelperProcess {
 public:
  static Result<std::unique_ptr<HelperProcess>> start(const Command& command);

  HelperProcess(std::int64_t id, Descriptor channel) : id_(id), channel_(std::move(channel)) {}
  HelperProcess(const HelperProcess&) = delete;
  HelperProcess& operator=(const HelperProcess&) = delete;
  ~HelperProcess();

  [[nodiscard]] const Descriptor& channel() const { return channel_; }

  // Whether it says something, or dies, within that time.
  [[nodiscard]] bool answers_within(Seconds patience) const;

 private:
  std::int64_t id_;  // by which the system can kill it
  Descriptor channel_;
};

// For the helper itself: it dies with its starter from now on, and its end of the channel is returned.
Descriptor begin_as_helper();

// For both ends of a channel. They are false if the other end is gone first.
bool send_all(const Descriptor& channel, const void* data, size_t size);
bool receive_all(const Descriptor& channel, void* data, size_t size);

}  // namespace testberth::platform

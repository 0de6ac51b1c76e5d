#pragma once

#include <cstddef>
#include <memory>

#include "base/units.h"
#include "platform/command.h"
#include "platform/descriptor.h"
#include "platform/this_process.h"

namespace testberth::platform {

// A program of our own that answers questions over a channel, which is its standard input. It is killed with this.
class HelperProcess {
 public:
  static Result<std::unique_ptr<HelperProcess>> start(const Command& command);

  HelperProcess(ProcessId id, Descriptor channel) : id_(id), channel_(std::move(channel)) {}
  HelperProcess(const HelperProcess&) = delete;
  HelperProcess& operator=(const HelperProcess&) = delete;
  ~HelperProcess();

  [[nodiscard]] const Descriptor& channel() const { return channel_; }

  // Whether it says something, or dies, within that time.
  [[nodiscard]] bool answers_within(Seconds patience) const;

 private:
  ProcessId id_;
  Descriptor channel_;
};

// For both ends of a channel. They are false if the other end is gone first.
bool send_all(const Descriptor& channel, const void* data, size_t size);
bool receive_all(const Descriptor& channel, void* data, size_t size);

}  // namespace testberth::platform

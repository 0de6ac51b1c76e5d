// What the probe channels of all systems have in common: each caller has a connection, and sends one question on it.
#pragma once

#include <map>
#include <utility>

#include "platform/descriptor.h"
#include "platform/probe_channel.h"

namespace testberth::platform {

class ProbeCallers {
 public:
  // How this system passes a question and its answer.
  struct Transport {
    bool (*receive)(const Descriptor& connection, probe::Question& question);
    void (*send)(const Descriptor& connection, const probe::Answer& answer, const SharedAccount* account);
  };

  ProbeCallers(EventLoop& loop, Transport transport, ProbeChannel::Handler handler)
      : loop_(loop), transport_(transport), handler_(std::move(handler)) {}
  ProbeCallers(const ProbeCallers&) = delete;
  ProbeCallers& operator=(const ProbeCallers&) = delete;

  // Its question goes to the handler once it has come.
  void add(Descriptor connection);

 private:
  struct Caller {
    Descriptor connection;
    Subscription watch;
  };

  void hear(int number);

  EventLoop& loop_;
  Transport transport_;
  ProbeChannel::Handler handler_;
  std::map<int, Caller> callers_;
};

}  // namespace testberth::platform

#pragma once

#include <functional>
#include <map>
#include <random>
#include <string>

#include "base/error.h"
#include "os/descriptor.h"
#include "probes/protocol.h"
#include "process/event_loop.h"

namespace testberth::attempt {

// The socket that probes call. It hands each question to the attempt whose ticket it carries.
class ProbeServer {
 public:
  // The probe waits until it gets an answer on `connection`. Closing that tells it to step aside.
  using Handler = std::function<void(const probe::Question& question, os::Descriptor connection)>;

  explicit ProbeServer(process::EventLoop& loop);

  Result<> listen();

  std::string issue_token(Handler handler);
  void revoke(const std::string& token) { handlers_.erase(token); }

 private:
  struct Caller {
    os::Descriptor connection;
    process::Subscription watch;
  };

  void accept_caller();
  void hear(int fd);

  process::EventLoop& loop_;
  std::mt19937_64 random_;
  std::string name_;
  os::Descriptor listener_;
  process::Subscription listening_;
  std::map<int, Caller> callers_;
  std::map<std::string, Handler> handlers_;
};

}  // namespace testberth::attempt

#include "platform/linux/probe_socket.h"

#include <sys/mman.h>

#include <optional>
#include <utility>

#include "platform/files.h"
#include "platform/linux/error_text.h"
#include "platform/linux/message.h"
#include "platform/probe_callers.h"
#include "probes/linux/socket_address.h"
#include "probes/slot_locks.h"

namespace testberth::platform {

namespace {

class MappedAccount final : public SharedAccount {
 public:
  MappedAccount(Descriptor file, probe::Account* account) : file_(std::move(file)), account_(account) {}
  MappedAccount(const MappedAccount&) = delete;
  MappedAccount& operator=(const MappedAccount&) = delete;
  ~MappedAccount() override { munmap(account_, sizeof(probe::Account)); }

  [[nodiscard]] probe::Account& counters() const override { return *account_; }
  void sweep() override { probe::sweep_slots(*account_, probe::AccountId{fd()}); }
  [[nodiscard]] int fd() const { return file_.get(); }

 private:
  Descriptor file_;
  probe::Account* account_;
};

bool receive_question(const Descriptor& connection, probe::Question& question) {
  return receive_message(connection.get(), question);
}

void send_answer(const Descriptor& connection, const probe::Answer& answer, const SharedAccount* account) {
  const auto* mapped = dynamic_cast<const MappedAccount*>(account);
  send_message(connection.get(), answer, mapped == nullptr ? -1 : mapped->fd());
}

class ProbeSocket final : public ProbeChannel {
 public:
  explicit ProbeSocket(EventLoop& loop) : loop_(loop) {}

  Result<> listen(const std::string& name, Handler handler) override {
    const probe::SocketAddress address(name);
    listener_ = Descriptor(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
    if (bind(listener_.get(), address.get(), address.length) != 0 || ::listen(listener_.get(), SOMAXCONN) != 0)
      return fail("cannot open a socket for the probe: {}", error_text());
    callers_.emplace(loop_, ProbeCallers::Transport{receive_question, send_answer}, std::move(handler));
    listening_ = loop_.when_readable(listener_, [this] { accept_caller(); });
    return {};
  }

  Result<std::unique_ptr<SharedAccount>> make_account() override {
    Descriptor file(memfd_create("testberth-account", MFD_CLOEXEC));
    void* memory = file && ftruncate(file.get(), sizeof(probe::Account)) == 0
                       ? mmap(nullptr, sizeof(probe::Account), PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0)
                       : MAP_FAILED;
    if (memory == MAP_FAILED) return fail("cannot share memory with the probe: {}", error_text());
    return std::make_unique<MappedAccount>(std::move(file), static_cast<probe::Account*>(memory));
  }

 private:
  void accept_caller() {
    Descriptor connection(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
    if (connection) callers_->add(std::move(connection));
  }

  EventLoop& loop_;
  Descriptor listener_;
  Subscription listening_;
  std::optional<ProbeCallers> callers_;
};

}  // namespace

std::unique_ptr<ProbeChannel> make_probe_socket(EventLoop& loop) {
  return std::make_unique<ProbeSocket>(loop);
}

}  // namespace testberth::platform

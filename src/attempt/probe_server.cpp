#include "attempt/probe_server.h"

#include "os/files.h"
#include "os/message.h"

namespace testberth::attempt {
namespace {

std::uint64_t random_seed() {
  std::random_device device;
  return std::uint64_t{device()} << 32U | device();
}

}  // namespace

ProbeServer::ProbeServer(process::EventLoop& loop)
    : loop_(loop), random_(random_seed()), name_(fmt::format("testberth-{:016x}", random_seed())) {}

Result<> ProbeServer::listen() {
  const probe::SocketAddress address(name_);
  listener_ = os::Descriptor(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (bind(listener_.get(), address.get(), address.length) != 0 || ::listen(listener_.get(), SOMAXCONN) != 0) {
    return fail("cannot open a socket for the probe: {}", os::error_text());
  }
  listening_ = loop_.when_readable(listener_.get(), [this] { accept_caller(); });
  return {};
}

// Anyone on the machine can connect, so the ticket has a part that only the test's environment shows.
std::string ProbeServer::issue_token(Handler handler) {
  std::string token = fmt::format("{}:{:016x}", name_, random_());
  handlers_[token] = std::move(handler);
  return token;
}

void ProbeServer::accept_caller() {
  os::Descriptor connection(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
  if (!connection) return;
  const int fd = connection.get();
  callers_[fd] = {std::move(connection), loop_.when_readable(fd, [this, fd] { hear(fd); })};
}

void ProbeServer::hear(int fd) {
  os::Descriptor connection = std::move(callers_.at(fd).connection);
  callers_.erase(fd);
  probe::Question question;
  if (!os::receive_message(fd, question) || question.version != probe::kProtocolVersion) return;
  question.token.back() = '\0';
  const auto handler = handlers_.find(question.token.data());
  if (handler != handlers_.end()) handler->second(question, std::move(connection));
}

}  // namespace testberth::attempt

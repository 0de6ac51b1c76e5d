#include "attempt/probe_server.h"

namespace testberth::attempt {
namespace {

std::uint64_t random_seed() {
  std::random_device device;
  return std::uint64_t{device()} << 32U | device();
}

}  // namespace

ProbeServer::ProbeServer(std::unique_ptr<platform::ProbeChannel> channel)
    : channel_(std::move(channel)), random_(random_seed()), name_(fmt::format("testberth-{:016x}", random_seed())) {}

Result<> ProbeServer::listen() {
  return channel_->listen(name_, [this](probe::Question question, std::unique_ptr<platform::ProbeCall> call) {
    if (question.version != probe::kProtocolVersion) return;
    question.token.back() = '\0';
    const auto handler = handlers_.find(question.token.data());
    if (handler != handlers_.end()) handler->second(question, std::move(call));
  });
}

// Anyone on the machine can connect, so the token has a part that only the test's environment shows.
std::string ProbeServer::issue_token(platform::ProbeChannel::Handler handler) {
  std::string token = fmt::format("{}:{:016x}", name_, random_());
  handlers_[token] = std::move(handler);
  return token;
}

}  // namespace testberth::attempt

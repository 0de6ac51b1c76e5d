#include "platform/probe_callers.h"

namespace testberth::platform {
namespace {

class ConnectedCall final : public ProbeCall {
 public:
  ConnectedCall(EventLoop& loop, ProbeCallers::Transport transport, Descriptor connection)
      : loop_(loop), transport_(transport), connection_(std::move(connection)) {}

  void answer(const probe::Answer& answer, const SharedAccount* account) override {
    transport_.send(connection_, answer, account);
  }

  // A probe sends nothing after its question.
  void on_hangup(std::function<void()> callback) override {
    hangup_ = loop_.when_readable(connection_, std::move(callback));
  }

 private:
  EventLoop& loop_;
  ProbeCallers::Transport transport_;
  Descriptor connection_;
  Subscription hangup_;
};

}  // namespace

void ProbeCallers::add(Descriptor connection) {
  const int number = connection.get();
  Subscription watch = loop_.when_readable(connection, [this, number] { hear(number); });
  callers_[number] = {std::move(connection), std::move(watch)};
}

void ProbeCallers::hear(int number) {
  Descriptor connection = std::move(callers_.at(number).connection);
  callers_.erase(number);
  probe::Question question;
  if (transport_.receive(connection, question))
    handler_(question, std::make_unique<ConnectedCall>(loop_, transport_, std::move(connection)));
}

}  // namespace testberth::platform

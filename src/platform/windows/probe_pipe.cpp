#include "platform/windows/probe_pipe.h"

#include <map>
#include <utility>

#include "platform/helper_process.h"
#include "platform/windows/overlapped.h"
#include "probes/windows/names.h"

namespace testberth::platform {
namespace {

class NamedAccount final : public SharedAccount {
 public:
  NamedAccount(probe::AccountId id, Descriptor mapping, probe::Account* account)
      : id_(id), mapping_(std::move(mapping)), account_(account) {}
  NamedAccount(const NamedAccount&) = delete;
  NamedAccount& operator=(const NamedAccount&) = delete;
  ~NamedAccount() override { UnmapViewOfFile(account_); }

  [[nodiscard]] probe::Account& counters() const override { return *account_; }
  void sweep() override { probe::sweep_slots(*account_, id_); }
  [[nodiscard]] probe::AccountId id() const { return id_; }

 private:
  probe::AccountId id_;
  Descriptor mapping_;
  probe::Account* account_;
};

class PipeCall final : public ProbeCall {
 public:
  PipeCall(EventLoop& loop, Descriptor connection) : loop_(loop), connection_(std::move(connection)) {}

  void answer(const probe::Answer& answer, const SharedAccount* account) override {
    const auto* named = dynamic_cast<const NamedAccount*>(account);
    const probe::Reply reply{answer, named == nullptr ? probe::AccountId() : named->id()};
    send_all(connection_, &reply, sizeof reply);
  }

  // A probe sends nothing after its question.
  void on_hangup(std::function<void()> callback) override {
    hangup_ = loop_.when_readable(connection_, std::move(callback));
  }

 private:
  EventLoop& loop_;
  Descriptor connection_;
  Subscription hangup_;
};

class ProbePipe final : public ProbeChannel {
 public:
  explicit ProbePipe(HandleLoop& loop) : loop_(loop) {}

  Result<> listen(const std::string& name, Handler handler) override {
    name_ = probe::pipe_name(name).data();
    handler_ = std::move(handler);
    listener_ = create_named_pipe(name_, PIPE_ACCESS_DUPLEX | FILE_FLAG_FIRST_PIPE_INSTANCE);
    if (!listener_) return fail("cannot open a pipe for the probe: {}", last_error().message());
    await_caller();
    return {};
  }

  Result<std::unique_ptr<SharedAccount>> make_account() override {
    const probe::AccountId id{static_cast<std::int64_t>(random_number() >> 1U | 1U)};
    Descriptor mapping = own(CreateFileMappingA(INVALID_HANDLE_VALUE, nullptr, PAGE_READWRITE, 0,
                                                sizeof(probe::Account), probe::mapping_name(id).data()));
    void* memory = mapping ? MapViewOfFile(handle_of(mapping), FILE_MAP_WRITE, 0, 0, 0) : nullptr;
    if (memory == nullptr) return fail("cannot share memory with the probe: {}", last_error().message());
    return std::make_unique<NamedAccount>(id, std::move(mapping), static_cast<probe::Account*>(memory));
  }

 private:
  struct Caller {
    Descriptor connection;
    Subscription watch;
  };

  void await_caller() {
    accepting_.emplace(listener_).accept();
    listening_ = loop_.when_signalled(accepting_->event(), [this] { accept_caller(); });
  }

  // Each instance of the pipe serves one caller. The others wait meanwhile, since the name is never without one.
  void accept_caller() {
    accepting_.reset();
    Descriptor connection = std::exchange(listener_, create_named_pipe(name_, PIPE_ACCESS_DUPLEX));
    if (listener_) await_caller();
    const int number = connection.get();
    Subscription watch = loop_.when_readable(connection, [this, number] { hear(number); });
    callers_[number] = {std::move(connection), std::move(watch)};
  }

  void hear(int number) {
    Descriptor connection = std::move(callers_.at(number).connection);
    callers_.erase(number);
    probe::Question question;
    if (read_waiting(connection, {reinterpret_cast<char*>(&question), sizeof question}) == sizeof question)
      handler_(question, std::make_unique<PipeCall>(loop_, std::move(connection)));
  }

  HandleLoop& loop_;
  std::string name_;
  Handler handler_;
  Descriptor listener_;
  std::optional<Overlapped> accepting_;
  Subscription listening_;
  std::map<int, Caller> callers_;
};

}  // namespace

std::unique_ptr<ProbeChannel> make_probe_pipe(HandleLoop& loop) {
  return std::make_unique<ProbePipe>(loop);
}

}  // namespace testberth::platform

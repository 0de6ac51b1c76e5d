#include "platform/windows/probe_pipe.h"

#include <optional>
#include <utility>

#include "platform/helper_process.h"
#include "platform/probe_callers.h"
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

bool receive_question(const Descriptor& connection, probe::Question& question) {
  return read_waiting(connection, {reinterpret_cast<char*>(&question), sizeof question}) == sizeof question;
}

void send_answer(const Descriptor& connection, const probe::Answer& answer, const SharedAccount* account) {
  const auto* named = dynamic_cast<const NamedAccount*>(account);
  const probe::Reply reply{answer, named == nullptr ? probe::AccountId() : named->id()};
  send_all(connection, &reply, sizeof reply);
}

class ProbePipe final : public ProbeChannel {
 public:
  explicit ProbePipe(HandleLoop& loop) : loop_(loop) {}

  Result<> listen(const std::string& name, Handler handler) override {
    name_ = probe::pipe_name(name).data();
    callers_.emplace(loop_, ProbeCallers::Transport{receive_question, send_answer}, std::move(handler));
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
  void await_caller() {
    accepting_.emplace(listener_).accept();
    listening_ = loop_.when_signalled(accepting_->event(), [this] { accept_caller(); });
  }

  // Each instance of the pipe serves one caller. The others wait meanwhile, since the name is never without one.
  void accept_caller() {
    accepting_.reset();
    Descriptor connection = std::exchange(listener_, create_named_pipe(name_, PIPE_ACCESS_DUPLEX));
    if (listener_) await_caller();
    callers_->add(std::move(connection));
  }

  HandleLoop& loop_;
  std::string name_;
  Descriptor listener_;
  std::optional<Overlapped> accepting_;
  Subscription listening_;
  std::optional<ProbeCallers> callers_;
};

}  // namespace

std::unique_ptr<ProbeChannel> make_probe_pipe(HandleLoop& loop) {
  return std::make_unique<ProbePipe>(loop);
}

}  // namespace testberth::platform

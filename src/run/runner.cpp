// The one loop: facts go to the planner, and its actions are carried out. Nothing is decided here.
#include "run/runner.h"

#include <ctime>
#include <deque>

#include "attempt/attempts.h"
#include "core/overloaded.h"
#include "os/signals.h"
#include "plan/planner.h"
#include "run/archive.h"
#include "run/machine.h"
#include "run/throttle.h"

namespace testberth::run {
namespace {

constexpr Seconds kSamplePeriod = 0.05;

class Runner final : public attempt::Run {
 public:
  Runner(const Request& request, const Installation& installation, std::optional<Jobserver> jobserver,
         report::Console& console)
      : request_(request),
        console_(console),
        planner_(request.tests, {request.limits.jobs, request.limits.hold, request.limits.stop_on_failure,
                                 request.orders_by_cost_only, request.limits.per_gpu}),
        throttle_(std::move(jobserver), request.limits.load > 0 ? request.limits.load : request.tree.test_load),
        machine_(loop_, installation, request, machine_links()),
        archive_(request, warner()),
        shepherds_(installation.shepherd, machine_.ledger_fd()),
        probe_server_(loop_),
        site_{.run = *this,
              .loop = loop_,
              .shepherds = shepherds_,
              .probe_server = probe_server_,
              .probe_files = installation.probe,
              .environment = request.environment,
              .configuration = request.tree.configuration,
              .default_timeout = request.limits.timeout > 0 ? request.limits.timeout : request.tree.default_timeout,
              .tests = request.tests,
              .hold_limit = request.limits.hold,
              .rules = request.rules} {}

  RunRecord run() && {
    emit(RunBegan{request_.tree.directory, request_.tree.cmake_version, request_.limits.jobs,
                  archive_.list(request_.tests), std::time(nullptr), request_.tree.site, request_.tree.build_name,
                  request_.tree.subprojects});
    if (request_.resources) emit(ResourcesOffered{*request_.resources});
    const auto listening = probe_server_.listen();
    if (!listening) warn_once("probe", listening.error().message + "; GPU memory is neither measured nor held");
    site_.working_probes = machine_.discover();
    if (!listening) site_.working_probes.clear();
    const std::vector<int> ending = os::ending_signals();
    process::Subscription signals = loop_.on_signals(ending, [this](int signal) { interrupt(signal); });

    const process::Subscription stop_time = loop_.after(request_.limits.stop_after.value_or(kNever), [this] {
      warn_once("stop", "The stop time has been passed. Stopping all tests.");
      emit(Interrupted{});
    });

    tick();
    for (handle_events(); !planner_.finished(); handle_events()) loop_.run_one();
    note(RunEnded{});
    archive_.flush_journal();
    os::outlast_signals(ending, [&] { signals.reset(); });
    return std::move(record_);
  }

 private:
  void emit(Event event) override { events_.push_back(std::move(event)); }
  void echo(AttemptId attempt, std::string_view output) override { console_.show_output(record_, attempt, output); }
  DeviceId device_for(const probe::DeviceFacts& facts) override { return machine_.device_for(facts); }
  [[nodiscard]] const devices::DeviceList& devices() const override { return machine_.devices(); }
  [[nodiscard]] bool watches(DeviceId device) const override { return machine_.watches(device); }
  void look_at_gpus() override { machine_.look_at_gpus(); }
  std::int64_t oom_kills(bool fresh) override { return machine_.oom_kills(fresh); }

  void warn_once(std::string_view topic, const std::string& message) override {
    if (warned_.emplace(topic).second) console_.warn(message);
  }

  Archive::Warn warner() {
    return [this](std::string_view topic, const std::string& message) { warn_once(topic, message); };
  }

  Machine::Links machine_links() {
    return {.emit = [this](Event event) { emit(std::move(event)); },
            .own_host_use = [this] { return attempts_.host_use(); },
            .watch = {.warn_once = warner(),
                      .occupants = [this](DeviceId device) { return attempts_.occupants(device); },
                      .own_processes = [this] { return attempts_.processes(); },
                      .find_owner = [this](std::int64_t pid) { return attempts_.owner_of(pid); },
                      .charge =
                          [this](DeviceId device, AttemptId id, const devices::Charge& charge, Gauge gauge) {
                            if (attempt::Attempt* attempt = attempts_.find(id))
                              attempt->lease().charge(device, charge, gauge);
                          },
                      .after_reading = [this] { attempts_.each(&attempt::Attempt::follow_reading); }}};
  }

  void interrupt(int signal) {
    emit(Interrupted{signal});
    if (!record_.interrupted) return;
    attempts_.each(&attempt::Attempt::kill);  // the user does not want to wait out the grace
  }

  void tick() {
    machine_.look([this] {
      // One at a time: an answer to one attempt's request must not overtake the next one's reading.
      for (const AttemptId id : std::set(record_.leases)) {
        if (attempt::Attempt* attempt = attempts_.find(id)) attempt->sample();
        handle_events();
      }
    });
    const int allowed = throttle_.allow(loop_.now(), planner_.running(), planner_.runnable());
    emit(Tick{allowed});
    handle_events();
    // Tokens that memory kept from being used go back to make.
    const int kept = throttle_.allow(loop_.now(), planner_.running(), std::max(planner_.running(), 1));
    if (kept < allowed) emit(Tick{kept});
    next_tick_ = loop_.after(kSamplePeriod, [this] { tick(); });
  }

  void handle_events() {
    for (; !events_.empty(); events_.pop_front()) handle(events_.front());
    archive_.flush_journal();
  }

  void handle(const Event& event) {
    const bool is_turn = plan::calls_for_decisions(event);
    if (is_turn) {
      for (const PoolSeen& seen : machine_.begin_turn()) {
        planner_.step(loop_.now(), seen);
        note(seen);
      }
    }
    const std::vector<Action> actions = planner_.step(loop_.now(), event);
    publish(event, actions);
    if (is_turn) machine_.end_turn();

    note(event);
    std::visit(Overloaded{[this](const Ended& ended) {
                            if (!ended.keeps_lease()) attempts_.erase(ended.attempt);
                          },
                          [this](const LeftoversEnded& ended) { attempts_.erase(ended.attempt); },
                          [](const auto& /*other*/) {}},
               event);
    for (const Action& action : actions) {
      note(as_event(action));
      std::visit([this](const auto& chosen) { perform(chosen); }, action);
    }
  }

  // Brings the ledger up to date with the leases that this step touched.
  void publish(const Event& event, const std::vector<Action>& actions) {
    const auto publish_lease = [this]<class Change>(const Change& change) {
      if constexpr (requires { change.attempt; }) {
        if (const plan::Lease* lease = planner_.lease(change.attempt)) {
          machine_.publish(change.attempt, lease->reserved, lease->used);
        } else {
          machine_.release(change.attempt);
        }
      }
    };
    std::visit(publish_lease, event);
    for (const Action& action : actions) std::visit(publish_lease, action);
  }

  void note(const Event& event) {
    record_.apply(loop_.now(), event);
    archive_.store(record_, event);
    console_.show(record_, event);
  }

  void perform(const Start& start) {
    const Test& test = request_.tests[start.test];
    auto attempt =
        attempt::Attempt::launch(site_, test, start, archive_.log(test, record_.tests[start.test].attempts.size()));
    if (attempt) attempts_.add(start.attempt, std::move(attempt));
  }

  void perform(const Stop& stop) {
    if (attempt::Attempt* attempt = attempts_.find(stop.attempt)) attempt->stop();
  }

  void perform(const Settle& /*settle*/) {}
  void perform(const Wait& /*wait*/) {}
  void perform(const Check& /*check*/) {}
  void perform(const Retire& /*retire*/) {}

  void perform(const auto& change_of_lease) {
    if (attempt::Attempt* attempt = attempts_.find(change_of_lease.attempt)) attempt->lease().apply(change_of_lease);
  }

  const Request& request_;
  report::Console& console_;
  std::set<std::string, std::less<>> warned_;
  std::deque<Event> events_;
  RunRecord record_;
  plan::Planner planner_;
  Throttle throttle_;
  process::EventLoop loop_;
  Machine machine_;
  Archive archive_;
  process::Shepherds shepherds_;
  attempt::ProbeServer probe_server_;
  attempt::Site site_;
  attempt::Attempts attempts_;
  process::Subscription next_tick_;
};

}  // namespace

Result<RunRecord> run_tests(const Request& request, report::Console& console) {
  TRY_LET(installation, Installation::locate());
  // First, before any descriptor of ours could be taken for one that make did not pass on.
  return Runner(request, installation, Jobserver::join(request.environment), console).run();
}

}  // namespace testberth::run

// The one loop: facts go to the scheduler, and its actions are carried out. Nothing is decided here.
#include "run/runner.h"

#include <deque>

#include "attempt/attempts.h"
#include "attempt/rivals.h"
#include "base/overloaded.h"
#include "base/paths.h"
#include "base/signals.h"
#include "base/text.h"
#include "report/notices.h"
#include "run/ledger_client.h"
#include "run/local_machine.h"
#include "run/postponed.h"
#include "run/recorder.h"
#include "run/throttle.h"
#include "schedule/publishing.h"
#include "schedule/scheduler.h"

namespace testberth::run {
namespace {

constexpr Seconds kSamplePeriod = 0.05;
constexpr Seconds kCloseSamplePeriod = 0.025;  // where a sample is all that can hold a process back
constexpr Seconds kTrialSamplePeriod = 0.01;
constexpr Seconds kPollPeriod = 0.01;  // of the ledger, while we wait for other runs

schedule::Settings settings_for(const Request& request, const std::string& run_id, Seconds epoch) {
  const Limits& limits = request.limits;
  return {.policy = request.policy(),
          .jobs = limits.jobs,
          .hold_limit = limits.hold,
          .stop_on_failure = limits.stop_on_failure,
          .orders_by_cost_only = request.orders_by_cost_only,
          .per_gpu = limits.per_gpu,
          .shared_cores = limits.shared_cores,
          .on_each_gpu = limits.on_each_gpu,
          .tries_barriers = limits.tries_barriers,
          .run = run_id,
          .parent = request.membership.parent,
          .family = request.membership.family,
          .tree = request.workspace.directory,
          .epoch = epoch,
          .allows_reruns = limits.allows_reruns,
          .default_timeout = request.default_timeout(),
          .start_delays = request.trial.value_or(Trial()).start_delays};
}

class Runner final : public attempt::Run {
 public:
  Runner(const Request& request, Surroundings surroundings, report::Console& console)
      : request_(request),
        policy_(request.policy()),
        console_(console),
        loop_(surroundings.system.loop()),
        ledger_(surroundings.system, request.membership,
                [this](const std::string& message) { warn_once("ledger", message); }),
        scheduler_(request.tests, settings_for(request, ledger_.id(), loop_.epoch())),
        throttle_(std::move(surroundings.jobserver),
                  request.limits.load > 0 ? request.limits.load : request.workspace.test_load),
        machine_(surroundings.make_machine(machine_links())),
        recorder_(request, warner()),
        launcher_(surroundings.system.make_launcher(
            {surroundings.installation.folder, ledger_.store(), policy_.shares_terminal, policy_.leaves_daemons})),
        probe_server_(surroundings.system.make_probe_channel()),
        context_{.run = *this,
                 .policy = policy_,
                 .loop = loop_,
                 .launcher = *launcher_,
                 .probe_server = probe_server_,
                 .probe_files = surroundings.installation.probe,
                 .environment = request.environment,
                 .configuration = request.workspace.configuration,
                 .default_timeout = request.default_timeout(),
                 .tests = request.tests,
                 .hold_limit = request.limits.hold,
                 .rules = request.rules,
                 .run_id = ledger_.id(),
                 .log_limit = request.limits.log,
                 .validates = request.limits.validates,
                 .allows_reruns = request.limits.allows_reruns,
                 .notes_what_tests_open = request.trial.has_value()} {}

  RunRecord run() && {
    emit(beginning_of(request_, recorder_.list(request_.tests)));
    machine_->announce_host();
    handle_events();  // so that a run which is killed while a driver hangs can be reported
    if (request_.resources) emit(ResourcesOffered{*request_.resources});
    const auto listening = policy_.is_probed ? probe_server_.listen() : Result<>();
    if (!listening) warn_once("probe", listening.error().message + "; GPU memory is neither measured nor held");
    if (!launcher_->keeps_orphans() && policy_.is_suite)
      warn_once(
          "orphans",
          "this kernel or sandbox has no subreapers, so a daemon that a test starts is neither measured nor ended");
    if (policy_.is_suite)
      context_.space_at_start = attempt::space_in_use(request_.workspace.directory, request_.environment);
    context_.working_probes = machine_->discover();
    if (!listening) context_.working_probes.clear();
    if (listening) context_.cuda_front = machine_->cuda_front();
    if (const std::set<Gauge>& probes = context_.working_probes; !probes.empty())
      emit(ProbesFound{{probes.begin(), probes.end()}});
    const platform::Subscription signals =
        loop_.on_signals(policy_.shares_terminal ? platform::SignalSet::kRelayed : platform::SignalSet::kEnding,
                         [this](int signal) { interrupt(signal); });

    const std::vector<platform::Subscription> alarms = set_alarms();
    tick();
    for (handle_events(); !scheduler_.finished(); handle_events()) loop_.run_one();
    if (request_.check_budgets) note(request_.check_budgets(record_));
    const auto bottleneck =
        request_.find_bottleneck ? request_.find_bottleneck(record_, scheduler_.settings()) : std::nullopt;
    if (bottleneck) note(*bottleneck);
    note(RunEnded{});
    record_.folder = path_text(recorder_.folder());
    recorder_.flush_journal();
    return std::move(record_);
  }

 private:
  void emit(Event event) override { events_.push_back(std::move(event)); }
  void echo(AttemptId attempt, std::string_view output, bool is_errors) override {
    is_errors ? console_.show_errors(record_, attempt, output) : console_.show_output(record_, attempt, output);
  }

  DeviceId device_for(const probe::DeviceFacts& facts) override { return machine_->device_for(facts); }
  [[nodiscard]] const devices::DeviceList& devices() const override { return machine_->devices(); }
  [[nodiscard]] bool watches(DeviceId device) const override { return machine_->watches(device); }
  void look_at_gpus() override { machine_->look_at_gpus(); }
  std::int64_t oom_kills(bool fresh) override { return machine_->oom_kills(fresh); }
  std::vector<attempt::Neighbour> look_at_neighbours(AttemptId attempt) override {
    return attempts_.neighbours_of(attempt);
  }

  void warn_once(std::string_view topic, const std::string& message) override {
    if (warned_.emplace(topic).second) console_.warn(message);
  }

  Recorder::Warn warner() {
    return [this](std::string_view topic, const std::string& message) { warn_once(topic, message); };
  }

  Machine::Links machine_links() {
    return {.emit = [this](Event event) { emit(std::move(event)); },
            .own_host_use = [this] { return attempts_.host_use(); },
            .watch = {.warn_once = warner(),
                      .occupants = [this](DeviceId device) { return attempts_.occupants(device); },
                      .own_processes = [this] { return attempts_.processes(); },
                      .find_owner = [this](std::int64_t pid) { return attempts_.owner_of(launcher_->lineage_of(pid)); },
                      .charge =
                          [this](DeviceId device, AttemptId id, const devices::Charge& charge, Gauge gauge) {
                            if (attempt::Attempt* attempt = attempts_.find_occupant(id))
                              attempt->probes().charge(device, charge, gauge);
                          },
                      .after_reading = [this] { attempts_.each(&attempt::Attempt::follow_reading); }}};
  }

  std::vector<platform::Subscription> set_alarms() {
    const auto stop = [this](const char* why) {
      warn_once("stop", fmt::format("{} Stopping all tests.", why));
      if (!record_.interrupted) emit(Interrupted{});
    };
    std::vector<platform::Subscription> alarms;
    if (request_.limits.stop_after)
      alarms.push_back(loop_.after(*request_.limits.stop_after, [=] { stop("The stop time has been passed."); }));
    const std::optional<Deadline>& deadline = request_.timeline.deadline;
    if (!deadline) return alarms;
    if (deadline->stop_at() <= loop_.now()) stop("The deadline left no time for this run.");
    alarms.push_back(loop_.after(deadline->stop_at() - loop_.now(), [=] { stop("The deadline is near."); }));
    alarms.push_back(loop_.after(std::max(deadline->kill_at() - loop_.now(), 0.0), [this] { interrupt(0); }));
    return alarms;
  }

  void interrupt(int signal) {
    attempt::Attempt* command = policy_.relays_signals ? attempts_.find(0) : nullptr;
    if (command != nullptr && command->relay(signal)) return;
    emit(Interrupted{signal});
    if (!record_.interrupted) return;
    attempts_.each(&attempt::Attempt::kill);  // the user does not want to wait out the grace
  }

  void tick() {
    handle_events();
    if (!record_.interrupted && events_.empty() && request_.has_lost_its_reader()) emit(Interrupted{kBrokenPipeSignal});
    handle_events();
    machine_->look([this] {
      // One at a time: an answer to one attempt's request must not overtake the next one's reading.
      for (const AttemptId id : std::set(record_.leases)) {
        attempt::Attempt* attempt = attempts_.find(id);
        if (attempt != nullptr && events_.empty()) attempt->sample();
        handle_events();
      }
    });
    attempts_.share_gpu_time(loop_.now());
    if (request_.trial) request_.trial->look();
    if (scheduler_.runnable() > launcher_->most_trees())
      warn_once("files", fmt::format("the limit on open files leaves room for {} at a time; raise it with ulimit -n",
                                     count_of(static_cast<size_t>(launcher_->most_trees()), "test")));
    const int allowed =
        std::min(throttle_.allow(loop_.now(), scheduler_.running(), scheduler_.runnable()), launcher_->most_trees());
    if (const std::string why = throttle_.why_none_may_start(); !why.empty() && scheduler_.runnable() > 0)
      warn_once("load", why);
    emit(Tick{allowed});
    handle_events();
    // Tokens that memory kept from being used go back to make.
    const int kept = events_.empty()
                         ? throttle_.allow(loop_.now(), scheduler_.running(), std::max(scheduler_.running(), 1))
                         : allowed;
    if (kept < allowed) emit(Tick{kept});
    const Seconds period = policy_.is_held_by_suspending ? kCloseSamplePeriod : kSamplePeriod;
    next_tick_ = loop_.after(request_.trial ? kTrialSamplePeriod : period, [this] { tick(); });
    if (!next_poll_) poll_ledger();
  }

  // Room that another run frees should not lie idle until the next tick. With many runs, looks get rarer.
  void poll_ledger() {
    next_poll_.reset();
    if (ledger_.peers().empty() || !scheduler_.is_waiting()) return;
    next_poll_ = loop_.after(kPollPeriod * std::max(1.0, static_cast<double>(ledger_.peers().size()) / 4), [this] {
      if (look_at_peers()) emit(Tick{scheduler_.most_running()});
      poll_ledger();
    });
  }

  bool look_at_peers() {
    next_look_ = loop_.now() + kSamplePeriod * (static_cast<double>(ledger_.peers().size()) / 8 - 1);
    if (!ledger_.look(machine_->devices().all())) return false;
    scheduler_.see(ledger_.peers());
    return true;
  }

  // Only a step that may reserve needs the ledger's reserve lock.
  [[nodiscard]] bool needs_lock(const Event& event) const {
    return schedule::calls_for_decisions(event) && (!std::holds_alternative<Tick>(event) || scheduler_.is_waiting());
  }

  // While another run has the reserve lock, events wait and the loop goes on.
  void handle_events() {
    for (; !events_.empty(); events_.pop_front()) {
      const bool is_locked = needs_lock(events_.front());
      if (is_locked && !ledger_.try_lock()) {
        next_try_ = loop_.after(ledger_.pause_before_next_try(), [] {});
        break;
      }
      handle(events_.front(), is_locked);
    }
    recorder_.flush_journal();
  }

  void handle(const Event& event, bool is_locked) {
    const std::vector<Action> actions =
        schedule::calls_for_decisions(event) ? decide(event, is_locked) : scheduler_.step(loop_.now(), event);
    note(event);
    std::visit(
        Overloaded{[this](const Ended& ended) {
                     if (!ended.keeps_lease() && !ended.worker) attempts_.erase(ended.attempt);
                   },
                   [this](const BackgroundEnded& ended) { attempts_.erase(ended.attempt); },
                   [this](const WorkerEnded& ended) { attempts_.erase(ended.attempt); }, [](const auto& /*other*/) {}},
        event);
    for (const Action& action : actions) {
      note(as_event(action));
      carry_out(action);
    }
  }

  std::vector<Action> decide(const Event& event, bool is_locked) {
    if (is_locked || loop_.now() >= next_look_) look_at_peers();
    const std::vector<PoolSeen> changes = machine_->changes(ledger_.peers());
    for (const PoolSeen& seen : changes) scheduler_.step(loop_.now(), seen);
    std::vector<Action> actions = scheduler_.step(loop_.now(), event);
    ledger_.publish(scheduler_.leases(), machine_->devices().all());
    if (is_locked && !ledger_.unlock() && !actions.empty()) {
      postponed_.begin(ledger_.peers(), loop_.now() + request_.limits.hold);
      next_resumption_ = loop_.after(0, [this] { resume_if_there_is_room(); });
    }
    for (const PoolSeen& seen : changes) note(seen);
    return actions;
  }

  void carry_out(const Action& action) {
    if (!postponed_.keeps(action)) return std::visit([this](const auto& chosen) { perform(chosen); }, action);
    // Its allocation goes on waiting, so its timeout must stand still.
    if (const auto* grant = std::get_if<Grant>(&action)) perform(Hold{grant->attempt, grant->pool});
  }

  void resume_if_there_is_room() {
    look_at_peers();
    if (!postponed_.is_overdue(loop_.now()) && schedule::is_overbooked(scheduler_.leases(), postponed_.counted_on(),
                                                                       ledger_.peers(), machine_->devices().all())) {
      next_resumption_ = loop_.after(kPollPeriod, [this] { resume_if_there_is_room(); });
      return;
    }
    for (const Action& action : postponed_.end()) carry_out(action);
  }

  void note(const Event& event) {
    record_.apply(loop_.now(), event);
    recorder_.store(record_, event);
    console_.show(record_, event);
    for (const std::string& notice : notices_.due(record_, event)) console_.warn(notice);
  }

  void perform(const Start& start) {
    recorder_.flush_journal();  // the verdict that made room for it must survive whatever this test does to us
    const Test& test = request_.tests[start.tests.front()];
    auto attempt = attempt::Attempt::launch(context_, test, start,
                                            recorder_.log(test, record_.tests[start.tests.front()].outcomes.size()),
                                            start.worker ? attempts_.find(*start.worker) : nullptr);
    if (start.worker) attempts_.erase(*start.worker);
    if (attempt) attempts_.add(start.attempt, std::move(attempt));
  }

  void perform(const Stop& stop) {
    if (postponed_.forget(stop.attempt))
      return emit(
          Ended{.attempt = stop.attempt,
                .results = {{record_.attempts[stop.attempt].tests.front(), {Status::kFailed, Cause::kInterrupted}}},
                .stopped = true});
    const std::optional<Deadline>& deadline = request_.timeline.deadline;
    const bool is_out_of_time = deadline && record_.interrupt_signal == 0 && stop.reason == StopReason::kInterrupted;
    if (attempt::Attempt* attempt = attempts_.find(stop.attempt))
      attempt->stop(stop.reason, is_out_of_time ? (deadline->kill_at() - loop_.now()) / 3 : 0);
  }

  void perform(const Settle& /*settle*/) {}
  void perform(const Wait& /*wait*/) {}

  void perform(const Check& check) {
    const auto works = std::make_shared<bool>();
    checks_[check.device] = loop_.in_background([works, look = machine_->check_of(check.device)] { *works = look(); },
                                                [=, this] {
                                                  emit(Checked{check.device, *works});
                                                });
  }

  void perform(const Retire& /*retire*/) {}

  void perform(const auto& change_of_lease) {
    if (attempt::Attempt* attempt = attempts_.find(change_of_lease.attempt)) attempt->apply(change_of_lease);
  }

  const Request& request_;
  const RunPolicy& policy_;
  report::Console& console_;
  std::set<std::string, std::less<>> warned_;
  std::deque<Event> events_;
  RunRecord record_;
  report::Notices notices_;
  platform::EventLoop& loop_;
  LedgerClient ledger_;
  schedule::Scheduler scheduler_;
  Throttle throttle_;
  std::unique_ptr<Machine> machine_;
  Recorder recorder_;
  std::unique_ptr<platform::ProcessLauncher> launcher_;
  attempt::ProbeServer probe_server_;
  attempt::Context context_;
  attempt::Attempts attempts_;
  platform::Subscription next_tick_;
  platform::Subscription next_poll_;
  platform::Subscription next_try_;
  Postponed postponed_;
  platform::Subscription next_resumption_;
  Seconds next_look_ = 0;
  std::map<DeviceId, platform::Subscription> checks_;
};

}  // namespace

RunRecord run_tests_in(Surroundings surroundings, const Request& request, report::Console& console) {
  return Runner(request, std::move(surroundings), console).run();
}

Result<RunRecord> run_tests(Request request, report::Console& console) {
  TRY_LET(installation, Installation::locate());
  // First, before any descriptor of ours could be taken for one that make did not pass on.
  auto jobserver = request.policy().is_suite ? platform::Jobserver::join(request.environment) : std::nullopt;
  if (jobserver && request.limits.shared_cores > 0) {  // its tokens alone bound a bare -j
    request.limits.jobs = kUnboundedJobs;
    request.limits.shared_cores = 0;
  }
  const std::unique_ptr<platform::System> system = platform::native_system();
  const auto make_machine = [&](Machine::Links links) {
    return std::make_unique<LocalMachine>(system->loop(), installation, request, std::move(links));
  };
  return run_tests_in({*system, installation, make_machine, std::move(jobserver)}, request, console);
}

}  // namespace testberth::run

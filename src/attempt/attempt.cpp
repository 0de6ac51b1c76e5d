#include "attempt/attempt.h"

#include <sys/wait.h>

#include <csignal>

#include "attempt/launch.h"
#include "base/text.h"
#include "cases/batch.h"
#include "judge/activity.h"
#include "judge/cuda_errors.h"
#include "os/files.h"
#include "os/message.h"
#include "os/process_tree.h"
#include "os/spawn.h"
#include "process/stacks.h"
#include "suite/resource_files.h"

namespace testberth::attempt {
namespace {

constexpr Seconds kGracePeriod = 2;
constexpr Seconds kCtestsGracePeriod = 1;
constexpr Seconds kExitPeriod = 0.25;  // for a `tee` or a worker to follow the test out
constexpr Seconds kLingerPatience = 10;
constexpr Seconds kStackPatience = 5;
constexpr Seconds kKillPatience = 30;  // freeing much memory takes time; a process stuck in a driver takes for ever

int signal_named(const std::string& name) {
  static const std::map<std::string, int> kSignals{
      {"SIGINT", SIGINT}, {"SIGQUIT", SIGQUIT}, {"SIGTERM", SIGTERM}, {"SIGUSR1", SIGUSR1}, {"SIGUSR2", SIGUSR2}};
  return kSignals.at(name);
}

std::optional<Seconds> timeout_of(const Test& test, const Context& context) {
  const std::optional<Seconds> timeout = test.timeout ? test.timeout : context.default_timeout;
  return timeout > 0 ? timeout : std::nullopt;
}

}  // namespace

std::unique_ptr<Attempt> Attempt::launch(Context& context, const Test& test, const Start& start, std::string log) {
  const auto give_up = [&](Verdict verdict) {
    context.run.emit(Ended{.attempt = start.attempt, .verdict = std::move(verdict)});
    return nullptr;
  };
  auto launch = prepare_launch(context, test, start, log);
  if (!launch) return give_up(launch.error());
  auto outlets = Outlets::open_for(test);
  if (!outlets) return give_up(bad_command(outlets.error().message));
  auto shepherd = context.shepherds.take();
  if (!shepherd) return give_up(bad_command(shepherd.error().message));

  auto attempt = std::make_unique<Attempt>(context, test, start, std::move(*shepherd), *outlets, std::move(log));
  Environment& environment = launch->environment;
  if (test.role == Role::kCompile) {
    attempt->compilation_.emplace(test, environment);
  } else {
    if (test.role != Role::kStep) attempt->probes_.view().set_variables(environment);
    enable_probe(environment, context.probe_files, attempt->probes_.token());
    attempt->add_cuda_probe(environment);
  }
  launch->command.environment = assignments_of(environment);
  launch->command.stays_in_our_group = test.role != Role::kTest;
  attempt->shepherd_->start(launch->command, attempt->cpus_, outlets->output.theirs.get(),
                            outlets->errors.theirs.get());
  context.run.emit(Launched{start.attempt, launch->executable, attempt->timeout_, attempt->output_.log()});
  return attempt;
}

Attempt::Attempt(Context& context, const Test& test, const Start& start, process::Shepherd shepherd, Outlets& outlets,
                 std::string log)
    : context_(context),
      test_(test),
      id_(start.attempt),
      test_id_(start.test),
      batch_(test.split_case.number > 0 ? cases::batch_of(start) : std::vector<TestId>()),
      is_whole_(start.is_whole),
      cpus_(test.wants_affinity ? context.cpu_pins.take(test.processors) : std::vector<size_t>()),
      start_(context.loop.now()),
      timeout_(timeout_of(test, context)),
      oom_kills_before_(context.run.oom_kills(false)),
      could_have_more_gpus_(start.could_have_more),
      delay_(start_),
      probes_(context, test, start, std::bind_front(&Attempt::hear_question, this)),
      output_(context, id_, test, outlets, std::move(log), delay_, [this] { follow_output(); }),
      sampler_(shepherd.pid()),
      shepherd_(std::move(shepherd)),
      news_watch_(context.loop.when_readable(shepherd_->fd(), [this] { hear_shepherd(); })) {
  arm_timeout();
}

void Attempt::add_cuda_probe(Environment& environment) {
  if (test_.role == Role::kStep) return;
  CudaFront::take_out(environment);
  has_cuda_probe_ = context_.cuda_front != nullptr && !context_.cuda_front->spares(test_id_) &&
                    context_.cuda_front->put_in(environment);
}

bool Attempt::hear_question(const probe::Question& question, os::Descriptor& connection) {
  constexpr size_t kMostMoments = 10'000;
  delay_.note_waiting(context_.loop.now());
  std::vector<size_t>& refusals = moments_.refusals;
  if (question.topic == probe::Topic::kRefused && refusals.size() < kMostMoments) refusals.push_back(output_.written());
  if (question.topic == probe::Topic::kError && moments_.cuda_errors.size() < kMostMoments)
    moments_.cuda_errors.emplace_back(output_.written(), question.size);
  if (question.topic == probe::Topic::kRecovered) {
    // One that has printed since may have given a case up, and gone on to the next.
    if (refusals.empty() || refusals.back() != output_.written()) return false;
    refusals.pop_back();
  }
  if (question.topic == probe::Topic::kInTheWay && has_cuda_probe_) {
    output_.drain();
    const bool is_too_late = output_.failures().has_any() || phase_ != Phase::kRunning || ending_;
    if (!may_run_without_probe("it has a libcuda.so.1 of its own", is_too_late)) return false;
    stalled_caller_ = std::move(connection);
    ending_ = true;
    kill();
  }
  return true;
}

bool Attempt::may_run_without_probe(const std::string& trouble, bool is_too_late) {
  const bool may =
      test_.role == Role::kTest && test_.restartable && context_.allows_reruns && !is_too_late && !stopped_;
  context_.run.warn_once(test_.name + trouble,
                         fmt::format("the CUDA probe is in the way of {}: {}; {}", test_.name, trouble,
                                     may ? "it runs again without" : "set TESTBERTH_NO_CUDA_PROBE=1 for it"));
  context_.cuda_front->spare(test_id_);
  for (const TestId companion : batch_) context_.cuda_front->spare(companion);
  if (may) probe_trouble_ = trouble;
  return may;
}

// Whatever its verdict: a test that finds no working CUDA may skip or fall back.
void Attempt::look_for_probe_trouble(const Verdict& verdict) {
  if (!has_cuda_probe_) return;
  const auto& report = output_.failures().first_report();
  const auto failed_before = [&](size_t place) {
    return report && report->end && *report->end <= output_.tail_offset() + place;
  };
  if (probes_.has_heard(Gauge::kCuda)) {
    const size_t place = judge::find_failed_self_test(output_.tail());
    if (place == std::string::npos) return;
    context_.cuda_front->spare_all();
    may_run_without_probe("the CUDA runtime's check of the driver failed (error 103), so no later test gets the probe",
                          failed_before(place));
  } else if (const size_t place = output_.tail().find(": undefined symbol: ");
             place != std::string::npos && verdict.went_wrong() && probe_trouble_.empty()) {
    // The loader gives up before the probe can tell that it has displaced a mock.
    may_run_without_probe("it lacked a symbol, which a libcuda.so.1 of its own may have", failed_before(place));
  }
}

void Attempt::sample() {
  delay_.note_look(context_.loop.now());
  const Bytes resident = shepherd_ ? sampler_.sample(context_.loop.now() - start_) : 0;
  sampled_peak_ = std::max(sampled_peak_, resident);
  cpu_.sample(context_.loop.now() - start_, sampler_.processes());
  probes_.sample(resident, sampler_.loaded(), cpu_.is_idle(), output_.failures().has_any());
  if (compilation_ && !ending_ && resident > probes_.reserved(kHost) && !std::exchange(asked_for_room_, true)) {
    context_.run.emit(Requested{id_, kHost, resident, resident + std::max(resident / 16, 16 * kMiB)});
  }
}

void Attempt::apply(const Grant& grant) {
  probes_.apply(grant);
  asked_for_room_ = false;
  if (std::exchange(is_paused_, false) && shepherd_) shepherd_->signal_all(SIGCONT);
}

void Attempt::apply(const Hold& hold) {
  probes_.apply(hold);
  if (!moments_.first_hold) moments_.first_hold = output_.written();
  is_paused_ = compilation_ && shepherd_ && !ending_;
  if (is_paused_) shepherd_->signal_all(SIGSTOP);
}

bool Attempt::relay(int signal) {
  if (phase_ == Phase::kRunning) shepherd_->relay(signal);
  return phase_ == Phase::kRunning;
}

void Attempt::follow_reading() {
  if (!shepherd_) advance();
}

// What it had at its end, and whether that is back, shows only in a reading from after its end.
bool Attempt::waits_for_reading() {
  if (shepherd_ || !probes_.awaits_reading()) return false;
  if (!std::exchange(asked_for_reading_, true)) context_.run.look_at_gpus();
  return true;
}

void Attempt::end_lease() {
  if (!std::exchange(keeps_lease_, false)) return;
  Measurement measured = measurement();
  if (probes_.lingers()) {
    // A figure from the device's total was then probably an outsider's.
    const auto is_by_total = [](const DeviceUse& use) { return use.gauge == Gauge::kDeviceTotal; };
    measured.gpu_known &= std::erase_if(measured.devices, is_by_total) == 0;
    measured.left_gpu_memory = !measured.devices.empty();
  }
  context_.run.emit(BackgroundEnded{id_, measured});
}

void Attempt::hear_shepherd() {
  if (!shepherd_ || !os::is_ready(shepherd_->fd(), POLLIN)) return;
  const auto news = shepherd_->read_report();
  if (!news) return lose_shepherd();
  news_ = *news;
  if (news_.all_ended) {
    news_watch_.reset();
    context_.shepherds.give_back(*std::exchange(shepherd_, std::nullopt));
  }
  if (phase_ == Phase::kRunning) {
    phase_ = Phase::kExiting;
    // If the runner was stopped or its output blocked, the timer could not fire in time.
    output_.drain();
    timed_out_ |= timeout_ && !ending_ && news_.seconds - uncharged() > *timeout_;
    if (!ending_) moments_.signalled = output_.size();
    if (timed_out_ && !ending_) return end_processes();

    // A compiler or a step may start a daemon. One that was killed leaves its workers, which are ended.
    if (shepherd_ && !ending_ && (compilation_ || test_.role == Role::kStep)) {
      if (WIFSIGNALED(news_.wait_status)) return end_processes();
      news_watch_.reset();
      context_.shepherds.dismiss(*std::exchange(shepherd_, std::nullopt));
    }
  }
  advance();
}

void Attempt::lose_shepherd() {
  if (!shepherd_) return;
  news_watch_.reset();
  context_.shepherds.discard(*std::exchange(shepherd_, std::nullopt));
  ending_ = true;
  if (phase_ == Phase::kRunning) {
    phase_ = Phase::kExiting;
    shepherd_lost_ = true;
    news_ = {.wait_status = SIGKILL, .seconds = context_.loop.now() - start_};
  }
  advance();
}

// Held time is not charged, so the time left is worked out anew whenever the timer fires.
void Attempt::arm_timeout() {
  if (!timeout_) return;
  const Seconds left = start_ + *timeout_ + uncharged() - context_.loop.now();
  const bool is_in_doubt = probes_.is_held() || delay_.is_catching_up(context_.loop.now());
  timeout_timer_ = context_.loop.after(is_in_doubt ? std::max(left, 0.05) : left, [this] { check_timeout(); });
}

void Attempt::check_timeout() {
  hear_shepherd();  // it may have ended in time while the runner was stopped
  if (phase_ == Phase::kJudged || ending_) return;
  const Seconds now = context_.loop.now();
  delay_.note_look(now);
  // A runner that is just back looks once more before it decides.
  const bool is_overdue = now - start_ - uncharged() >= timeout_;
  const bool has_looked_again = std::exchange(was_overdue_, is_overdue);
  if (!is_overdue || (delay_.is_catching_up(now) && !has_looked_again)) return arm_timeout();
  if (phase_ != Phase::kRunning) return judge();  // only a process that it left behind is late
  timed_out_ = true;
  moments_.signalled = output_.written();
  if (test_.role == Role::kStep) return end_processes();  // its job has no time left for stacks
  take_stacks_and_end(kStackPatience);
}

void Attempt::follow_output() {
  if (phase_ == Phase::kRunning && output_.has_timeout_match() && !std::exchange(timeout_was_matched_, true)) {
    timeout_ = context_.loop.now() - start_ - uncharged() + test_.timeout_after_match;
    arm_timeout();
  }
  advance();
}

void Attempt::stop(StopReason reason, Seconds time_for_stacks) {
  // It may have ended by itself a moment ago, and a restart would lose that verdict.
  if (reason == StopReason::kEvicted) hear_shepherd();
  if (ending_) return;
  moments_.signalled = output_.written();
  stopped_ = phase_ == Phase::kRunning || (phase_ != Phase::kJudged && output_.may_change_verdict());
  is_evicted_ = stopped_ && reason == StopReason::kEvicted;
  time_for_stacks > 0 && phase_ == Phase::kRunning ? take_stacks_and_end(time_for_stacks) : end_processes();
}

void Attempt::take_stacks_and_end(Seconds patience) {
  ending_ = true;
  const std::vector<pid_t> processes = os::descendants_of(shepherd_pid());
  cpu_.sample(context_.loop.now() - start_, processes, true);
  const bool is_in_probed_wait = probes_.is_waiting_on_gpu();
  const auto stacks = std::make_shared<process::Stacks>();
  stack_taking_ = context_.loop.in_background(
      [=] { *stacks = process::stacks_of(processes, patience); },
      [=, this] {
        hang_ = {judge::activity_of(cpu_.demand(), is_in_probed_wait, stacks->text), "", stacks->problem};
        const std::string file = output_.log() + ".stacks";
        if (!output_.log().empty() && (!stacks->frames.empty() || stacks->problem.empty()) &&
            os::replace_file(file, stacks->text)) {
          hang_ = {hang_->activity, file, join(stacks->frames, " < ")};
        }
        if (phase_ != Phase::kJudged) end_processes();
      });
}

void Attempt::end_processes() {
  ending_ = true;
  if (!shepherd_) return advance();
  const bool has_own_signal = timed_out_ && !test_.timeout_signal.empty();
  if (has_own_signal) {
    shepherd_->signal_test(signal_named(test_.timeout_signal));
  } else {
    shepherd_->signal_all(SIGTERM);
  }
  kill_timer_ = context_.loop.after(test_.grace_period.value_or(has_own_signal ? kCtestsGracePeriod : kGracePeriod),
                                    [this] { kill(); });
}

void Attempt::kill() {
  if (!shepherd_) return;
  shepherd_->signal_all(SIGKILL);
  kill_timer_ = context_.loop.after(kKillPatience, [this] {
    if (!shepherd_) return;
    context_.run.warn_once("unkillable",
                           fmt::format("a process of {} survives SIGKILL and is left behind", test_.name));
    lose_shepherd();
  });
}

void Attempt::advance() {
  if (phase_ == Phase::kJudged) {
    if (shepherd_ || waits_for_reading()) return;
    if (!probes_.lingers()) return end_lease();
    if (!linger_timer_)
      linger_timer_ = context_.loop.after(std::min(kLingerPatience, context_.hold_limit), [this] { end_lease(); });
    return;
  }
  if (phase_ == Phase::kRunning || (ending_ && shepherd_)) return;
  const bool all_is_said = !shepherd_ && (ending_ || !output_.is_open());
  if (all_is_said || (phase_ == Phase::kListening && !output_.may_change_verdict())) return judge();
  if (exit_timer_) return;
  exit_timer_ = context_.loop.after(kExitPeriod, [this] {
    if (phase_ != Phase::kExiting) return;
    phase_ = Phase::kListening;
    advance();
  });
}

void Attempt::judge() {
  if (waits_for_reading()) return;
  phase_ = Phase::kJudged;
  output_.drain();
  const int status = news_.wait_status;
  const judge::Exit exit{.code = WIFEXITED(status) ? WEXITSTATUS(status) : 0,
                         .signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0,
                         .timed_out = timed_out_};
  context_.cpu_pins.give_back(cpus_);
  const judge::Matches matches = output_.finish();
  Ended ended{.attempt = id_,
              .verdict = judge::verdict_of(test_, exit, matches),
              .stopped = stopped_,
              .labels = matches.labels,
              .details = matches.details,
              .hang = hang_};
  Verdict& verdict = ended.verdict;
  if (news_.start_error != 0) {
    verdict = bad_command(
        fmt::format("Process not started: {}: {}", test_.command.front(), os::error_text(news_.start_error)));
  } else {
    ended.measurement = measurement();
  }
  if (stopped_) verdict = {.status = Status::kFailed, .cause = Cause::kInterrupted};
  if (shepherd_lost_ && !stopped_) verdict.reason = "its parent process was killed";
  if (!batch_.empty() && news_.start_error == 0) {
    const bool may_restart = context_.allows_reruns && test_.restartable;
    ended.cases = output_.cases().results(context_.tests, batch_, {verdict, news_.seconds, is_whole_, may_restart});
  }
  if (!shepherd_lost_) {
    diagnose(context_, test_,
             {exit, moments_, last_activity(ended.measurement), oom_kills_before_, could_have_more_gpus_,
              probes_.is_new(), is_evicted_},
             output_, ended);
  }
  look_for_probe_trouble(verdict);
  ended.probe_trouble = probe_trouble_;
  output_.describe(ended);
  if (compilation_) compilation_->conclude(ended);
  if (!test_.generated_spec_file.empty() && verdict.status == Status::kPassed) offer_generated_resources(verdict);
  if (shepherd_) {
    output_.open_log();
    sample();
    ended.left_running = sampler_.names();
    if (ended.left_running.empty()) ended.left_running = {"a process"};
  }
  ended.memory_lingers = !shepherd_ && probes_.lingers();
  keeps_lease_ = ended.keeps_lease();
  context_.run.emit(std::move(ended));
}

// A test that ends itself has no stacks taken, but its probe has timed its waits.
Activity Attempt::last_activity(const Measurement& measured) const {
  if (hang_) return hang_->activity;
  return judge::activity_of(cpu_.demand(), measured.longest_gpu_wait > std::min(measured.seconds / 4, 1.0), "");
}

Measurement Attempt::measurement() const {
  Measurement measured{.seconds = news_.seconds,
                       .held_seconds = std::min(probes_.held_seconds(), news_.seconds),
                       .host = std::max(sampled_peak_, news_.largest_process_bytes)};
  if (measured.host == 0) measured.host.reset();
  measured.cpu_seconds = news_.cpu_seconds;
  if (const auto part = cpu_.waiting_part()) measured.cpu_wait_seconds = *part * measured.seconds;
  measured.output_bytes = output_.bytes();
  probes_.measure(measured);
  return measured;
}

void Attempt::offer_generated_resources(Verdict& verdict) {
  if (auto spec = suite::read_resource_spec(test_.generated_spec_file)) {
    context_.run.emit(ResourcesOffered{std::move(*spec)});
  } else {
    verdict = {.status = Status::kFailed,
               .cause = Cause::kTest,
               .reason = "Invalid resource spec file: " + spec.error().message};
  }
}

}  // namespace testberth::attempt

#include "attempt/attempt.h"

#include "base/signals.h"
#include "base/text.h"
#include "judge/activity.h"
#include "judge/cuda_errors.h"
#include "platform/files.h"
#include "suite/resource_files.h"

namespace testberth::attempt {
namespace {

constexpr Seconds kGracePeriod = 2;
constexpr Seconds kCtestsGracePeriod = 1;
constexpr Seconds kExitPeriod = 0.25;  // for a `tee` or a worker to follow the test out
constexpr Seconds kLingerPatience = 10;
constexpr Seconds kStackPatience = 5;
constexpr Seconds kKillPatience = 30;  // freeing much memory takes time; a process stuck in a driver takes for ever

OutputRoute route_of(const Test& test, const RunPolicy& policy) {
  if (test.convention == Convention::kMesonTap) return OutputRoute::kTwoPipes;  // only one of them is TAP
  return test.capture == Capture::kPty && platform::kFeatures.unbuffered_capture ? OutputRoute::kOneTerminal
                                                                                 : policy.output;
}

}  // namespace

std::unique_ptr<Attempt> Attempt::launch(Context& context, const Test& test, const Start& start, std::string log,
                                         Attempt* earlier) {
  // Its worker may have died since the scheduler chose it.
  if (earlier != nullptr && earlier->worker_->is_idle()) {
    auto attempt = std::make_unique<Attempt>(context, test, start, nullptr, std::move(log), earlier);
    attempt->listen(start, {});
    return attempt;
  }
  const auto give_up = [&](Verdict verdict) {
    context.run.emit(Ended{start.attempt, {{start.tests.front(), std::move(verdict)}}});
    return nullptr;
  };
  auto launch = prepare_launch(context, test, start, log);
  if (!launch) return give_up(launch.error());
  auto tree = context.launcher.prepare(route_of(test, context.policy));
  if (!tree) return give_up(bad_command(tree.error().message));
  if (const auto opened = test.in_worker ? (*tree)->open_channel() : Result<>(); !opened)
    return give_up(bad_command(opened.error().message));
  auto attempt = std::make_unique<Attempt>(context, test, start, std::move(*tree), std::move(log), nullptr);
  attempt->start(start, std::move(*launch));
  return attempt;
}

Attempt::Attempt(Context& context, const Test& test, const Start& start, std::unique_ptr<platform::ProcessTree> tree,
                 std::string log, Attempt* earlier)
    : context_(context),
      test_(test),
      id_(start.attempt),
      tests_(start.tests),
      is_whole_(start.is_whole),
      cpus_(test.wants_affinity ? context.cpu_pins.take(test.processors) : std::vector<size_t>()),
      start_(context.loop.now()),
      timeout_(test.timeout_or(context.default_timeout)),
      oom_kills_before_(context.run.oom_kills(false)),
      could_have_more_gpus_(start.could_have_more),
      probes_(session_for(start, earlier)),
      tree_(tree_for(std::move(tree), earlier)),
      delay_(start_),
      output_(context, id_, test, *tree_, std::move(log), delay_) {
  arm_timeout();
  if (earlier == nullptr) return;
  executable_ = earlier->executable_;
  loaded_ = earlier->loaded_;
  has_cuda_probe_ = earlier->has_cuda_probe_;
}

std::unique_ptr<ProbeSession> Attempt::session_for(const Start& start, Attempt* earlier) {
  const auto on_question = std::bind_front(&Attempt::hear_question, this);
  if (earlier == nullptr) return std::make_unique<ProbeSession>(context_, test_, start, on_question);
  earlier->probes_->pass_to(start, on_question);
  return std::move(earlier->probes_);
}

std::unique_ptr<platform::ProcessTree> Attempt::tree_for(std::unique_ptr<platform::ProcessTree> tree,
                                                         Attempt* earlier) {
  if (!test_.in_worker) return tree;
  if (earlier != nullptr) {
    worker_ = earlier->worker_;
    return std::move(earlier->tree_);
  }
  auto worker = std::make_unique<Worker>(context_, std::move(tree), *probes_);
  worker_ = worker.get();
  return worker;
}

void Attempt::start(const Start& start, Launch launch) {
  const RunPolicy& policy = context_.policy;
  Environment& environment = launch.environment;
  if (policy.makes_products) compilation_.emplace(test_, environment);
  if (policy.is_probed && policy.reserves) probes_->view().set_variables(environment);
  if (policy.is_probed) enable_probe(environment, context_.probe_files, probes_->token());
  if (policy.is_probed && policy.reserves) add_cuda_probe(environment);
  if (worker_ != nullptr) environment[cases::kWorkerNumberVariable] = std::to_string(worker_->number());
  launch.command.environment = assignments_of(environment);
  executable_ = std::move(launch.executable);
  listen(start, launch.command);
}

void Attempt::listen(const Start& start, const platform::Command& command) {
  if (test_.in_worker) worker_->assign(*test_.in_worker, start, output_.log(), lease_name(context_, start));
  tree_->start(command, cpus_,
               {.on_output = std::bind_front(&Output::take, &output_),
                .after_output = [this] { follow_output(); },
                .on_exit = std::bind_front(&Attempt::hear_exit, this)});
  context_.run.emit(Launched{id_, executable_, timeout_, output_.log()});
}

void Attempt::add_cuda_probe(Environment& environment) {
  CudaFront::take_out(environment);
  has_cuda_probe_ = context_.cuda_front != nullptr && !context_.cuda_front->spares(tests_.front()) &&
                    context_.cuda_front->put_in(environment);
}

bool Attempt::hear_question(const probe::Question& question, ProbeSession::Call& call) {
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
    tree_->drain_output();
    const bool is_too_late = output_.failures().has_any() || phase_ != Phase::kRunning || ending_;
    if (!may_run_without_probe("it has a libcuda.so.1 of its own", is_too_late)) return false;
    stalled_call_ = std::move(call);
    ending_ = true;
    kill();
  }
  return true;
}

bool Attempt::may_run_without_probe(const std::string& trouble, bool is_too_late) {
  const bool may = context_.policy.reruns == Reruns::kForAnyLack && test_.restartable && context_.allows_reruns &&
                   !is_too_late && !stopped_;
  context_.run.warn_once(test_.name + trouble,
                         fmt::format("the CUDA probe is in the way of {}: {}; {}", test_.name, trouble,
                                     may ? "it runs again without" : "set TESTBERTH_NO_CUDA_PROBE=1 for it"));
  for (const TestId test : tests_) context_.cuda_front->spare(test);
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
  if (probes_->has_heard(Gauge::kCuda)) {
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
  const auto [resident, loaded_files] = tree_->sample(context_.loop.now() - start_, !loaded_.unprobed);
  for (const std::string& files : loaded_files) loaded_.note(files);
  if (!platform::kFeatures.opencl_probe && !loaded_files.empty() && loaded_.probed.contains(Gauge::kOpenCl)) {
    context_.run.warn_once("opencl",
                           fmt::format("the OpenCL probe is not available on {}, so what {} takes is not held",
                                       platform::kConventions.system, test_.name));
  }
  sampled_peak_ = std::max(sampled_peak_, resident);
  if (context_.notes_what_tests_open) note_what_it_has_open();
  probes_->sample(resident, loaded_, tree_->cpu_use().is_idle, output_.failures().has_any());
  if (context_.policy.is_held_by_suspending && !ending_ && resident > probes_->reserved(kHost) &&
      !std::exchange(asked_for_room_, true)) {
    context_.run.emit(Requested{id_, kHost, resident, resident + std::max(resident / 16, 16 * kMiB)});
  }
}

void Attempt::note_what_it_has_open() {
  constexpr size_t kMostNoted = 1000;
  if (opened_.size() >= kMostNoted) return;
  const platform::OpenResources open = tree_->open_resources();
  for (const int port : open.ports) opened_.insert(fmt::format("port {}", port));
  opened_.insert(open.sockets.begin(), open.sockets.end());
  for (const auto& [file, bytes] : open.files) opened_.insert(file);
}

void Attempt::apply(const Grant& grant) {
  probes_->apply(grant);
  asked_for_room_ = false;
  if (std::exchange(is_suspended_, false)) tree_->resume();
}

void Attempt::apply(const Hold& hold) {
  probes_->apply(hold);
  if (!moments_.first_hold) moments_.first_hold = output_.written();
  is_suspended_ = context_.policy.is_held_by_suspending && !ending_;
  if (is_suspended_) tree_->suspend();
}

bool Attempt::relay(int signal) {
  if (phase_ == Phase::kRunning) tree_->relay(signal);
  return phase_ == Phase::kRunning;
}

void Attempt::follow_reading() {
  if (worker_ != nullptr) worker_->follow_reading();
  if (!tree_->has_processes()) advance();
}

// What it had at its end, and whether that is back, shows only in a reading from after its end.
bool Attempt::waits_for_reading() {
  if (tree().has_processes() || !probes_->awaits_reading()) return false;
  if (!std::exchange(asked_for_reading_, true)) context_.run.look_at_gpus();
  return true;
}

void Attempt::end_lease() {
  if (!std::exchange(keeps_lease_, false)) return;
  if (has_left_worker_) return context_.run.emit(WorkerEnded{id_});
  Measurement measured = measurement();
  if (probes_->lingers()) {
    // A figure from the device's total was then probably an outsider's.
    const auto is_by_total = [](const DeviceUse& use) { return use.gauge == Gauge::kDeviceTotal; };
    measured.gpu_known &= std::erase_if(measured.devices, is_by_total) == 0;
    measured.left_gpu_memory = !measured.devices.empty();
  }
  context_.run.emit(BackgroundEnded{id_, measured});
}

void Attempt::hear_exit(const platform::ExitReport& report) {
  const bool is_first = phase_ == Phase::kRunning;
  if (is_first) phase_ = Phase::kExiting;
  if (report.was_lost) {
    ending_ = true;
    if (is_first) exit_ = {.signal = kKillSignal, .seconds = context_.loop.now() - start_, .was_lost = true};
    return advance();
  }
  exit_ = report;
  if (!is_first) return advance();
  // If the runner was stopped or its output blocked, the timer could not fire in time.
  tree_->drain_output();
  if (ending_) return advance();
  timed_out_ |= timeout_ && exit_.seconds - uncharged() > *timeout_;
  moments_.signalled = output_.size();
  if (timed_out_) return end_processes();
  if (context_.policy.leaves_daemons && tree_->has_processes()) {
    if (exit_.signal != 0) return end_processes();  // what a killed process leaves are its workers, and no daemons
    tree_->detach();
  }
  advance();
}

// Held time is not charged, so the time left is worked out anew whenever the timer fires.
void Attempt::arm_timeout() {
  if (!timeout_) return;
  const Seconds left = start_ + *timeout_ + uncharged() - context_.loop.now();
  const bool is_in_doubt = probes_->is_held() || delay_.is_catching_up(context_.loop.now()) ||
                           (worker_ != nullptr && worker_->is_preparing());
  timeout_timer_ = context_.loop.after(is_in_doubt ? std::max(left, 0.05) : left, [this] { check_timeout(); });
}

void Attempt::check_timeout() {
  tree_->poll_exit();  // it may have ended in time while the runner was stopped
  if (phase_ == Phase::kJudged || ending_) return;
  const Seconds now = context_.loop.now();
  delay_.note_look(now);
  // A runner that is just back looks once more before it decides.
  const bool is_overdue = now - start_ - uncharged() >= timeout_;
  const bool has_looked_again = std::exchange(was_overdue_, is_overdue);
  if (!is_overdue || (delay_.is_catching_up(now) && !has_looked_again)) return arm_timeout();
  // Only a process that it left behind is late, which matters if that may be writing its TAP.
  if (phase_ != Phase::kRunning && test_.convention != Convention::kMesonTap) return judge();
  timed_out_ = true;
  moments_.signalled = output_.written();
  if (!context_.policy.has_stacks_taken) return end_processes();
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
  if (has_left_worker_) return worker_->dismiss();
  // It may have ended by itself a moment ago, and a restart would lose that verdict.
  if (reason == StopReason::kEvicted) tree_->poll_exit();
  if (ending_ || has_left_worker_) return;
  moments_.signalled = output_.written();
  stopped_ = phase_ == Phase::kRunning || (phase_ != Phase::kJudged && output_.may_change_verdict());
  is_evicted_ = stopped_ && reason == StopReason::kEvicted;
  time_for_stacks > 0 && phase_ == Phase::kRunning ? take_stacks_and_end(time_for_stacks) : end_processes();
}

void Attempt::take_stacks_and_end(Seconds patience) {
  ending_ = true;
  const auto take_stacks = tree_->prepare_stacks(context_.loop.now() - start_, patience);
  const bool is_in_probed_wait = probes_->is_waiting_on_gpu();
  const auto stacks = std::make_shared<platform::Stacks>();
  stack_taking_ = context_.loop.in_background(
      [=] { *stacks = take_stacks(); },
      [=, this] {
        hang_ = {judge::activity_of(tree_->cpu_use().demand, is_in_probed_wait, stacks->text), "", stacks->problem};
        const std::string file = output_.log() + ".stacks";
        if (!output_.log().empty() && (!stacks->frames.empty() || stacks->problem.empty()) &&
            platform::replace_file(file, stacks->text)) {
          hang_ = {hang_->activity, file, join(stacks->frames, " < ")};
        }
        if (phase_ != Phase::kJudged) end_processes();
      });
}

void Attempt::end_processes() {
  ending_ = true;
  if (!tree_->has_processes()) return advance();
  const bool has_own_signal = timed_out_ && !test_.timeout_signal.empty();
  if (has_own_signal) {
    tree_->send_signal(test_.timeout_signal);
  } else {
    tree_->ask_to_stop();
  }
  kill_timer_ = context_.loop.after(test_.grace_period.value_or(has_own_signal ? kCtestsGracePeriod : kGracePeriod),
                                    [this] { kill(); });
}

void Attempt::kill() {
  if (!tree_->has_processes()) return;
  tree_->kill();
  kill_timer_ = context_.loop.after(kKillPatience, [this] {
    if (!tree_->has_processes()) return;
    context_.run.warn_once("unkillable",
                           fmt::format("a process of {} survives SIGKILL and is left behind", test_.name));
    tree_->abandon();
    hear_exit({.was_lost = true});
  });
}

void Attempt::advance() {
  if (phase_ == Phase::kJudged) {
    if (tree().has_processes() || waits_for_reading()) return;
    if (!probes_->lingers()) return end_lease();
    if (!linger_timer_)
      linger_timer_ = context_.loop.after(std::min(kLingerPatience, context_.hold_limit), [this] { end_lease(); });
    return;
  }
  if (phase_ == Phase::kRunning || (ending_ && tree_->has_processes())) return;
  const bool all_is_said = !tree_->has_processes() && (ending_ || !tree_->has_open_output());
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
  tree_->drain_output();
  const judge::Exit exit{.code = exit_.code, .signal = exit_.signal, .timed_out = timed_out_};
  context_.cpu_pins.give_back(cpus_);
  const judge::Matches matches = output_.finish();
  Ended ended{.attempt = id_, .stopped = stopped_, .labels = matches.labels, .details = matches.details, .hang = hang_};
  Verdict verdict = judge::verdict_of(test_, exit, matches);
  if (worker_ != nullptr) verdict = worker_->verdict(verdict);
  const bool has_started = exit_.start_problem.empty();
  if (has_started) {
    ended.measurement = measurement();
  } else {
    verdict = bad_command(fmt::format("Process not started: {}: {}", test_.command.front(), exit_.start_problem));
    verdict.brief = "Process not started";
  }
  if (stopped_) verdict = {.status = Status::kFailed, .cause = Cause::kInterrupted};
  if (exit_.was_lost && !stopped_) verdict.reason = "its parent process was killed";
  if (test_.split_case.is_batched && has_started) {
    const bool may_restart = context_.allows_reruns && test_.restartable;
    ended.results = output_.cases().results(context_.tests, tests_, {verdict, exit_.seconds, is_whole_, may_restart});
  }
  if (ended.results.empty()) ended.results.push_back({tests_.front(), verdict});
  if (!exit_.was_lost) {
    diagnose(context_, test_,
             {exit, verdict, moments_, last_activity(ended.measurement), oom_kills_before_, could_have_more_gpus_,
              probes_->is_new(), is_evicted_},
             output_, ended);
  }
  look_for_probe_trouble(verdict);
  ended.probe_trouble = probe_trouble_;
  ended.opened = {opened_.begin(), opened_.end()};
  output_.describe(ended);
  if (compilation_) compilation_->conclude(ended);
  if (!test_.generated_spec_file.empty() && verdict.status == Status::kPassed)
    offer_generated_resources(ended.results.front().verdict);
  if (tree_->has_processes()) {
    output_.open_log();
    sample();
    ended.left_running = tree_->process_names();
    if (ended.left_running.empty()) ended.left_running = {"a process"};
  }
  ended.memory_lingers = !tree().has_processes() && probes_->lingers();
  if (worker_ != nullptr) worker_->describe(ended, !moments_.cuda_errors.empty());
  has_left_worker_ = ended.worker.has_value();
  if (has_left_worker_) sample();  // what it keeps is what stays reserved
  keeps_lease_ = ended.keeps_lease() || has_left_worker_;
  context_.run.emit(std::move(ended));
}

// A test that ends itself has no stacks taken, but its probe has timed its waits.
Activity Attempt::last_activity(const Measurement& measured) const {
  if (hang_) return hang_->activity;
  return judge::activity_of(tree_->cpu_use().demand, measured.longest_gpu_wait > std::min(measured.seconds / 4, 1.0),
                            "");
}

Measurement Attempt::measurement() const {
  Measurement measured{.seconds = exit_.seconds,
                       .held_seconds = std::min(probes_->held_seconds(), exit_.seconds),
                       .host = std::max(sampled_peak_, exit_.largest_process)};
  if (measured.host == 0) measured.host.reset();
  measured.cpu_seconds = exit_.cpu_seconds;
  if (const auto part = tree_->cpu_use().waiting_part) measured.cpu_wait_seconds = *part * measured.seconds;
  measured.output_bytes = output_.bytes();
  probes_->measure(measured);
  if (worker_ != nullptr) worker_->take_own_share_out_of(measured);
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

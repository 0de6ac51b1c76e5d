#include "simulator.h"

#include <algorithm>
#include <functional>
#include <map>

#include "core/overloaded.h"
#include "plan/planner.h"

namespace testberth::simulation {
namespace {

constexpr Seconds kTickPeriod = 0.25;
constexpr Seconds kTimeToDie = 0.02;
constexpr Seconds kHoldLimit = 3;
constexpr Seconds kLongestRun = 2000;

struct Process {
  TestId test = 0;
  size_t step = 0;
  PoolId given = 1;
  std::vector<Bytes> used;
  bool waiting = false;
  bool stopped = false;
};

class World {
 public:
  explicit World(const Scenario& scenario)
      : scenario_(scenario),
        planner_(scenario.tests, {scenario.jobs, kHoldLimit, false, scenario.orders_by_cost_only}),
        outside_(scenario.outsider.bytes) {}

  Simulated run() && {
    RunBegan began{.jobs = scenario_.jobs};
    for (TestId id = 0; id < scenario_.tests.size(); ++id) {
      began.tests.push_back({.name = scenario_.tests[id].name, .profiles = scenario_.programs[id].history});
    }
    tell(began);
    for (PoolId pool = 0; pool < scenario_.capacities.size(); ++pool) {
      tell(DeviceFound{{.kind = kind_of_gpu(pool), .bytes = scenario_.capacities[pool]}, scenario_.capacities[pool]});
    }
    tell(PoolSeen{1, outside_});
    after(scenario_.outsider.leaves, [this] { tell(PoolSeen{1, outside_ = 0}); });
    tick();
    while (!planner_.finished() && now_ < kLongestRun) {
      const auto next = agenda_.extract(agenda_.begin());
      now_ = next.key();
      next.mapped()();
    }
    require(planner_.finished(), "the run ends");
    require(processes_.empty(), "no process is left");
    record().apply(now_, RunEnded{});
    return std::move(result_);
  }

 private:
  RunRecord& record() { return result_.run; }
  void after(Seconds delay, std::function<void()> happening) { agenda_.emplace(now_ + delay, std::move(happening)); }

  void require(bool holds, const char* rule) {
    if (!holds) result_.broken_rules.push_back(fmt::format("at {:.2f}: {}", now_, rule));
  }

  void tick() {
    tell(Tick{});
    after(kTickPeriod, [this] { tick(); });
  }

  void tell(const Event& event) {
    record().apply(now_, event);
    for (const Action& action : planner_.step(now_, event)) {
      if (const auto* start = std::get_if<Start>(&action)) check_start(*start);
      record().apply(now_, as_event(action));
      std::visit(Overloaded{[this](const Start& start) { begin(start); }, [this](const Grant& grant) { resume(grant); },
                            [this](const Stop& stop) { end_early(stop); }, [](const auto& /*other*/) {}},
                 action);
      check_reservations();
    }
  }

  void check_reservations() {
    for (PoolId pool = 0; pool < scenario_.capacities.size(); ++pool) {
      Bytes reserved = 0;
      for (const AttemptId id : record().leases) reserved += in_pool(record().attempts[id].reserved, pool);
      require(reserved <= scenario_.capacities[pool], "reservations never exceed the capacity");
    }
  }

  void check_start(const Start& start) {
    const Test& test = scenario_.tests[start.test];
    const auto is_decided = [this](TestId id) { return record().tests[id].decided; };
    require(!is_decided(start.test), "a test ends once");
    require(std::ranges::all_of(test.after, is_decided), "a test starts after those that it depends on");
    int slots = std::min(test.processors, scenario_.jobs);
    for (const AttemptId id : record().leases) {
      const AttemptRecord& running = record().attempts[id];
      require(running.test != start.test, "a test does not run beside its own earlier attempt");
      for (const auto& [pool, wanted] : running.held_for) {
        // A server's clients may, since that is how the server's memory comes free.
        require(in_pool(start.reserved, pool) == 0 || !test.after.empty(),
                "nothing starts in a pool while a request is held there");
      }
      if (running.end) continue;
      const Test& other = scenario_.tests[running.test];
      slots += std::min(other.processors, scenario_.jobs);
      require(!start.alone && !running.alone && !test.run_serial && !other.run_serial, "alone means alone");
      require(test.resource_locks.empty() || test.resource_locks != other.resource_locks, "a lock has one holder");
    }
    require(slots <= scenario_.jobs, "-j is a ceiling");
  }

  // Happens only if the attempt is still alive and has not been told to stop.
  void later(AttemptId id, Seconds delay, std::function<void(Process&)> happening) {
    after(delay, [this, id, act = std::move(happening)] {
      const auto process = processes_.find(id);
      if (process != processes_.end() && !process->second.stopped) act(process->second);
    });
  }

  void begin(const Start& start) {
    const AttemptId id = start.attempt;
    processes_[id] = {.test = start.test,
                      .given = start.gpus.empty() ? 1 : start.gpus.front(),
                      .used = std::vector<Bytes>(scenario_.capacities.size())};
    later(id, 0, [this, id](Process& /*process*/) { tell(Launched{id}); });
    later(id, 0.01, [this, id](Process& process) {
      process.used[kHost] = scenario_.programs[process.test].host;
      sample(id, process);
      advance(id, process, false);
    });
  }

  void sample(AttemptId id, const Process& process) {
    tell(Sampled{id, process.used, std::any_of(process.used.begin() + 1, process.used.end(), std::identity())});
  }

  void advance(AttemptId id, Process& process, bool let_through) {
    const Program& program = scenario_.programs[process.test];
    if (process.step == program.steps.size()) {
      return finish(id,
                    {.verdict = program.has_bug ? Verdict{Status::kFailed, Cause::kTest} : Verdict{Status::kPassed}},
                    program.leaves_server);
    }
    Step step = program.steps[process.step];
    if (program.takes_given_gpu) step.pool = process.given;
    const Bytes wanted = process.used[step.pool] + step.bytes;
    const Bytes capacity = scenario_.capacities[step.pool];
    if (!let_through && wanted > in_pool(record().attempts[id].reserved, step.pool)) {
      process.waiting = true;
      return tell(Requested{id, step.pool, process.used[step.pool], wanted, wanted > capacity});
    }
    Bytes taken = step.pool == 1 ? outside_ : 0;
    for (const auto& [other, holder] : processes_) taken += holder.used[step.pool];
    if (taken + step.bytes > capacity && step.bytes > 0) {
      ++result_.refusals;
      return finish(
          id, {.verdict = {Status::kFailed, Cause::kDeviceOom}, .evidence = {Cause::kDeviceOom, "", wanted > capacity}},
          false);
    }
    process.used[step.pool] = wanted;
    ++process.step;
    sample(id, process);
    later(id, step.seconds, [this, id](Process& same) { advance(id, same, false); });
  }

  void resume(const Grant& grant) {
    require(std::exchange(processes_.at(grant.attempt).waiting, false), "only a request is granted");
    // A real probe goes on at once too. Nothing else may come between, as it would find the planner's figures stale.
    agenda_.emplace_hint(agenda_.begin(), now_, [this, grant] {
      const auto process = processes_.find(grant.attempt);
      if (process != processes_.end() && !process->second.stopped)
        advance(grant.attempt, process->second, grant.let_through);
    });
  }

  void end_early(const Stop& stop) {
    Process& process = processes_.at(stop.attempt);
    require(!std::exchange(process.stopped, true), "an attempt is stopped once");
    const bool is_setup = !scenario_.tests[process.test].fixtures_setup.empty();
    require(stop.reason != StopReason::kEvicted || !is_setup, "a fixture's setup is never evicted");
    after(kTimeToDie, [this, id = stop.attempt] {
      if (!record().attempts[id].end)
        return finish(id, {.verdict = {Status::kFailed, Cause::kInterrupted}, .stopped = true}, false);
      processes_.erase(id);
      tell(LeftoversEnded{id});
    });
  }

  void finish(AttemptId id, Ended ended, bool leaves_server) {
    ended.attempt = id;
    ended.measurement.host = processes_.at(id).used[kHost];
    if (leaves_server) {
      ended.left_running = {"server"};
    } else {
      processes_.erase(id);
    }
    tell(ended);
  }

  const Scenario& scenario_;
  plan::Planner planner_;
  Bytes outside_;
  Seconds now_ = 0;
  std::multimap<Seconds, std::function<void()>> agenda_;
  std::map<AttemptId, Process> processes_;
  Simulated result_;
};

}  // namespace

Bytes Program::peak(PoolId pool) const {
  Bytes total = 0;
  for (const Step& step : steps) total += step.pool == pool ? step.bytes : 0;
  return total;
}

Seconds Program::seconds() const {
  Seconds total = 0;
  for (const Step& step : steps) total += step.seconds;
  return total;
}

std::string kind_of_gpu(PoolId pool) {
  return pool == kHost ? "" : fmt::format("gpu {}", pool);
}

Profile exact_history(const Program& program) {
  const PoolId pool = program.steps.front().pool;
  const Bytes peak = program.peak(pool);
  return {peak > 0 ? kind_of_gpu(pool) : "", peak, 0, program.host, program.seconds()};
}

Simulated simulate(const Scenario& scenario) {
  return World(scenario).run();
}

}  // namespace testberth::simulation

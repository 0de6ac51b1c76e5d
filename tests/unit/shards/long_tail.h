// A large GPU suite as numbers, for the tests and the benchmarks of shards and workers.
#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>
#include <random>

#include "schedule/simulator.h"
#include "shards/dependency_groups.h"
#include "shards/weights.h"

namespace testberth::simulation {

constexpr Bytes kCardSize = 8 * kGiB;

struct LongTail {
  std::vector<Test> tests;
  std::vector<Program> programs;
  shards::Profiles profiles;

  // Times are log-normal, with a median of 1 s and one test in a hundred above 20 s, up to `longest`. A third of the
  // tests use no GPU, one in twenty takes most of one, and the rest take up to 2 GiB. Each test then runs up to
  // `noise` faster or slower than its history says.
  LongTail(size_t count, unsigned seed, Seconds longest, double noise = 0)
      : tests(count), programs(count), profiles(count) {
    std::mt19937 random(seed);
    // The standard's distributions differ from library to library.
    const auto uniform = [&] { return (static_cast<double>(random()) + 0.5) / 0x1p32; };
    for (TestId id = 0; id < count; ++id) {
      const double radius = std::sqrt(-2 * std::log(uniform()));
      const Seconds seconds = std::min(std::exp(1.3 * radius * std::cos(2 * std::numbers::pi * uniform())), longest);
      const double size = uniform();
      const double gibibytes = size < 0.33 ? 0 : size > 0.95 ? 4.5 + 3 * uniform() : 2 * std::pow(uniform(), 2);
      tests[id] = {.number = static_cast<int>(id + 1), .name = fmt::format("test_{}", id)};
      Program& program = programs[id];
      program = {
          .steps = {{1, static_cast<Bytes>(gibibytes * kGiB), seconds}}, .host = 200 * kMiB, .takes_given_gpu = true};
      program.history = profiles[id] = {exact_history(program)};
      if (gibibytes > 0) profiles[id].front().device_kind = "Card, " + format_size(kCardSize);
      program.steps.front().seconds *= 1 + noise * (2 * uniform() - 1);
    }
  }

  // How long the scheduler takes over some of the tests on one machine. Searching for the best order takes it a
  // second of real time, so it can be left to start the largest first, as it does in a long list anyway.
  [[nodiscard]] Seconds run(const shards::Group& part, int jobs, size_t gpus, bool searches = true) const {
    Scenario scenario{.jobs = jobs, .capacities = std::vector<Bytes>(gpus + 1, kCardSize)};
    scenario.orders_by_cost_only = !searches;
    scenario.capacities[kHost] = 256 * kGiB;
    for (const TestId id : part) {
      scenario.tests.push_back(tests[id]);
      scenario.programs.push_back(programs[id]);
      if (!searches)
        scenario.tests.back().cost = static_cast<double>(programs[id].peak(1)) + programs[id].history.front().seconds;
    }
    const Simulated simulated = simulate(scenario);
    if (!simulated.run.complete() || simulated.run.failed()) return kNever;
    return simulated.run.seconds;
  }
};

}  // namespace testberth::simulation

// Simulates shards and Slurm workers with the real splitter, dispatcher and scheduler, and times the submitter's own
// work.
#include <sys/resource.h>

#include <algorithm>
#include <ctime>
#include <numeric>
#include <queue>

#include "journal/codec.h"
#include "shards/merger.h"
#include "shards/shards.h"
#include "slurm/dispatcher.h"
#include "tests/unit/events.h"
#include "tests/unit/shards/long_tail.h"

namespace testberth::shards {
namespace {

using simulation::LongTail;

constexpr size_t kTests = 100'000;
constexpr size_t kGpusOfNode = 8;
constexpr int kJobsOfNode = 64;
constexpr Seconds kHandOver = 0.5;  // between two batches
constexpr double kNoise = 0.1;

double slowest_by_mean(const LongTail& suite, const std::vector<Group>& shards, int jobs) {
  std::vector<Seconds> times;
  times.reserve(shards.size());
  for (const Group& shard : shards) times.push_back(suite.run(shard, jobs, 1));
  return std::ranges::max(times) * static_cast<double>(times.size()) / std::accumulate(times.begin(), times.end(), 0.0);
}

void compare_splits() {
  fmt::print(
      "\n| Slowest of 8 shards over their mean: median (worst) of 5 suites | By count | `--shard` | "
      "`--shard`, times off by up to 10% |\n|---|---|---|---|\n");
  for (const int jobs : {1, 8}) {
    std::array<std::vector<double>, 3> ratios;
    for (unsigned seed = 1; seed <= 5; ++seed) {
      const LongTail suite(2000, seed, 60);
      std::vector<Group> by_count(8);
      for (TestId id = 0; id < suite.tests.size(); ++id) by_count[id % 8].push_back(id);
      const std::vector<Group> shards = split_into_shards(suite.tests, suite.profiles, 8);
      ratios[0].push_back(slowest_by_mean(suite, by_count, jobs));
      ratios[1].push_back(slowest_by_mean(suite, shards, jobs));
      ratios[2].push_back(slowest_by_mean(LongTail(2000, seed, 60, kNoise), shards, jobs));
    }
    fmt::print("| `-j{}` |", jobs);
    for (std::vector<double>& column : ratios) {
      std::ranges::sort(column);
      fmt::print(" {:.3f} ({:.3f}) |", column[2], column.back());
    }
    fmt::print("\n");
  }
}

struct Setting {
  const char* name;
  size_t nodes = 32;
  Seconds longest = 60;
  bool knows_times = true;
  Seconds delay_of_half = 0;
  double slowness_of_first = 1;
};

// No schedule beats the job slots, the GPU memory, the tests that need a GPU each, or the longest test.
Seconds bound_of(const LongTail& suite, size_t nodes) {
  std::array<Seconds, 4> bounds{};
  for (const simulation::Program& program : suite.programs) {
    const double share = static_cast<double>(program.peak(1)) / simulation::kCardSize;
    bounds[0] += program.seconds() / static_cast<double>(nodes * kJobsOfNode);
    bounds[1] += program.seconds() * share / static_cast<double>(nodes * kGpusOfNode);
    bounds[2] += share > 0.5 ? program.seconds() / static_cast<double>(nodes * kGpusOfNode) : 0;
    bounds[3] = std::max(bounds[3], program.seconds());
  }
  return std::ranges::max(bounds);
}

void run_workers(const Setting& setting) {
  const LongTail suite(kTests, 1, setting.longest, kNoise);
  slurm::Dispatcher dispatcher(suite.tests,
                               expected_seconds(suite.tests, setting.knows_times ? suite.profiles : Profiles(kTests)));
  using Turn = std::pair<Seconds, size_t>;
  std::priority_queue<Turn, std::vector<Turn>, std::greater<>> asking;
  for (size_t node = 0; node < setting.nodes; ++node) asking.emplace(node % 2 == 1 ? setting.delay_of_half : 0, node);
  Seconds end = 0;
  size_t batches = 0;
  for (; !dispatcher.empty(); ++batches) {
    const auto [now, node] = asking.top();
    asking.pop();
    const Group batch = dispatcher.take({node, kJobsOfNode, setting.nodes}, now);
    const Seconds took = suite.run(batch, kJobsOfNode, kGpusOfNode, false);
    const Seconds done = now + kHandOver + took * (node == 0 ? setting.slowness_of_first : 1);
    asking.emplace(done, node);
    end = std::max(end, done);
  }
  fmt::print("| {} | {} | {:.0f} | {:.0f} | {} |\n", setting.name, setting.nodes * kGpusOfNode, end,
             bound_of(suite, setting.nodes), batches);
}

// Each line is decoded, merged and encoded again, as the submitter does. The console and the disk are left out.
void time_submitter() {
  constexpr size_t kNodes = 32;
  size_t bytes = 0;
  Merger merger([&](const RunRecord& run, const Event& event) { bytes += journal::encode(run.seconds, event).size(); });
  merger.note(0, RunBegan{.tests = std::vector<ListedTest>(kTests)});
  merger.note(0, DeviceFound{});
  std::vector<Part> parts(kNodes);
  std::vector<journal::Decoder> decoders(kNodes);
  Seconds seconds = 0;
  const auto tell = [&](Part& part, const Event& event) {
    const std::string line = journal::encode(0, event);
    const std::clock_t before = std::clock();
    merger.add(
        part, 0,
        decoders[static_cast<size_t>(&part - parts.data())].decode(line).value().value_or(journal::Entry()).event);
    seconds += static_cast<Seconds>(std::clock() - before) / CLOCKS_PER_SEC;
  };
  for (size_t node = 0; node < kNodes; ++node) {
    parts[node].machine = parts[node].node = std::to_string(node);
    for (size_t id = 0; id <= kGpusOfNode; ++id) tell(parts[node], DeviceFound{{.id = std::to_string(id)}});
  }
  for (TestId id = 0; id < kTests; ++id) {
    Part& part = parts[id % kNodes];
    const AttemptId own = part.tests.size();
    part.tests.push_back(id);
    std::vector<Bytes> figures{kGiB};
    set_in_pool(figures, 1 + own % kGpusOfNode, kGiB);
    tell(part, Start{.attempt = own, .tests = {part.attempts.size()}, .reserved = figures});
    tell(part, Launched{own});
    for (int sample = 0; sample < 4; ++sample) tell(part, Sampled{own, figures});
    if (own < kJobsOfNode) continue;
    tell(part, end_of(own - kJobsOfNode, own - kJobsOfNode, Status::kPassed));
    tell(part, settling(own - kJobsOfNode, own - kJobsOfNode));
  }
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  fmt::print("\nMerging {} tests of 8 events from 256 GPUs: {:.1f} s of CPU, {} of memory, {} of journal.\n", kTests,
             seconds, format_size(usage.ru_maxrss * kKiB), format_size(static_cast<Bytes>(bytes)));
}

}  // namespace
}  // namespace testberth::shards

int main() {                          // NOLINT(bugprone-exception-escape)
  using namespace testberth::shards;  // NOLINT(google-build-using-namespace)
  static_cast<void>(std::setvbuf(stdout, nullptr, _IOLBF, 0));
  time_submitter();  // first, for the peak memory
  compare_splits();
  fmt::print("\n| 100,000 tests | GPUs | Seconds | Lower bound | Batches |\n|---|---|---|---|---|\n");
  for (const Setting& setting : std::vector<Setting>{{.name = "with history", .nodes = 4},
                                                     {.name = "with history"},
                                                     {.name = "dealt without knowing the times", .knows_times = false},
                                                     {.name = "half the nodes come 60 s late", .delay_of_half = 60},
                                                     {.name = "one node is 3 times as slow", .slowness_of_first = 3},
                                                     {.name = "no test is cut to 60 s", .longest = 1000}}) {
    run_workers(setting);
  }
}

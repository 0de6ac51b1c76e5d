#include "shards/weights.h"

#include <algorithm>
#include <cmath>

namespace testberth::shards {
namespace {

constexpr std::int64_t kStartingMs = 5;
constexpr std::int64_t kUnknownMs = 1000;
constexpr std::int64_t kLongestMs = 100'000'000;
constexpr std::int64_t kWhole = 1024;
constexpr double kWeightOfSuite = 1U << 26U;

// For want of knowing. A demand that could set the pace only with more jobs than this counts for less.
constexpr std::int64_t kUsualJobs = 16;
constexpr Bytes kUsualGpu = 8 * kGiB;
constexpr Bytes kUsualHost = 32 * kGiB;

std::vector<std::int64_t> expected_ms(const std::vector<Test>& tests, const Profiles& profiles) {
  const auto measured = [&](TestId id) {
    return std::clamp<std::int64_t>(std::llround(profiles[id].front().seconds * 1000), 0, kLongestMs);
  };
  std::int64_t sum = 0;
  std::int64_t known = 0;
  for (TestId id = 0; id < tests.size(); ++id) {
    if (profiles[id].empty()) continue;
    sum += measured(id);
    ++known;
  }
  const std::int64_t average = known > 0 ? sum / known : kUnknownMs;
  std::vector<std::int64_t> times(tests.size(), kStartingMs);
  for (TestId id = 0; id < tests.size(); ++id) {
    if (!tests[id].disabled) times[id] += profiles[id].empty() ? average : measured(id);
  }
  return times;
}

// A kind of device is "Name, 8 GiB". One that shares the host's memory has no size.
std::optional<Bytes> size_of_kind(std::string_view kind) {
  const size_t comma = kind.rfind(", ");
  if (comma == std::string_view::npos) return std::nullopt;
  const auto size = parse_size(kind.substr(comma + 2));
  return size && !size->is_share && size->of(0) > 0 ? std::optional(size->of(0)) : std::nullopt;
}

std::int64_t share_of(Bytes need, Bytes capacity) {
  return std::clamp<Bytes>(need, 0, capacity) * kWhole / capacity;
}

std::int64_t gpu_share_of(const Test& test, const std::vector<Profile>& profiles) {
  if (test.exclusive) return kWhole;
  for (const Profile& profile : profiles) {
    if (profile.gpu.value_or(0) == 0) continue;
    return share_of(*profile.gpu + profile.gpu_overhead.value_or(kDriverAllowance),
                    size_of_kind(profile.device_kind).value_or(kUsualHost));
  }
  return test.gpu_memory ? share_of(test.gpu_memory->of(kUsualGpu), kUsualGpu) : 0;
}

// In 1024ths of what a machine has.
Weight shares_of(const Test& test, const std::vector<Profile>& profiles) {
  const std::int64_t gpu = gpu_share_of(test, profiles);
  const Bytes declared = test.host_memory ? test.host_memory->of(kUsualHost) : 0;
  const bool is_alone = test.run_serial || (!profiles.empty() && profiles.front().traits.needs_quiet);
  return {kWhole / kUsualJobs,
          (std::clamp<std::int64_t>(test.processors, 1, kUsualJobs) - 1) * kWhole / kUsualJobs,
          gpu * std::clamp(test.gpus, 1, 8),
          gpu > kWhole / 2 ? kWhole : 0,
          share_of(profiles.empty() ? declared : profiles.front().host, kUsualHost),
          is_alone || !test.resource_locks.empty() ? kWhole : 0};
}

}  // namespace

std::vector<Seconds> expected_seconds(const std::vector<Test>& tests, const Profiles& profiles) {
  std::vector<Seconds> seconds;
  for (const std::int64_t ms : expected_ms(tests, profiles)) seconds.push_back(static_cast<Seconds>(ms) / 1000);
  return seconds;
}

std::vector<Weight> weights_of(const std::vector<Test>& tests, const Profiles& profiles) {
  const std::vector<std::int64_t> times = expected_ms(tests, profiles);
  std::vector<Weight> weights(tests.size());
  Weight totals{};
  for (TestId id = 0; id < tests.size(); ++id) {
    weights[id] = shares_of(tests[id], profiles[id]);
    for (size_t kind = 0; kind < totals.size(); ++kind) totals[kind] += weights[id][kind] *= times[id];
  }
  for (Weight& weight : weights) {
    for (size_t kind = 0; kind < totals.size(); ++kind) {
      // One division and an exact scaling, which round alike everywhere.
      const double part = static_cast<double>(weight[kind]) / static_cast<double>(std::max(totals[kind], totals[0]));
      weight[kind] = static_cast<std::int64_t>(part * kWeightOfSuite);
    }
    weight[0] = std::max<std::int64_t>(weight[0], 1);
  }
  return weights;
}

}  // namespace testberth::shards

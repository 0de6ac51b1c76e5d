// A model of all that a driver's list can be, and the one thing that must hold of it: a known figure is right.
#include <gtest/gtest.h>

#include <array>
#include <random>

#include "devices/attribution.h"

namespace testberth::devices {
namespace {

enum class ListView { kOwn, kContainer, kHostIds, kSandbox, kZeros, kEmpty };

// Times count readings. Its process leaves the list as it ends, or one reading before.
struct Tenant {
  int starts = 0;
  int comes = 0;
  int goes = 0;
  int ends = 0;
  Bytes listed = 0;   // 0: it uses no GPU
  Bytes managed = 0;  // from the reading after it came
  bool is_outsider = false;
  bool is_listed_late = false;  // its context is in the total a reading before

  [[nodiscard]] Bytes unlisted_at(int time) const {
    if (time == comes - 1 && is_listed_late && time >= starts) return listed;
    return time > comes && time < goes ? managed : 0;
  }
};

class DriverModel {
 public:
  DriverModel(ListView view, unsigned seed) : view_(view), random_(seed) {
    for (int time = 2; tenants_.size() < 12; time += up_to(3) * up_to(8)) add_test(time);
    // The total alone cannot tell an outsider that comes and goes from a test, so there none does.
    const bool lists_sizes = view == ListView::kOwn || view == ListView::kContainer || view == ListView::kHostIds;
    for (int tries = 0; lists_sizes && tries < 6; ++tries) add_outsider();
    tenants_.push_back({.comes = -1, .goes = kEnd, .listed = 700 * kMiB, .is_outsider = true});
  }

  // The figure of each test, where it is known.
  std::map<AttemptId, Bytes> watch() {
    Attribution attribution({.is_in_container = view_ != ListView::kOwn});
    Occupants occupants;
    std::map<AttemptId, Bytes> known;
    for (int time = 0; time < kEnd; ++time) {
      for (AttemptId id = 0; id < tenants_.size() && !tenants_[id].is_outsider; ++id) {
        if (time == tenants_[id].starts) occupants[id] = {.may_be_here = true, .is_new = true};
        if (time == tenants_[id].ends) occupants[id].has_ended = true;
      }
      for (const auto& [id, charge] :
           attribution.take(reading_at(time), occupants, 0, [this](auto pid) { return owner_of(pid); })) {
        if (!charge.is_final || charge.lingers) continue;
        if (!charge.is_unclear) known[id] = charge.peak;
        occupants.erase(id);
      }
    }
    return known;
  }

  [[nodiscard]] Bytes truth_of(AttemptId id) const { return tenants_[id].listed + tenants_[id].managed; }

 private:
  static constexpr int kEnd = 400;
  static constexpr std::int64_t kFirstPid = 100;

  int up_to(unsigned most) { return static_cast<int>(random_() % (most + 1)); }
  Bytes some_size() { return (100 + 50 * up_to(40)) * kMiB; }

  // Two changes that the list does not show can cancel out within a reading, and no watcher could know.
  [[nodiscard]] bool is_quiet(int time) const {
    return std::ranges::none_of(tenants_, [time](const Tenant& one) {
      return std::abs(one.comes - time) <= 3 || std::abs(one.goes - time) <= 3;
    });
  }

  void add_test(int time) {
    Tenant test{.starts = time, .comes = time + up_to(3)};
    test.goes = test.comes + 5 + up_to(20);
    test.ends = test.goes + up_to(1);
    test.listed = up_to(3) == 0 && !tenants_.empty() ? 0 : some_size();
    test.is_listed_late = up_to(1) == 0 && view_ != ListView::kHostIds;
    const bool is_clear = is_quiet(test.comes) && is_quiet(test.goes);
    if (test.listed > 0 && is_clear && up_to(2) == 0) test.managed = some_size();
    const bool would_mask = std::ranges::any_of(tenants_, [&](const Tenant& one) {
      const auto is_near = [&](int moment) {
        return std::abs(moment - test.comes) <= 3 || std::abs(moment - test.goes) <= 3;
      };
      return one.managed > 0 && (is_near(one.comes) || is_near(one.goes));
    });
    if (!would_mask) tenants_.push_back(test);
  }

  // After the first test's process has shown whose ids the list has.
  void add_outsider() {
    const int comes = tenants_.front().comes + 1 + up_to(120);
    const int goes = comes + 4 + up_to(30);
    if (is_quiet(comes) && is_quiet(goes))
      tenants_.push_back({.comes = comes, .goes = goes, .listed = some_size(), .is_outsider = true});
  }

  [[nodiscard]] Reading reading_at(int time) const {
    Reading reading{.used = 300 * kMiB};
    Bytes in_sandbox = 0;
    for (size_t i = 0; i < tenants_.size(); ++i) {
      const Tenant& one = tenants_[i];
      const Bytes listed = time >= one.comes && time < one.goes ? one.listed : 0;
      *reading.used += listed + one.unlisted_at(time);
      const bool is_left_out = one.is_outsider && (view_ == ListView::kContainer || view_ == ListView::kSandbox);
      if (listed == 0 || is_left_out || view_ == ListView::kEmpty) continue;
      in_sandbox += listed;
      reading.processes.push_back({kFirstPid + static_cast<std::int64_t>(i), view_ == ListView::kZeros ? 0 : listed});
    }
    if (view_ == ListView::kSandbox && in_sandbox > 0) reading.processes = {{1, in_sandbox}};
    return reading;
  }

  [[nodiscard]] Owner owner_of(std::int64_t pid) const {
    if (pid == 1) return {.exists = true, .is_ancestor = true};
    const auto id = static_cast<AttemptId>(pid - kFirstPid);
    if (view_ == ListView::kHostIds) return {};
    return tenants_[id].is_outsider ? Owner{true} : Owner{true, id};
  }

  ListView view_;
  std::minstd_rand random_;
  std::vector<Tenant> tenants_;  // the tests first
};

class DriverList : public testing::TestWithParam<std::pair<ListView, int>> {};

TEST_P(DriverList, AKnownFigureIsNeverWrong) {
  constexpr unsigned kSeeds = 150;
  const auto [view, least_percent_known] = GetParam();
  size_t known = 0;
  for (unsigned seed = 1; seed <= kSeeds; ++seed) {
    DriverModel model(view, seed);
    for (const auto& [id, figure] : model.watch()) {
      ASSERT_EQ(figure / kMiB, model.truth_of(id) / kMiB) << "test " << id << " of seed " << seed;
      ++known;
    }
  }
  EXPECT_GE(100 * known / (12 * size_t{kSeeds}), least_percent_known);
}

std::string name_of(const testing::TestParamInfo<DriverList::ParamType>& one) {
  return std::array{"Own", "Container", "HostIds", "Sandbox", "Zeros", "Empty"}.at(one.index);
}

INSTANTIATE_TEST_SUITE_P(Views, DriverList,
                         testing::Values(std::pair{ListView::kOwn, 80}, std::pair{ListView::kContainer, 70},
                                         std::pair{ListView::kHostIds, 30}, std::pair{ListView::kSandbox, 3},
                                         std::pair{ListView::kZeros, 3}, std::pair{ListView::kEmpty, 3}),
                         name_of);

}  // namespace
}  // namespace testberth::devices

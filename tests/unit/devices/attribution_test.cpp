// Whose memory is whose, from what a driver tells. Sizes are in MiB.
#include "devices/attribution.h"

#include <gtest/gtest.h>

#include <random>

namespace testberth::devices {
namespace {

constexpr Bytes kDriversOwn = 300;

// One device, with tests coming and going. A process id is the host's unless `owners` has it.
class Watch : public testing::Test {
 protected:
  void start(AttemptId id, Bytes expected = 0) {
    occupants[id] = {.may_be_here = true, .expected = expected * kMiB, .is_new = expected == 0};
  }
  void end(AttemptId id) { occupants.at(id).has_ended = true; }

  // `unlisted` is in the total only.
  void read(const std::map<std::int64_t, Bytes>& listed, Bytes unlisted = 0) {
    Reading reading{.used = (kDriversOwn + unlisted) * kMiB};
    for (const auto& [pid, size] : listed) {
      reading.processes.push_back({pid, size * kMiB});
      *reading.used += size * kMiB;
    }
    take(reading);
  }

  void take(const Reading& reading) {
    const auto find_owner = [this](std::int64_t pid) { return owners.contains(pid) ? owners.at(pid) : Owner(); };
    for (const auto& [id, charge] : attribution.take(reading, occupants, peers * kMiB, find_owner)) {
      charges[id] = charge;
      if (charge.is_final && !charge.lingers) occupants.erase(id);
    }
  }

  [[nodiscard]] std::optional<Bytes> peak(AttemptId id) const {
    return charges.at(id).is_unclear ? std::nullopt : std::optional(charges.at(id).peak / kMiB);
  }

  void SetUp() override { read({}); }

  Attribution attribution{{}};
  Occupants occupants;
  std::map<std::int64_t, Owner> owners;
  std::map<AttemptId, Charge> charges;
  Bytes peers = 0;
};

TEST_F(Watch, OwnIdsAreAddedUpAndAnOutsiderIsLeftOut) {
  owners = {{10, {true, 1}}, {11, {true, 1}}, {20, {true, 2}}, {99, {true}}};
  start(1);
  start(2);
  read({{10, 500}, {11, 200}, {20, 400}, {99, 900}});
  read({{10, 600}, {20, 100}, {99, 2000}});
  EXPECT_EQ(peak(1), 700);
  EXPECT_EQ(peak(2), 400);
  EXPECT_EQ(charges[2].unprobed, 100 * kMiB);
  EXPECT_FALSE(attribution.is_blind());
}

TEST_F(Watch, HostIdsAreMatchedByWhenTheyCome) {
  read({{5, 900}});
  start(1);
  read({{5, 900}, {10, 500}});
  start(2);
  read({{5, 950}, {10, 700}, {20, 400}});
  EXPECT_EQ(peak(1), 700);
  EXPECT_EQ(peak(2), 400);
}

TEST_F(Watch, HostIdsThatCameTogetherAreMatchedByWhenTheyGo) {
  start(1, 1000);
  start(2, 1000);
  read({{10, 500}, {20, 400}});
  read({{10, 500}});
  end(2);
  read({{10, 500}});
  end(1);
  read({});
  EXPECT_EQ(peak(1), 500);
  EXPECT_EQ(peak(2), 400);
}

TEST_F(Watch, ProcessesThatGoTogetherAreNobodys) {
  start(1, 1000);
  start(2, 1000);
  read({{10, 500}, {20, 400}});
  end(1);
  read({});
  end(2);
  read({});
  EXPECT_EQ(peak(1), std::nullopt);
  EXPECT_EQ(peak(2), std::nullopt);
  EXPECT_FALSE(charges[1].needs_solo_measurement);
}

// Each test has one process, which comes some readings after its start and goes up to one before its end.
TEST_F(Watch, HostIdsGiveTheTrueFigureOrNone) {
  struct Life {
    int start, comes, goes, ends;
  };
  std::minstd_rand random;  // NOLINT(cert-msc*): repeatable
  const auto up_to = [&](unsigned most) { return static_cast<int>(random() % (most + 1)); };
  std::vector<Life> lives;
  for (int time = 0; lives.size() < 2000; time += up_to(3) * up_to(3)) {
    const int comes = time + up_to(3);
    const int goes = comes + 1 + up_to(20);
    lives.push_back({time, comes, goes, goes + up_to(1)});
  }
  const auto size_of = [](AttemptId id) { return 100 + static_cast<Bytes>(id % 97) * 10; };
  for (int time = 0; time < lives.back().start + 30; ++time) {
    std::map<std::int64_t, Bytes> listed;
    for (AttemptId id = 0; id < lives.size() && lives[id].start <= time; ++id) {
      if (time == lives[id].start) start(id, size_of(id) + 20);
      if (time >= lives[id].comes && time < lives[id].goes) listed[static_cast<std::int64_t>(id) + 1] = size_of(id);
      if (time == lives[id].ends) end(id);
    }
    read(listed);
  }
  size_t known = 0;
  for (AttemptId id = 0; id < lives.size(); ++id) {
    ASSERT_EQ(peak(id).value_or(size_of(id)), size_of(id)) << id;
    known += peak(id) ? 1 : 0;
  }
  EXPECT_GT(known, lives.size() / 4);
  EXPECT_TRUE(occupants.empty());
}

TEST_F(Watch, AProcessThatOutlivesItsTestMayBeAnOutsiders) {
  start(1);
  read({{10, 500}});
  end(1);
  read({{10, 500}});
  EXPECT_TRUE(charges[1].lingers);
  EXPECT_EQ(peak(1), std::nullopt);
  read({});
  EXPECT_EQ(peak(1), 500);
}

TEST_F(Watch, WithNoListALoneTestHasWhatTheTotalGained) {
  start(1);
  read({}, 500);
  read({}, 200);
  EXPECT_EQ(peak(1), 500);
  EXPECT_TRUE(charges[1].by_total);
  EXPECT_TRUE(attribution.is_blind());
}

TEST_F(Watch, WithNoListNeighboursHaveNoFigureAndAnExcessGoesToWhoeverGivesItBack) {
  start(1, 500);
  start(2, 500);
  start(3);
  read({}, 1500);
  end(3);
  read({}, 1500);
  end(2);
  read({}, 400);
  EXPECT_EQ(peak(2), std::nullopt);
  EXPECT_EQ(charges[2].estimate, 1100 * kMiB);
  EXPECT_EQ(charges[3].estimate, 0);
}

TEST_F(Watch, APeerInAnotherContainerIsNotChargedToAListedTest) {
  owners = {{10, {true, 1}}};
  peers = 20000;
  start(1);
  for (const Bytes theirs : {0, 20000, 20000, 20000, 0, 0}) read({{10, 2000}}, theirs);
  end(1);
  read({});
  EXPECT_EQ(peak(1), 2000);
  EXPECT_FALSE(attribution.is_blind() || charges[1].lingers);
}

TEST_F(Watch, ManagedMemoryBesideANeighbourCallsForTheCardAlone) {
  owners = {{10, {true, 1}}, {20, {true, 2}}};
  start(1);
  start(2);
  for (const Bytes managed : {0, 20000, 20000}) read({{10, 500}, {20, 400}}, managed);
  end(1);
  read({{20, 400}});
  EXPECT_TRUE(charges[1].is_unclear && charges[1].needs_solo_measurement);
}

TEST_F(Watch, AnotherRunsMemoryIsNoTestsFigure) {
  peers = 600;
  start(1, 300);
  read({}, 850);
  EXPECT_EQ(peak(1), std::nullopt);
}

TEST_F(Watch, MemoryThatOutlastsItsProcessIsNotTheNeighbours) {
  owners = {{10, {true, 1}}, {20, {true, 2}}};
  start(1);
  start(2);
  read({{10, 500}, {20, 400}});
  end(1);
  read({{20, 400}}, 500);
  EXPECT_TRUE(charges[1].lingers);
  EXPECT_EQ(charges[1].unprobed, 500 * kMiB);
  read({{20, 400}});
  EXPECT_FALSE(charges[1].lingers);
  EXPECT_EQ(peak(1), 500);
  EXPECT_EQ(peak(2), 400);
}

TEST_F(Watch, NothingLingersWhenAProbedTestWasListedUnmatched) {
  start(1, 600);
  read({{10, 500}});
  start(2, 500);
  start(3, 500);
  occupants[2].probed = {400 * kMiB, 400 * kMiB};
  occupants[2].is_probed = true;
  read({{10, 500}, {20, 400}});
  end(1);
  occupants[2].probed = {};
  read({});
  EXPECT_FALSE(charges[1].lingers);
}

TEST_F(Watch, AReadingThatFailedLeavesNoFigure) {
  owners = {{10, {true, 1}}};
  start(1);
  read({{10, 500}});
  take({.problem = "unknown error"});
  read({{10, 500}});
  EXPECT_EQ(peak(1), std::nullopt);
}

TEST_F(Watch, WithNoTotalAnEmptyListCountsOnceItHasHeldOneOfOurs) {
  owners = {{20, {true, 2}}};
  start(1);
  take({});
  EXPECT_EQ(peak(1), std::nullopt);
  start(2);
  take({.processes = {{20, 400 * kMiB}}});
  EXPECT_EQ(peak(1), 0);
  EXPECT_EQ(peak(2), 400);
}

}  // namespace
}  // namespace testberth::devices

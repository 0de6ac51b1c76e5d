#include <gmock/gmock.h>

#include <numeric>

#include "events.h"
#include "folder.h"
#include "slurm/allocation.h"
#include "slurm/commands.h"
#include "slurm/dispatcher.h"
#include "slurm/remote.h"

namespace testberth::slurm {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

TEST(Jobs, AnExitCodeIsReadInBothOfSlurmsForms) {
  EXPECT_EQ(job_in("1|FAILED|768|n1|None|").second.exit_code, 3);
  EXPECT_EQ(job_in("1|FAILED|3:0|n1|None|").second.exit_code, 3);
}

// ---- Allocation ----

Allocation allocation_of(Environment environment, const std::string& squeue, const std::string& sinfo = "(null)\n") {
  environment["SLURM_JOB_ID"] = "7";
  environment["SLURMD_NODENAME"] = "n1";
  const auto ask = [&](const std::vector<std::string>& command) -> Result<std::string> {
    const std::string& answer = command.front() == "squeue" ? squeue : sinfo;
    return answer.empty() ? fail("no controller") : Result<std::string>(answer);
  };
  return read_allocation(environment, ask, 1000).value_or(Allocation());
}

TEST(Allocation, TimeAndMemoryComeFromSlurmOrFromItsVariables) {
  const Allocation asked = allocation_of({{"SLURM_JOB_NUM_NODES", "2"}}, "70|5|\n7|1600|cpu=2,mem=3G,node=2|\n");
  EXPECT_EQ(asked.seconds, 600);
  EXPECT_EQ(asked.memory, 1536 * kMiB);
  const Allocation told =
      allocation_of({{"SLURM_JOB_END_TIME", "1060"}, {"SLURM_MEM_PER_CPU", "100"}, {"SLURM_CPUS_ON_NODE", "4"}}, "");
  EXPECT_EQ(told.seconds, 60);
  EXPECT_EQ(told.memory, 400 * kMiB);
  EXPECT_THAT(told.problems, IsEmpty());
  EXPECT_EQ(allocation_of({}, "7|NONE|cpu=1|\n").seconds, std::nullopt);
  EXPECT_THAT(allocation_of({}, "").problems, ElementsAre(HasSubstr("no controller")));
}

TEST(Allocation, ATaskOfAStepHasOnlyItsOwnCpus) {
  Environment environment{{"SLURM_CPUS_ON_NODE", "8"}, {"SLURM_CPUS_PER_TASK", "2"}};
  EXPECT_EQ(allocation_of(environment, "").cpus, 8);
  environment["SLURM_STEP_ID"] = "0";
  EXPECT_EQ(allocation_of(environment, "").cpus, 2);
}

TEST(Allocation, ShardsAreAPartOfOneGpu) {
  const std::string node = "gpu:a100:2(S:0,1),shard:a100:16(S:0,1)\n";
  EXPECT_EQ(allocation_of({{"SLURM_SHARDS_ON_NODE", "2"}}, "7|NONE|\n", node).gpu_share, 0.25);
  EXPECT_THAT(allocation_of({{"SLURM_SHARDS_ON_NODE", "2"}}, "7|NONE|\n", "").problems,
              ElementsAre(HasSubstr("--gpu-limit")));
  EXPECT_TRUE(allocation_of({}, "", node).is_denied_gpus);
  EXPECT_FALSE(allocation_of({{"SLURM_JOB_GPUS", "0"}}, "", node).is_denied_gpus);
  EXPECT_FALSE(allocation_of({}, "").is_denied_gpus);
}

// ---- Dispatcher ----

struct Node {
  Seconds free_at = 0;
  Seconds per_test = 1;
};

// When the last of 600 equal tests ends, on nodes that run one at a time.
Seconds time_on(std::vector<Node> nodes) {
  const std::vector<Test> tests(600);
  Dispatcher dispatcher(tests, std::vector<Seconds>(tests.size(), 1));
  Seconds end = 0;
  shards::Group handed;
  while (!dispatcher.empty()) {
    const auto node = std::ranges::min_element(nodes, {}, &Node::free_at);
    const shards::Group batch =
        dispatcher.take({static_cast<size_t>(node - nodes.begin()), 1, nodes.size()}, node->free_at);
    handed.insert(handed.end(), batch.begin(), batch.end());
    end = std::max(end, node->free_at += 0.2 + node->per_test * static_cast<double>(batch.size()));
  }
  EXPECT_EQ(std::set(handed.begin(), handed.end()).size(), tests.size());
  EXPECT_EQ(handed.size(), tests.size());
  return end;
}

TEST(Dispatcher, NeitherALateNorASlowNodeHoldsUpTheRun) {
  EXPECT_LT(time_on({{}, {}}), 1.03 * 600 / 2);
  EXPECT_LT(time_on({{}, {.free_at = 200}}), 1.03 * (600 + 200) / 2);
  EXPECT_LT(time_on({{}, {.free_at = kNever}}), 1.03 * 600);
  EXPECT_LT(time_on({{}, {}, {.per_test = 10}}), 1.05 * 600 / 2.1);
}

std::vector<Test> fixture_with_two_users() {
  std::vector<Test> tests{{.fixtures_setup = {"f"}},
                          {.fixtures_required = {"f"}},
                          {.fixtures_required = {"f"}},
                          {.fixtures_cleanup = {"f"}}};
  EXPECT_TRUE(suite::resolve_dependencies(tests));
  return tests;
}

TEST(Dispatcher, AnUnfinishedTestComesBackWithItsFixture) {
  const auto tests = fixture_with_two_users();
  Dispatcher dispatcher(tests, {1, 1, 1, 1});
  const shards::Group batch = dispatcher.take({0, 1, 4}, 0);
  EXPECT_THAT(batch, ElementsAre(0, 1, 2, 3));
  EXPECT_EQ(dispatcher.take_back(batch, [](TestId id) { return id < 2; }), 2);
  EXPECT_THAT(dispatcher.take({1, 1, 4}, 1), ElementsAre(0, 2, 3));
}

TEST(Dispatcher, ASetupThatIsGivenUpTakesItsUsersWithIt) {
  const auto tests = fixture_with_two_users();
  Dispatcher dispatcher(tests, {1, 1, 1, 1});
  for (int loss = 1; loss <= Dispatcher::kMostLosses; ++loss) {
    const shards::Group batch = dispatcher.take({}, 0);
    EXPECT_EQ(dispatcher.blame(0), loss == Dispatcher::kMostLosses);
    dispatcher.take_back(batch, [](TestId /*test*/) { return false; });
  }
  EXPECT_THAT(dispatcher.take({}, 0), ElementsAre(3));
}

// ---- Merger and Remote ----

struct Joint {
  shards::Merger merger{[](const RunRecord& /*run*/, const Event& /*event*/) {}};

  Joint() {
    merger.note(0, RunBegan{.tests = std::vector<ListedTest>(3)});
    merger.note(0, DeviceFound{});
  }
  void add(shards::Part& part, const std::vector<Event>& events) {
    for (const Event& event : events) merger.add(part, 1, event);
  }
};

TEST(Merger, IdsBecomeTheJointRuns) {
  Joint joint;
  shards::Part first{"a", "a", {2}};
  shards::Part second{"b", "b", {0, 1}};
  const DeviceFound card{{.id = "pci-1"}};
  joint.add(first, {DeviceFound{}, card, Start{.tests = {0}, .reserved = {1, 10}, .gpus = {1}}, Launched{}});
  joint.add(second, {DeviceFound{}, DeviceFound{{.id = "pci-0", .is_granted = false}}, card,
                     Start{.tests = {1}, .reserved = {2, 0, 20}, .gpus = {2}}, Launched{}, Grant{0, 2, 30},
                     end_of(0, 1, Status::kPassed, {.measurement = {.devices = {{2, 25}}}}), settling(0, 1)});
  const RunRecord& run = joint.merger.run();
  ASSERT_EQ(run.devices.size(), 3);
  EXPECT_THAT(run.attempts[0].tests, ElementsAre(2));
  EXPECT_THAT(run.attempts[0].reserved, ElementsAre(1, 10));
  EXPECT_THAT(run.attempts[1].reserved, ElementsAre(2, 0, 30));
  EXPECT_THAT(run.attempts[1].neighbours, IsEmpty());
  EXPECT_EQ(run.measurement_of(run.tests[1]).devices.at(0).device, 2);
  EXPECT_EQ(run.tests[1].verdict().status, Status::kPassed);
  EXPECT_THROW(joint.add(first, {Start{.tests = {1}}}), std::out_of_range);
}

TEST(Merger, ASetupThatFailedInAnyPartHasFailed) {
  for (const bool fails_first : {true, false}) {
    Joint joint;
    shards::Part first{"a", "a", {0}};
    shards::Part second{"b", "b", {0}};
    joint.add(first, {Start{0, {0}}});
    joint.add(second, {Start{0, {0}}});
    joint.add(first, {end_of(0, 0, fails_first ? Status::kFailed : Status::kPassed), settling(0, 0)});
    joint.add(second, {end_of(0, 0, fails_first ? Status::kPassed : Status::kFailed), settling(0, 0)});
    const RunRecord& run = joint.merger.run();
    EXPECT_EQ(run.decided, 1);
    EXPECT_EQ(run.tests[0].verdict().status, Status::kFailed);
  }
}

TEST(Merger, AFailureWhoseTrialWasLostIsNotUndoneByTheNextJob) {
  Joint joint;
  shards::Part lost{"a", "a", {0}};
  shards::Part next{"b", "b", {0}};
  joint.add(lost, {Start{0, {0}}, end_of(0, 0, Status::kFailed), settling(0, 0, Fate::kTried), Start{1, {0}}});
  joint.merger.abandon(lost, 1);
  joint.add(next, {Start{0, {0}}, end_of(0, 0, Status::kPassed), settling(0, 0)});
  EXPECT_EQ(joint.merger.run().tests[0].verdict().status, Status::kFailed);
}

TEST(Merger, EveryCaseOfABatchIsLostWithItsJob) {
  Joint joint;
  shards::Part lost{"a", "a", {1, 2}};
  joint.add(lost, {Start{0, {0, 1}}});
  joint.merger.abandon(lost, 1);
  const RunRecord& run = joint.merger.run();
  EXPECT_EQ(run.tests[1].outcomes.at(0).fate, Fate::kLost);
  EXPECT_EQ(run.tests[2].outcomes.at(0).fate, Fate::kLost);
  EXPECT_EQ(run.decided, 0);
}

class RemoteWorker : public testing::Test {
 protected:
  void SetUp() override { ASSERT_TRUE(remote.hand({0}, {}, 0)); }

  size_t look(Position sound, const std::string& text) {
    folder.write("1/journal.jsonl", text);
    now += 1;
    EXPECT_TRUE(Mailbox{folder.path()}.write_pulse({.beat = static_cast<std::int64_t>(now), .sound = sound}));
    return remote.look(now, on_entry).size();
  }

  Folder folder;
  Remote remote{1, {folder.path()}, "7"};
  Joint joint;
  Seconds now = 0;
  Remote::OnEntry on_entry = [this](Batch& batch, const journal::Entry& entry) {
    joint.add(batch.part, {entry.event});
  };
  std::string begun = journal::encode_header() + "\n" + journal::encode(0, Start{0, {0}}) + "\n";
  std::string passed =
      begun + journal::encode(1, end_of(0, 0, Status::kPassed)) + "\n" + journal::encode(1, settling(0, 0)) + "\n";
};

TEST_F(RemoteWorker, AVerdictThatItNeverVouchedForDoesNotCount) {
  EXPECT_EQ(look({1, std::ssize(passed) - 1}, passed), 0);
  remote.give_up(on_entry);
  EXPECT_EQ(joint.merger.run().decided, 0);
  EXPECT_EQ(joint.merger.run().tests[0].outcomes.at(0).fate, Fate::kLost);
}

TEST_F(RemoteWorker, AJournalThatLagsBehindThePulseIsWaitedFor) {
  const std::string whole = passed + journal::encode(1, RunEnded{}) + "\n";
  std::string with_hole = whole;
  with_hole.replace(begun.size() + 5, 20, 20, '\0');
  EXPECT_EQ(look({2, 0}, ""), 0);
  EXPECT_EQ(look({2, 0}, with_hole), 0);
  EXPECT_FALSE(remote.has_broken_journal());
  EXPECT_EQ(look({2, 0}, whole), 1);
  EXPECT_EQ(joint.merger.run().decided, 1);
}

TEST_F(RemoteWorker, AJournalThatNeverEndsIsGivenUp) {
  for (int second = 0; second < 12; ++second) EXPECT_EQ(look({2, 0}, begun), 0);
  EXPECT_TRUE(remote.has_broken_journal());
}

}  // namespace
}  // namespace testberth::slurm

// The loop on a fake system, where minutes pass in no time.
#include "run/runner.h"

#include <gmock/gmock.h>

#include "fake_system.h"
#include "folder.h"
#include "ledger/entry.h"

namespace testberth::run {

namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// A gigabyte of host memory that nobody else uses, and no GPU.
class BareMachine final : public Machine {
 public:
  explicit BareMachine(Links links) : links_(std::move(links)) {}

  void announce_host() override { links_.emit(DeviceFound{list_.all().front(), kGiB}); }
  std::set<Gauge> discover() override { return {}; }
  attempt::CudaFront* cuda_front() override { return nullptr; }
  DeviceId device_for(const probe::DeviceFacts& /*facts*/) override { return kHost; }
  [[nodiscard]] const devices::DeviceList& devices() const override { return list_; }
  [[nodiscard]] bool watches(DeviceId /*device*/) const override { return false; }
  void look(const std::function<void()>& sample_attempts) override { sample_attempts(); }
  void look_at_gpus() override {}
  std::int64_t oom_kills(bool /*fresh*/) override { return 0; }
  std::vector<PoolSeen> changes(const std::vector<Peer>& /*peers*/) override { return {}; }
  [[nodiscard]] std::function<bool()> check_of(DeviceId /*device*/) const override { return nullptr; }

 private:
  Links links_;
  devices::DeviceList list_{{.id = "host", .bytes = kGiB}};
};

class TheLoop : public testing::Test, public report::Console {
 protected:
  testberth::Test& add(const std::string& name, fake::Program program) {
    system.programs[name] = std::move(program);
    return tests.emplace_back(fake::test_of(name));
  }

  RunRecord run() {
    const auto make_machine = [](Machine::Links links) { return std::make_unique<BareMachine>(std::move(links)); };
    return run_tests_in({system, {}, make_machine}, request, *this);
  }

  void show(const RunRecord& /*run*/, const Event& /*event*/) override {}
  void show_output(const RunRecord& /*run*/, AttemptId /*attempt*/, std::string_view /*output*/) override {}
  void warn(const std::string& message) override { warnings.push_back(message); }
  void summarize(const RunRecord& /*run*/, const std::vector<Finding>& /*findings*/) override {}

  fake::System system;
  Folder folder;
  suite::Workspace workspace{.records_folder = folder.path()};
  std::vector<testberth::Test> tests;
  history::History history{"", "", "", nullptr};
  Request request{.workspace = workspace,
                  .tests = tests,
                  .limits = {.jobs = 2},
                  .history = history,
                  .membership = {.ledger_folder = "ledger"}};
  std::vector<std::string> warnings;
};

TEST_F(TheLoop, StartsTheNextTestAsSoonAsOneEndsAndTellsOfEachVerdict) {
  add("a", fake::exits_after(1));
  add("b", fake::exits_after(3, 1));
  add("c", fake::exits_after(1));
  std::vector<std::string> decided;
  request.on_decided = [&](const TestRecord& test) {
    decided.push_back(fmt::format("{} {}", test.listed.name, name_of(test.verdict().status)));
  };
  EXPECT_TRUE(run().complete());
  EXPECT_THAT(system.log, ElementsAre("0.0 a start", "0.0 b start", "1.0 c start"));
  EXPECT_THAT(decided, ElementsAre("a passed", "c passed", "b failed"));
}

TEST_F(TheLoop, StopsTheTestsAtOneSignalAndKillsThemAtTheNext) {
  add("a", {.begin = fake::hangs().begin, .ignores_stop = true});
  system.loop().at(5, [&] { system.loop().raise(kInterruptSignal); });
  system.loop().at(6, [&] { system.loop().raise(kInterruptSignal); });
  EXPECT_EQ(run().interrupt_signal, kInterruptSignal);
  EXPECT_THAT(system.log, ElementsAre("0.0 a start", "5.0 a stop", "6.0 a kill"));
}

TEST_F(TheLoop, LeavesASignalToAWrappedCommand) {
  add("a", fake::hangs());
  request.role = Role::kCommand;
  system.loop().at(5, [&] { system.loop().raise(kTerminateSignal); });
  const RunRecord record = run();
  EXPECT_FALSE(record.interrupted);
  EXPECT_EQ(record.tests[0].verdict().signal, kTerminateSignal);
}

TEST_F(TheLoop, EndsItsTestsInTimeForTheDeadline) {
  add("a", {.begin = fake::hangs().begin, .ignores_stop = true}).grace_period = 500;
  request.timeline.deadline = {600, 600};
  EXPECT_LT(run().seconds, 600);
  EXPECT_THAT(system.log, ElementsAre("0.0 a start", "570.0 a stacks", "570.0 a stop", "590.0 a kill"));
  EXPECT_THAT(warnings, testing::Contains(HasSubstr("The deadline is near")));
}

TEST_F(TheLoop, WaitsForTheMemoryThatAnotherRunHasReserved) {
  add("a", fake::exits_after(1)).host_memory = SizeSpec{0.5};
  const std::string entry = ledger::body_of(
      {{.label = "another", .leases = {{.id = "2:0", .name = "big", .shares = {{800 * kMiB}}}}}, {"host"}});
  system.store.others[2] = [&] { return ledger::sealed({system.loop().now(), entry}); };
  system.loop().at(20, [&] { system.store.others.clear(); });
  EXPECT_FALSE(run().failed());
  EXPECT_THAT(system.log, ElementsAre("20.0 a start"));
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("a is waiting for big (another)")));
}

TEST_F(TheLoop, ReservesOnlyWithTheReserveLockAndThenPublishesTheLease) {
  add("a", fake::exits_after(1));
  system.store.locked_until = 0.5;
  std::string published;
  system.loop().at(1, [&] { published = system.store.ours; });
  run();
  EXPECT_THAT(system.log, ElementsAre("0.5 a start"));
  EXPECT_EQ(ledger::entry_in(ledger::unseal(published).value().body).value().run.leases.at(0).name, "a");
}

}  // namespace

}  // namespace testberth::run

#include "budgets/budgets.h"

#include <gmock/gmock.h>

#include "events.h"
#include "folder.h"
#include "suite/path_pattern.h"

namespace testberth::budgets {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Key;

Budget limited(Measure measure, double limit) {
  return {.place = "testberth.toml:1", .limits = {{measure, {limit, false}}}};
}

Budget growing(Measure measure, double growth) {
  return {.place = "testberth.toml:1", .growth = {{measure, growth}}};
}

class Budgets : public testing::Test {
 protected:
  // As one run after another does.
  std::vector<Finding> check(const Budget& budget, const std::vector<Figure>& figures) {
    verdict = judge_budgets({{budget, figures}}, known);
    for (const auto& [key, figure] : verdict.baselines) known[key] = figure;
    return verdict.findings;
  }

  bool holds(const Budget& budget, Bytes mib) { return check(budget, {size_of_file("lib.so", mib * kMiB)}).empty(); }

  // Of a test that had these attempts, the last of which decides.
  static std::vector<Figure> test_that_took(const std::vector<std::pair<Fate, Measurement>>& attempts,
                                            Status status = Status::kPassed) {
    RunRecord run;
    run.apply(0, RunBegan{.tests = {{.number = 1, .name = "t"}}});
    run.apply(0, DeviceFound{{.bytes = kGiB}});
    for (AttemptId id = 0; id < attempts.size(); ++id) {
      run.apply(0, Start{id, {0}});
      run.apply(0, Launched{id});
      run.apply(0, end_of(id, 0, status, {.measurement = attempts[id].second}));
      run.apply(0, settling(id, 0, attempts[id].first));
    }
    return figures_of(run, {run.tests.data()});
  }

  Baselines known;
  BudgetVerdict verdict;
};

TEST_F(Budgets, ALimitGivesTheLastFigureThatKeptToIt) {
  const Budget budget = limited(Measure::kSize, 12 * kMiB);
  for (const Bytes mib : {5, 12, 10}) EXPECT_TRUE(holds(budget, mib));
  for (int again = 0; again < 2; ++again) {
    EXPECT_FALSE(holds(budget, 14));
    EXPECT_EQ(verdict.findings.at(0).what,
              "Its size is 14 MiB, and was 10 MiB. The limit is 12 MiB (testberth.toml:1).");
    EXPECT_THAT(verdict.acceptable, IsEmpty());
  }
}

TEST_F(Budgets, AFigureJustOverItsLimitIsGivenInFull) {
  EXPECT_THAT(check(limited(Measure::kSize, kMiB), {size_of_file("a", kMiB + 1)}).at(0).what, HasSubstr("1048577 B"));
}

TEST_F(Budgets, SmallStepsAddUpToGrowth) {
  const Budget budget = growing(Measure::kSize, 0.25);
  for (const Bytes mib : {100, 110, 125}) EXPECT_TRUE(holds(budget, mib));
  EXPECT_FALSE(holds(budget, 126));
  EXPECT_FALSE(holds(budget, 126));
  known = verdict.acceptable;
  EXPECT_TRUE(holds(budget, 150));
}

TEST_F(Budgets, AWarningFailsNothingAndIsNotAccepted) {
  Budget budget = growing(Measure::kSize, 0.25);
  budget.only_warns = true;
  EXPECT_TRUE(holds(budget, 10));
  EXPECT_FALSE(holds(budget, 20));
  EXPECT_FALSE(holds(budget, 20));
  EXPECT_FALSE(verdict.findings.at(0).fails_the_run);
}

TEST_F(Budgets, TimeHeldOrStarvedDoesNotCount) {
  const Budget budget = limited(Measure::kTime, 5);
  EXPECT_THAT(check(budget, test_that_took({{Fate::kStands, {.seconds = 60, .held_seconds = 56}}})), IsEmpty());
  EXPECT_THAT(check(budget, test_that_took({{Fate::kStands, {.seconds = 60, .cpu_wait_seconds = 56}}})), IsEmpty());
  EXPECT_THAT(
      check(budget, test_that_took({{Fate::kStands, {.seconds = 60, .held_seconds = 50, .cpu_wait_seconds = 4}}}))
          .at(0)
          .what,
      HasSubstr("Its time is 6.0s"));
  EXPECT_THAT(check(budget, figures_of(Step{.seconds = 60, .has_ended = true, .cpu_wait_seconds = 56}, 0)), IsEmpty());
  EXPECT_THAT(check(budget, figures_of({.seconds = 60, .host_bytes = 1, .cpu_wait_seconds = 56}, "", nullptr, 0)),
              IsEmpty());
}

TEST_F(Budgets, ARepeatCountsAndASpoiledAttemptDoesNot) {
  const Budget budget = limited(Measure::kTime, 5);
  EXPECT_THAT(
      check(budget, test_that_took({{Fate::kTimedOutSharing, {.seconds = 60}}, {Fate::kStands, {.seconds = 1}}})),
      IsEmpty());
  EXPECT_EQ(check(budget, test_that_took({{Fate::kRepeated, {.seconds = 60}}, {Fate::kStands, {.seconds = 1}}})).size(),
            1U);
}

TEST_F(Budgets, WhatFailedOrWasStarvedIsNoBaseline) {
  const Budget budget = growing(Measure::kTime, 0.25);
  check(budget, test_that_took({{Fate::kStands, {.seconds = 1}}}, Status::kFailed));
  check(budget, test_that_took({{Fate::kStands, {.seconds = 9, .cpu_wait_seconds = 8}}}));
  EXPECT_THAT(known, IsEmpty());
}

TEST_F(Budgets, NoiseIsNotGrowth) {
  const Budget budget = growing(Measure::kTime, 0.25);
  for (const Seconds seconds : {0.01, 0.3})
    EXPECT_THAT(check(budget, test_that_took({{Fate::kStands, {.seconds = seconds}}})), IsEmpty());
}

TEST_F(Budgets, WhatWasNotMeasuredIsSaidToBeUnchecked) {
  check(limited(Measure::kGpuMemory, 0), test_that_took({{Fate::kStands, {.seconds = 1}}}));
  EXPECT_THAT(verdict.warnings, ElementsAre(HasSubstr("GPU memory of t was not measured")));
}

TEST_F(Budgets, AShareIsOfTheCapacity) {
  const Budget budget{.limits = {{Measure::kHostMemory, {0.25, true}}}};
  EXPECT_THAT(check(budget, test_that_took({{Fate::kStands, {.host = 300 * kMiB}}})).at(0).what,
              HasSubstr("limit is 256 MiB"));
}

TEST_F(Budgets, AStepIsComparedWithItsHistoryUntilItHasABaseline) {
  Step step{.name = "trace", .has_ended = true, .output_bytes = 10 * kMiB, .usual_output_bytes = kMiB};
  for (int again = 0; again < 2; ++again) {
    EXPECT_THAT(check(growing(Measure::kOutput, 1), figures_of(step, 0)).at(0).what,
                HasSubstr("is 10 MiB, and was 1 MiB. The limit is 2 MiB by growth of 100%"));
    step.usual_output_bytes = step.output_bytes;
  }
}

TEST_F(Budgets, ACompileIsNamedAsItWasMatchedAndKeptByItsProduct) {
  const Compile compile{.product = "big.o",
                        .source = "src/big.cpp",
                        .succeeded = true,
                        .seconds = 3,
                        .held_seconds = 90,
                        .host_bytes = 2 * kGiB,
                        .product_bytes = kMiB};
  const std::vector<Figure> figures = figures_of(compile, compile.source, nullptr, 0);
  EXPECT_EQ(check(limited(Measure::kHostMemory, kGiB), figures).at(0).subject, "src/big.cpp");
  EXPECT_THAT(check(limited(Measure::kSize, kKiB), figures).at(0).what, HasSubstr("object size is 1 MiB"));
  EXPECT_THAT(check(limited(Measure::kTime, 5), figures), IsEmpty());
  EXPECT_THAT(known, ElementsAre(Key(FigureKey{Budgeted::kCompile, "big.o", 0, Measure::kTime})));
}

TEST(PathPattern, AStarStaysInItsFolderAndTwoDoNot) {
  for (const char* pattern : {"src/**", "**", "**/a.cpp", "src/**/*.cpp", "./src/*/[a-c].c??", "src/gpu/**/a.cpp"})
    EXPECT_TRUE(suite::path_matches(pattern, "src/gpu/a.cpp")) << pattern;
  for (const char* pattern : {"src/*", "*.cpp", "src", "gpu/**", "src/gpu/a.cpp/**"})
    EXPECT_FALSE(suite::path_matches(pattern, "src/gpu/a.cpp")) << pattern;
  EXPECT_FALSE(suite::path_matches("**", ""));
}

TEST(PathPattern, FindsFilesAndSurvivesALoopOfLinks) {
  const Folder folder;
  folder.write("lib/a.so", "abc");
  folder.write("lib/deep/b.so", "");
  folder.write("lib/folder.so/c.txt", "");
  std::error_code on_windows;  // where few users may make links
  std::filesystem::create_symlink("..", folder.path() / "lib/loop", on_windows);
  std::filesystem::create_symlink("gone", folder.path() / "lib/dangling.so", on_windows);
  EXPECT_THAT(suite::files_matching("lib/*.so", folder.text()).value(), ElementsAre(testing::Pair("lib/a.so", 3)));
  EXPECT_THAT(suite::files_matching("**/*.so", folder.text()).value(),
              ElementsAre(Key("lib/a.so"), Key("lib/deep/b.so")));
}

}  // namespace
}  // namespace testberth::budgets

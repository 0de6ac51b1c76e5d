#include "report/live_frame.h"

#include <gtest/gtest.h>

#include "base/text.h"
#include "events.h"

namespace testberth::report {
namespace {

// Of four tests one has passed, one runs, one is held and one is queued.
RunRecord busy_run(const std::vector<Profile>& history = {}) {
  RunRecord run;
  RunBegan began{.jobs = 2};
  for (const char* name : {"done", "resnet_50_trains_on_a_very_large_batch_of_images", "模型\x1b[2J", "queued"}) {
    began.tests.push_back({.name = name, .profiles = history});
  }
  for (const Event& event : std::vector<Event>{
           began, DeviceFound{{.name = "host", .bytes = 16 * kGiB}, 16 * kGiB},
           DeviceFound{{.name = "Big GPU", .kind = "big", .bytes = 8 * kGiB}, 8 * kGiB}, PoolSeen{1, kGiB},
           Start{0, {0}}, end_of(0, 0, Status::kPassed), settling(0, 0), Start{1, {1}, {kGiB, 6 * kGiB}},
           Sampled{1, {kGiB, 4 * kGiB}}, Start{2, {2}}, Hold{2, 1, 0, 3 * kGiB}}) {
    run.apply(1, event);
  }
  run.apply(4, Tick{});
  return run;
}

TEST(LiveFrame, ShowsProgressPoolsAndWhatRunsIsHeldAndIsQueued) {
  EXPECT_EQ(join(live_frame(busy_run(), 0, {.columns = 80, .rows = 24}), "\n"), R"(
tests    ######................. 1/4 in 4.0s, 12s left
host     #...................... 1.0 GiB of 16.0 GiB, 1.0 GiB reserved
Big GPU  ############=====---... 4.0 GiB of 8.0 GiB, 6.0 GiB reserved
    held   3.0s  模型?[2J                                         wants 3.0 GiB
 running   3.0s  resnet_50_trains_on_a_~y_large_batch_of_images     4.0 GiB GPU
  queued 1 test)");
}

TEST(LiveFrame, FitsEveryWindow) {
  const RunRecord run = busy_run();
  for (size_t columns = 20; columns <= 200; ++columns) {
    const size_t rows = 4 + columns % 9;
    const auto lines = live_frame(run, 1, {.columns = columns, .rows = rows, .colour = true, .unicode = true});
    EXPECT_LT(lines.size(), rows);
    for (const std::string& line : lines) EXPECT_LT(width_of(line), columns) << line;
  }
}

TEST(TimeLeft, GoesByTheScarcestResource) {
  // 7, 7 and 10 seconds are left.
  EXPECT_EQ(time_left(busy_run({{"big", kMiB, 0, kMiB, 10}})), 12);
  EXPECT_EQ(time_left(busy_run({{"big", 6 * kGiB, 0, kMiB, 10}})), 18);
}

}  // namespace
}  // namespace testberth::report

#include "ledger/ledger.h"

#include <gtest/gtest.h>

#include "folder.h"

namespace testberth::ledger {
namespace {

TEST(Ledger, ShowsTheLeasesOfOtherRunsUntilTheyAreGone) {
  const Folder folder;
  const Ledger observer = Ledger::open(folder.path() / "ledger").value();
  {
    Ledger run = Ledger::open(folder.path() / "ledger").value();
    run.publish(0, "gpu", {500 * kMiB, 100 * kMiB});
    run.publish(1, "gpu", {200 * kMiB, 200 * kMiB});
    run.publish(1, "host", {kMiB + 1, 0});
    EXPECT_EQ(observer.peers("gpu"), (Holding{700 * kMiB, 300 * kMiB}));
    EXPECT_EQ(observer.peers("host"), (Holding{2 * kMiB, 0}));
    EXPECT_EQ(run.peers("gpu"), Holding());

    run.publish(0, "gpu", {150 * kMiB, 150 * kMiB});
    EXPECT_EQ(observer.peers("gpu"), (Holding{350 * kMiB, 350 * kMiB}));
    run.release(1);
    EXPECT_EQ(observer.peers("gpu"), (Holding{150 * kMiB, 150 * kMiB}));
  }
  EXPECT_EQ(observer.peers("gpu"), Holding());
}

TEST(Ledger, IsNotBlockedByARunThatNeverEndsItsTurn) {
  const Folder folder;
  Ledger stopped = Ledger::open(folder.path()).value();
  stopped.begin_turn();
  stopped.publish(0, "gpu", {kMiB, 0});
  Ledger run = Ledger::open(folder.path()).value();
  run.begin_turn();
  EXPECT_EQ(run.peers("gpu").reserved, kMiB);
}

TEST(Ledger, RefusesASymbolicLink) {
  const Folder folder;
  std::filesystem::create_directory_symlink(folder.path(), folder.path() / "link");
  EXPECT_FALSE(Ledger::open(folder.path() / "link"));
}

}  // namespace
}  // namespace testberth::ledger

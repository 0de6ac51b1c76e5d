#include "run/postponed.h"

#include <gtest/gtest.h>

namespace testberth::run {
namespace {

TEST(Postponed, KeepsWhatTakesRoomAndWhatMustFollowIt) {
  Postponed postponed;
  EXPECT_FALSE(postponed.keeps(Start{1}));
  postponed.begin({}, 30);
  EXPECT_TRUE(postponed.keeps(Start{2}));
  EXPECT_TRUE(postponed.keeps(Shrink{2}));
  EXPECT_FALSE(postponed.keeps(Shrink{1}));
  EXPECT_FALSE(postponed.keeps(Stop{1}));
  EXPECT_TRUE(postponed.keeps(Grant{1}));
  postponed.begin({}, 60);
  EXPECT_TRUE(postponed.is_overdue(30)) << "a second lapse does not put the end off";
  EXPECT_EQ(postponed.end().size(), 3U);
  EXPECT_FALSE(postponed.keeps(Start{3}));
}

TEST(Postponed, NeverStartsAnAttemptThatWasStopped) {
  Postponed postponed;
  postponed.begin({}, 30);
  EXPECT_TRUE(postponed.keeps(Start{1}));
  EXPECT_TRUE(postponed.keeps(Grant{2}));
  EXPECT_TRUE(postponed.forget(1));
  EXPECT_FALSE(postponed.forget(2));
  EXPECT_TRUE(postponed.end().empty());
}

}  // namespace
}  // namespace testberth::run

#include <gtest/gtest.h>

#include "devices/device_list.h"
#include "devices/outside_use.h"

namespace testberth::devices {
namespace {

TEST(OutsideUse, IsTheTotalLessOurs) {
  EXPECT_EQ(estimate_outside_use(0, 700, {{1, {500, 500}}}, {{1, {500, 500}}}), 200);
  EXPECT_EQ(estimate_outside_use(900, 700, {{1, {500, 500}}}, {{1, {500, 500}}}), 200);
}

TEST(OutsideUse, DoesNotMoveWithOurOwnChanges) {
  for (const Bytes total : {200, 700, 1200}) {  // read while one attempt left and another came
    EXPECT_EQ(estimate_outside_use(200, total, {{1, {500, 500}}}, {{2, {500, 500}}}), 200);
  }
}

TEST(DeviceList, KnowsADeviceWithOrWithoutItsUuid) {
  DeviceList list({});
  const probe::DeviceFacts first{.name = {'G'}, .uuid = {1}, .bytes = 8 * kGiB - 100 * kMiB};
  const probe::DeviceFacts second{.name = {'G'}, .uuid = {2}, .bytes = 8 * kGiB};
  list.add(first);
  EXPECT_FALSE(list.find(second));
  list.add(second);
  EXPECT_EQ(list.find(second), 2U);
  EXPECT_EQ(list.find({.name = {'G'}}), 1U);
  EXPECT_EQ(list.all()[1].id, "GPU-01000000-0000-0000-0000-000000000000");
  EXPECT_EQ(list.all()[1].kind, list.all()[2].kind);
  EXPECT_GT(list.all()[2].headroom, 0);
}

}  // namespace
}  // namespace testberth::devices

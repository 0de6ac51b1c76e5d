#include "attempt/test_environment.h"

#include <gtest/gtest.h>

namespace testberth {
namespace {

TEST(EnableProbe, GoesBeforeTheUsersLayersAndOnlyOnceInANestedRun) {
  Environment environment{{"vk_add_implicit_layer_path", "D:\\theirs"}};
  for (int depth = 0; depth < 2; ++depth) attempt::enable_probe(environment, {"C:/lib/probe.dll", "C:/lib"}, "ticket");
  EXPECT_EQ(environment, (Environment{{"TESTBERTH_PROBE", "ticket"},
                                      {"TESTBERTH_VULKAN_LAYER", "1"},
                                      {"vk_add_implicit_layer_path", R"(C:\lib\vulkan\implicit_layer.d;D:\theirs)"}}));
}

}  // namespace
}  // namespace testberth

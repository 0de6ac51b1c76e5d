#include "attempt/test_environment.h"

#include <gtest/gtest.h>

namespace testberth {
namespace {

TEST(EnableProbe, AddsOnlyItsTicketAndItsFiles) {
  Environment environment{{"VK_LAYER_PATH", "/theirs"}};
  attempt::enable_probe(environment, {"/lib/probe.so", "/lib"}, "ticket");
  EXPECT_EQ(environment, (Environment{{"OPENCL_LAYERS", "/lib/probe.so"},
                                      {"TESTBERTH_PROBE", "ticket"},
                                      {"VK_LAYER_PATH", "/theirs"},
                                      {"XDG_DATA_DIRS", "/lib:/usr/local/share:/usr/share"}}));
}

TEST(EnableProbe, KeepsWhatTheVariablesSaid) {
  Environment environment{{"XDG_DATA_DIRS", "/data"},
                          {"VK_IMPLICIT_LAYER_PATH", "/implicit"},
                          {"VK_LOADER_LAYERS_DISABLE", "~all~"},
                          {"VK_LOADER_LAYERS_ENABLE", "*validation"}};
  attempt::enable_probe(environment, {"/lib/probe.so", "/lib"}, "ticket");
  EXPECT_EQ(environment["XDG_DATA_DIRS"], "/lib:/data");
  EXPECT_EQ(environment["VK_IMPLICIT_LAYER_PATH"], "/lib/vulkan/implicit_layer.d:/implicit");
  EXPECT_EQ(environment["VK_LOADER_LAYERS_ENABLE"], "*validation,VK_LAYER_TESTBERTH_probe");
}

}  // namespace
}  // namespace testberth

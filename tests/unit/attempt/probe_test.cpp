#include <map>

#include "attempt/test_environment.h"
#include "probes/size_table.h"
#include "property.h"

namespace testberth {
namespace {

TEST(SizeTable, BehavesAsAMap) {
  check_property(100, [] {
    probe::SizeTable table;
    std::map<std::uint64_t, std::int64_t> model;
    std::int64_t total = 0;
    for (int i = 0; i < 600; ++i) {
      const std::uint64_t handle = 64 * pick<std::uint64_t>(1, 300);
      const auto known = model.extract(handle);
      RC_ASSERT(table.take(handle) == (known ? known.mapped() : 0));
      if (!known) RC_ASSERT(table.insert(handle, model[handle] = i + 1));
      total += known ? -known.mapped() : i + 1;
      RC_ASSERT(table.total() == total);
    }
  });
}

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

// What a test may require of a GPU, and which one the scheduler gives it. Sizes are in MiB.
#include <gtest/gtest.h>

#include "schedule/scheduler.h"

namespace testberth::schedule {
namespace {

Device card_of(Bytes mib, const std::string& vendor = "nvidia") {
  return {.name = "Big Card", .kind = std::to_string(mib), .bytes = mib * kMiB, .properties = {{"vendor", vendor}}};
}

Device software_device() {
  return {.name = "llvmpipe",
          .bytes = 64 * kGiB,
          .shares_host_memory = true,
          .is_software = true,
          .properties = {{"vendor", "intel"}, {"vulkan.extensions", "VK_new"}}};
}

testberth::Test requiring(const std::string& text) {
  return {.requirements = {Requirement::parse(text).value()}};
}

testberth::Test sized(Bytes mib, int gpus = 1) {
  testberth::Test test{.gpu_memory = parse_size(std::to_string(mib) + "M").value()};
  test.gpus = gpus;
  return test;
}

// What starts at first, by test.
std::map<TestId, Start> first_starts(const std::vector<Device>& gpus, const std::vector<testberth::Test>& tests,
                                     const std::vector<Event>& news = {}) {
  Scheduler scheduler(tests, {.jobs = 8, .orders_by_cost_only = true});
  scheduler.step(0, DeviceFound{{.bytes = 64 * kGiB}, 64 * kGiB});
  for (const Device& gpu : gpus) scheduler.step(0, DeviceFound{gpu, gpu.bytes});
  for (const Event& event : news) scheduler.step(0, event);
  std::map<TestId, Start> starts;
  for (const Action& action : scheduler.step(0, Tick{})) {
    if (const auto* start = std::get_if<Start>(&action)) starts[start->tests.front()] = *start;
  }
  return starts;
}

using Given = std::vector<DeviceId>;

TEST(Requirement, ACardHasItsAdvertisedSize) {
  EXPECT_EQ(Requirement::parse("memory >= 24GiB").value().lack_of(card_of(23'034)), "");  // an L4
  EXPECT_EQ(Requirement::parse("memory >= 48GiB").value().lack_of(card_of(46'068)), "");  // an L40S
  EXPECT_NE(Requirement::parse("memory >= 12GiB").value().lack_of(card_of(11'264)), "");  // a 2080 Ti
}

TEST(Requirement, ComparesEachKeyInItsOwnWay) {
  Device card = card_of(24 * 1024 - 500);
  card.properties.insert({{"compute-capability", "8.10"},
                          {"vulkan.version", "1.3.230"},
                          {"vulkan.features", "multiviewGeometryShader shaderInt8"}});
  for (const char* met : {"vendor == NVIDIA", "vendor != amd", "name = big", "memory >= 24GiB", "memory < 32G",
                          "compute_capability > 8.9", "vulkan = 1.3", "vulkan.version < 1.10",
                          "vulkan.feature = shaderint8", "vendor = 0x10DE", "opencl.extension != cl_khr_fp16"}) {
    EXPECT_EQ(Requirement::parse(met).value().lack_of(card), "") << met;
  }
  for (const char* unmet : {"vendor = 0x1022", "name != card", "memory >= 26G", "compute-capability >= 9",
                            "vulkan.version > 1.3", "vulkan.feature = multiview", "opencl.version >= 1.2"}) {
    EXPECT_NE(Requirement::parse(unmet).value().lack_of(card), "") << unmet;
  }
}

TEST(Requirement, ThatMakesNoSenseIsAnError) {
  for (const char* text :
       {"", "nvidia", "vendor =", "= 1", "vendor > amd", "memory >= 8", "memory => 8G", "compute-capability >= sm_80",
        "colour = red", "vendor = nvida", "vulkan.feature = shaderFloat46", "vulkan.feature = rayQuery"}) {
    EXPECT_FALSE(Requirement::parse(text)) << text;
  }
}

TEST(Placement, SpreadsTestsAndAvoidsAnOutsider) {
  const std::vector<Device> pair{card_of(1000), card_of(1000)};
  const auto spread = first_starts(pair, {sized(100), sized(100)});
  EXPECT_NE(spread.at(0).gpus, spread.at(1).gpus);
  EXPECT_EQ(first_starts(pair, {sized(100)}, {PoolSeen{1, 300 * kMiB}}).at(0).gpus, Given{2});
}

TEST(Placement, ReservesSeveralGpusTogetherOrNone) {
  const std::vector<Device> pair{card_of(1000), card_of(1000)};
  EXPECT_EQ(first_starts(pair, {sized(600), sized(600, 2)}).size(), 1U);
  const Start both = first_starts(pair, {sized(600, 2)}).at(0);
  EXPECT_EQ(both.reserved[1], 600 * kMiB);
  EXPECT_EQ(both.reserved[2], 600 * kMiB);
}

TEST(Placement, PrefersDiscreteToIntegratedToSoftware) {
  Device integrated = card_of(9000, "intel");
  integrated.shares_host_memory = true;
  EXPECT_EQ(first_starts({software_device(), integrated, card_of(1000)}, {{}}).at(0).gpus, Given{3});
  EXPECT_EQ(first_starts({software_device(), integrated}, {{}}).at(0).gpus, Given{2});
  EXPECT_EQ(first_starts({integrated, card_of(1000)}, {requiring("vendor = intel")}).at(0).gpus, Given{1});
}

TEST(Placement, SoftwareStandsInForARealGpuOnlyThroughItsApi) {
  const std::vector<Device> machine{card_of(1000), software_device()};
  for (const char* text : {"memory >= 12G", "vendor = intel", "vendor != nvidia"})
    EXPECT_NE(first_starts(machine, {requiring(text)}).at(0).unmet, "") << text;
  EXPECT_EQ(first_starts(machine, {requiring("vulkan.extension = VK_new")}).at(0).gpus, Given{2});
  EXPECT_EQ(first_starts({software_device()}, {requiring("memory >= 12G")}).at(0).gpus, Given{1});
}

TEST(UnmeasuredTests, StartOneAtATimeAndDoNotFollowOneThatWasRefusedMemory) {
  const std::vector<testberth::Test> tests(8);
  Scheduler scheduler(tests, {.jobs = 8});
  const auto starts_after = [&](const Event& event) {
    return std::ranges::count_if(scheduler.step(0, event),
                                 [](const Action& one) { return std::holds_alternative<Start>(one); });
  };
  starts_after(DeviceFound{{.bytes = 64 * kGiB}, 64 * kGiB});
  starts_after(DeviceFound{card_of(8000), 8000 * kMiB});
  starts_after(PoolSeen{.pool = 1, .accounting = AccountingLevel::kByProcess});
  ASSERT_EQ(starts_after(Tick{}), 1);
  starts_after(Launched{0});
  starts_after(Sampled{.attempt = 0, .used = {0, 3900 * kMiB}, .has_gpu_open = true, .is_unprobed = true});
  ASSERT_EQ(starts_after(Tick{}), 1);
  starts_after(Launched{1});
  EXPECT_EQ(starts_after(Ended{1, {{1, {Status::kFailed}, {Cause::kDeviceOom}}}}), 0);
}

TEST(Placement, ABrokenGpuOrDriverSkipsNothing) {
  const auto unmet = [](const std::vector<Event>& news) {
    return first_starts({card_of(1000, "amd")}, {requiring("vendor = nvidia")}, news).at(0).unmet;
  };
  EXPECT_EQ(unmet({}), "it requires vendor = nvidia, and Big Card has vendor amd");
  EXPECT_EQ(unmet({DiscoveryFailed{}}), "");
  EXPECT_EQ(unmet({PoolSeen{.pool = 1, .is_gone = true}}), "");
}

}  // namespace
}  // namespace testberth::schedule

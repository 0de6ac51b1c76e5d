// One entry for each card, the grant that a run inherits, and the variables that show a test its own.
#include <gtest/gtest.h>

#include "devices/device_list.h"

namespace testberth::devices {
namespace {

// Three cards of one vendor, whose selectors end in a0, a1 and a2.
std::vector<Description> three_cards(Family family, std::uint64_t first_bus = 1) {
  std::vector<Description> cards;
  cards.reserve(3);
  for (std::uint64_t i = 0; i < 3; ++i) {
    cards.push_back({.name = "card",
                     .pci = probe::pci_address(0, first_bus + i, 0, 0),
                     .bytes = 8 * kGiB,
                     .family = family,
                     .ordinal = static_cast<int>(i),
                     .selector = family == Family::kLevelZero ? "" : fmt::format("GPU-a{}ff", i)});
  }
  return cards;
}

DeviceList list_of(const std::vector<Description>& cards, const Environment& inherited) {
  DeviceList list({});
  list.add(cards.front().family == Family::kCuda ? Gauge::kNvml : Gauge::kDrm, cards);
  list.keep_to_grant(inherited);
  return list;
}

std::string granted(Family family, const Environment& inherited) {
  const DeviceList list = list_of(three_cards(family), inherited);
  std::string numbers;
  for (DeviceId id = 1; id < list.all().size(); ++id)
    numbers += list.all()[id].is_granted ? std::to_string(id - 1) : "";
  return numbers;
}

Environment shown(const std::vector<Description>& cards, const std::vector<DeviceId>& given,
                  Environment inherited = {}) {
  list_of(cards, inherited).show_only(given, inherited);
  return inherited;
}

TEST(Grant, OfCudaIsReadAsCudaReadsIt) {
  EXPECT_EQ(granted(Family::kCuda, {}), "012");
  for (const auto& [value, numbers] : std::map<std::string, std::string>{{"2,0", "02"},
                                                                         {"0,2,-1,1", "02"},
                                                                         {"1x", "1"},
                                                                         {"GPU-A1", "1"},
                                                                         {"GPU-a", ""},
                                                                         {"1,1", ""},
                                                                         {"6,7", ""},
                                                                         {"", ""},
                                                                         {"NoDevFiles", ""}}) {
    EXPECT_EQ(granted(Family::kCuda, {{"CUDA_VISIBLE_DEVICES", value}}), numbers) << value;
  }
}

TEST(Grant, OfHipIndexesWhatRocrLeft) {
  EXPECT_EQ(granted(Family::kHip, {{"ROCR_VISIBLE_DEVICES", "2,0"}, {"HIP_VISIBLE_DEVICES", "0"}}), "2");
  EXPECT_EQ(granted(Family::kHip, {{"ROCR_VISIBLE_DEVICES", "2"}, {"CUDA_VISIBLE_DEVICES", "2"}}), "2");
  EXPECT_EQ(granted(Family::kHip, {{"CUDA_VISIBLE_DEVICES", "1,1,2"}}), "12");
  EXPECT_EQ(granted(Family::kHip, {{"ROCR_VISIBLE_DEVICES", "1,1,2"}}), "1");
  EXPECT_EQ(granted(Family::kLevelZero, {{"ZE_AFFINITY_MASK", "1.0,1.1"}}), "1");
}

TEST(Grant, OfSlurmHoldsWhetherOrNotItHidTheOtherCards) {
  EXPECT_EQ(granted(Family::kNone, {{"SLURM_JOB_GPUS", "0,2"}, {"SLURM_STEP_GPUS", "2"}}), "2");
  EXPECT_EQ(granted(Family::kNone, {{"SLURM_JOB_GPUS", "4,5,6"}}), "012");
}

TEST(Shown, CudaGetsIndexesInTheGivenOrderUnlessItsUserNamedUuids) {
  const auto cards = three_cards(Family::kCuda);
  EXPECT_EQ(shown(cards, {3, 1}), (Environment{{"CUDA_DEVICE_ORDER", "PCI_BUS_ID"}, {"CUDA_VISIBLE_DEVICES", "2,0"}}));
  EXPECT_EQ(shown(cards, {3}, {{"CUDA_VISIBLE_DEVICES", "1,2"}}), (Environment{{"CUDA_VISIBLE_DEVICES", "2"}}));
  EXPECT_EQ(shown(cards, {3}, {{"CUDA_VISIBLE_DEVICES", "GPU-a1,GPU-a2"}}).at("CUDA_VISIBLE_DEVICES"), "GPU-a2");
  EXPECT_EQ(shown({cards[0]}, {1}), Environment());
}

TEST(Shown, OnMixedModelsTheUsersOwnIndexIsKept) {
  auto cards = three_cards(Family::kCuda);
  cards[0].properties["model"] = "slow";
  EXPECT_EQ(shown(cards, {3}, {{"CUDA_VISIBLE_DEVICES", "1,2"}}).at("CUDA_VISIBLE_DEVICES"), "2");
}

TEST(Shown, HipIsNarrowedOnceAndNotTwice) {
  EXPECT_EQ(
      shown(three_cards(Family::kHip), {3}, {{"CUDA_VISIBLE_DEVICES", "1,2"}}),
      (Environment{{"ROCR_VISIBLE_DEVICES", "GPU-a2ff"}, {"HIP_VISIBLE_DEVICES", "0"}, {"GPU_DEVICE_ORDINAL", "0"}}));
}

TEST(Shown, NvidiasVariableDoesNotHideAmdsCards) {
  auto cards = three_cards(Family::kCuda);
  cards.push_back(three_cards(Family::kHip, 9)[0]);
  const Environment variables = shown(cards, {2});
  EXPECT_EQ(variables.at("CUDA_VISIBLE_DEVICES"), "1");
  EXPECT_EQ(variables.at("HIP_VISIBLE_DEVICES"), "0");
}

TEST(Shown, LevelZeroGetsAMaskInBusOrderUnlessTheUserChoseByIndex) {
  const auto cards = three_cards(Family::kLevelZero);
  EXPECT_EQ(shown(cards, {2}), (Environment{{"ZE_AFFINITY_MASK", "1"},
                                            {"ZE_ENABLE_PCI_ID_DEVICE_ORDER", "1"},
                                            {"ZE_FLAT_DEVICE_HIERARCHY", "COMPOSITE"}}));
  EXPECT_FALSE(shown(cards, {2}, {{"ONEAPI_DEVICE_SELECTOR", "level_zero:2"}}).contains("ZE_AFFINITY_MASK"));
}

TEST(OneCard, IsKnownAcrossApisByItsBusAddress) {
  DeviceList list({});
  const auto cards = three_cards(Family::kHip);
  list.add(Gauge::kDrm, cards);
  const Description vulkan{.name = "Radeon", .uuid = {7}, .pci = cards[1].pci};
  EXPECT_EQ(list.add(Gauge::kVulkan, {vulkan, {.name = "llvmpipe", .is_software = true}}),
            (std::vector<DeviceId>{2, 4}));
  EXPECT_EQ(list.all()[2].id, "pci-0000:02:00.0");
  EXPECT_EQ(list.find({.name = {'R', 'a', 'd', 'e', 'o', 'n'}, .uuid = {7}}), 2U);
}

// Mesa's RADV and AMD's own Vulkan driver are often installed side by side.
TEST(OneCard, IsOnePoolEvenWithTwoDriversForOneApi) {
  DeviceList list({});
  const probe::PciAddress pci = probe::pci_address(0, 3, 0, 0);
  const Description first{.name = "A", .uuid = {1}, .pci = pci, .properties = {{"driver", "radv"}}};
  const Description second{.name = "B", .uuid = {2}, .pci = pci, .properties = {{"driver", "amdvlk"}}};
  EXPECT_EQ(list.add(Gauge::kVulkan, {first, second}), (std::vector<DeviceId>{1, 1}));
  EXPECT_EQ(list.find({.name = {'A'}, .uuid = {1}}), 1U);
  EXPECT_EQ(list.find({.name = {'B'}, .uuid = {2}}), 1U);

  // The instances of a divided card have one address too.
  Description instance = first;
  instance.uuid = {3};
  EXPECT_EQ(DeviceList({}).add(Gauge::kVulkan, {first, instance}), (std::vector<DeviceId>{1, 2}));
}

}  // namespace
}  // namespace testberth::devices

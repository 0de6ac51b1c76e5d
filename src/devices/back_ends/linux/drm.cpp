// The cards of the kernel's own drivers, and the run's processes on them.
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <memory>
#include <set>
#include <utility>

#include "base/text.h"
#include "devices/back_ends/linux/drm_card.h"
#include "devices/back_ends/linux/drm_client.h"
#include "platform/files.h"

namespace testberth::devices {
namespace {

std::set<std::string> sorted_names(const std::filesystem::path& folder) {
  const std::vector<std::string> names = platform::entry_names(folder);
  return {names.begin(), names.end()};
}

class Drm : public BackEnd {
 public:
  Drm(std::filesystem::path root, Ioctl ioctl) : root_(std::move(root)), ioctl_(std::move(ioctl)) {}

  Listing list() override {
    Listing listing;
    for (const std::string& node : sorted_names(root_ / "sys/class/drm")) {
      // A container sees every card in sysfs, and only its own in /dev.
      if (!node.starts_with("renderD") || access((root_ / "dev/dri" / node).c_str(), R_OK | W_OK) != 0) continue;
      if (const auto added = add_card(node); !added) listing.problems.push_back(added.error().message);
    }
    std::ranges::sort(cards_, {}, [](const DrmCard& card) { return card.description.pci; });
    int intel_cards = 0;
    for (DrmCard& card : cards_) {
      if (card.description.family == Family::kLevelZero) card.description.ordinal = intel_cards++;
      listing.devices.push_back(card.description);
    }
    return listing;
  }

  std::vector<Reading> read(const std::vector<std::int64_t>& ours) override {
    std::erase_if(descriptors_, [&](const auto& entry) { return std::ranges::find(ours, entry.first) == ours.end(); });
    std::vector<Reading> readings;
    readings.reserve(cards_.size());
    for (const DrmCard& card : cards_) readings.push_back(total_of(card));
    std::set<std::pair<probe::PciAddress, std::int64_t>> counted;
    for (const std::int64_t pid : ours) {
      std::map<probe::PciAddress, DrmClient> sums;
      for (const std::string& fd : drm_descriptors(pid)) {
        const DrmClient client =
            parse_fdinfo(platform::read_file(root_ / fmt::format("proc/{}/fdinfo/{}", pid, fd)).value_or(""));
        DrmClient& sum = sums[client.card];
        if (!counted.emplace(client.card, client.id < 0 ? -pid : client.id).second) continue;
        sum.local += client.local;
        sum.system += client.system;
      }
      for (size_t i = 0; i < cards_.size() && !sums.empty(); ++i) {
        const auto sum = sums.find(cards_[i].description.pci);
        const Bytes by_rocm = kfd_used(cards_[i], pid);
        if (sum == sums.end() && by_rocm == 0) continue;
        const DrmClient all = sum == sums.end() ? DrmClient() : sum->second;
        readings[i].processes.push_back(
            {pid, std::max(by_rocm, all.local + (cards_[i].description.shares_host_memory ? all.system : 0))});
      }
    }
    return readings;
  }

 private:
  struct Descriptors {
    std::vector<std::string> numbers;
    size_t readings = 0;
  };

  Result<> add_card(const std::string& node) {
    DrmCard card{.root = root_, .folder = root_ / "sys/class/drm" / node / "device", .render_node = node};
    TRY_LET(uevent, platform::read_file(card.folder / "uevent"));
    card.driver = value_after(uevent, "DRIVER=").value_or("");
    // No driver is bound to the partitions of an AMD card after its first.
    if (value_after(uevent, "MODALIAS=").value_or("").starts_with("platform:amdgpu_xcp")) card.driver = "amdgpu_xcp";
    const bool is_amd = card.driver.starts_with("amdgpu");
    if (!is_amd && card.driver != "i915" && card.driver != "xe") return {};
    const std::string model = to_lower(value_after(uevent, "PCI_ID=").value_or("partition"));
    // With no name: another API's is better than one made up here.
    card.description = {
        .pci = parse_pci(value_after(uevent, "PCI_SLOT_NAME=").value_or("")),
        .tells_processes = true,
        .properties = {{"vendor", is_amd ? "amd" : "intel"}, {"model", model}, {"kernel-driver", card.driver}}};
    TRY(is_amd ? describe_amd(card) : describe_intel(card, ioctl_));
    // The kernel makes a node for every partition that there could be.
    if (card.driver != "amdgpu_xcp" || card.kfd_id != 0) cards_.push_back(std::move(card));
    return {};
  }

  [[nodiscard]] Reading total_of(const DrmCard& card) const {
    if (!card.description.tells_total) return {};
    const Result<Bytes> used =
        card.description.family == Family::kLevelZero ? intel_used(card, ioctl_) : amd_used(card);
    if (used) return {.used = *used};
    std::error_code ignored;
    return {.problem = used.error().message, .is_gone = !std::filesystem::exists(card.folder, ignored)};
  }

  // Looking through all of a process's descriptors is slow, so it is done less often as the process grows older.
  const std::vector<std::string>& drm_descriptors(std::int64_t pid) {
    Descriptors& known = descriptors_[pid];
    if (++known.readings > 10 && known.readings % 5 != 0) return known.numbers;
    known.numbers.clear();
    const std::filesystem::path folder = root_ / fmt::format("proc/{}/fd", pid);
    for (const std::string& fd : sorted_names(folder)) {
      std::error_code ignored;
      if (std::filesystem::read_symlink(folder / fd, ignored).native().starts_with("/dev/dri/"))
        known.numbers.push_back(fd);
    }
    return known.numbers;
  }

  std::filesystem::path root_;
  Ioctl ioctl_;
  std::vector<DrmCard> cards_;
  std::map<std::int64_t, Descriptors> descriptors_;
};

}  // namespace

std::unique_ptr<BackEnd> open_drm(const std::filesystem::path& root, Ioctl ioctl) {
  return std::make_unique<Drm>(root, std::move(ioctl));
}

}  // namespace testberth::devices

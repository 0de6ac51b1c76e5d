// AMD's and Intel's cards, on file trees shaped like captures from real machines.
#include <gmock/gmock.h>

#include <cstring>

#include "devices/back_ends.h"
#include "devices/back_ends/linux/drm_client.h"
#include "folder.h"

namespace testberth::devices {
namespace {

class Cards : public testing::Test {
 protected:
  static std::string folder_of(int minor) { return fmt::format("sys/class/drm/renderD{}/device/", minor); }

  void add_card(int minor, const std::string& driver, const std::string& slot) {
    root.write(fmt::format("dev/dri/renderD{}", minor), "");
    root.write(folder_of(minor) + "uevent",
               fmt::format("DRIVER={}\nPCI_ID=1002:740F\nPCI_SLOT_NAME={}\n", driver, slot));
  }

  void add_amd(int minor, const std::string& slot, Bytes vram) {
    add_card(minor, "amdgpu", slot);
    root.write(folder_of(minor) + "mem_info_vram_total", fmt::format("{}\n", vram));
    root.write(folder_of(minor) + "mem_info_vram_used", "10964992\n");
    root.write(folder_of(minor) + "mem_info_gtt_total", fmt::format("{}\n", 30 * kGiB));
  }

  void add_node(int gpu_id, int minor, int location, const std::string& unique_id, Bytes bank) {
    const std::string node = fmt::format("sys/class/kfd/kfd/topology/nodes/{}/", nodes++);
    root.write(node + "gpu_id", fmt::format("{}\n", gpu_id));
    root.write(node + "properties",
               fmt::format("cpu_cores_count {}\nsimd_count 416\ngfx_target_version 90010\nvendor_id 4098\n"
                           "location_id {}\ndomain 0\ndrm_render_minor {}\nlocal_mem_size 0\nunique_id {}\n",
                           gpu_id == 0 ? 64 : 0, location, minor, unique_id));
    root.write(node + "mem_banks/0/properties",
               fmt::format("heap_type {}\nsize_in_bytes {}\nflags 0\n", gpu_id == 0 ? 0 : 1, bank));
  }

  void open_in(int pid, int fd, const std::string& target, const std::string& info) {
    root.write(fmt::format("proc/{}/fdinfo/{}", pid, fd), "pos:\t0\nflags:\t02100002\n" + info);
    std::filesystem::create_directories(root.path() / fmt::format("proc/{}/fd", pid));
    std::filesystem::create_symlink(target, root.path() / fmt::format("proc/{}/fd/{}", pid, fd));
  }

  // Answers as i915 and xe do, by the offsets of their headers: a region of the host's, and then the card's own.
  bool answer(unsigned long request, char* query) const {
    const bool is_xe = request == 0xC0286440;
    const auto pointer_at = [](const char* place) {
      char* pointer = nullptr;
      std::memcpy(&pointer, place, sizeof pointer);
      return pointer;
    };
    char* item = is_xe ? query : pointer_at(query + 8);
    if ((!is_xe && request != 0xC0106479) || item[is_xe ? 8 : 0] != (is_xe ? 1 : 4)) return false;
    const size_t header = is_xe ? 8 : 16;
    const std::uint32_t count = local_bytes > 0 ? 2 : 1;
    std::vector<std::uint64_t> reply(header / 8 + size_t{count} * 11);
    reply[0] = count;
    reply[header / 8 + 1] = 64 * kGiB;
    if (count == 2) {
      reply[header / 8 + 11] = 1;
      reply[header / 8 + 12] = static_cast<std::uint64_t>(local_bytes);
      reply[header / 8 + 13] = static_cast<std::uint64_t>(is_xe ? local_used : local_bytes - local_used);
    }
    const auto size = static_cast<std::uint32_t>(reply.size() * 8);
    char* size_field = item + (is_xe ? 12 : 8);
    if (std::memcmp(size_field, &size, sizeof size) == 0) std::memcpy(pointer_at(item + 16), reply.data(), size);
    std::memcpy(size_field, &size, sizeof size);
    return true;
  }

  Listing list() {
    back_end = open_drm(root.path(), [this](const std::filesystem::path&, unsigned long request, void* query) {
      return local_bytes >= 0 && answer(request, static_cast<char*>(query));
    });
    return back_end->list();
  }

  Folder root;
  int nodes = 0;
  Bytes local_bytes = 0;  // of an Intel card; below 0 the ioctl fails
  Bytes local_used = 0;
  std::unique_ptr<BackEnd> back_end;
};

TEST_F(Cards, AnMi210IsKnownToRocmByItsId) {
  add_node(0, 0, 0, "0", 256 * kGiB);
  add_node(11743, 128, 25344, "1801979520617338022", 64 * kGiB);
  add_amd(128, "0000:63:00.0", 64 * kGiB);
  const Description card = list().devices.at(0);
  EXPECT_EQ(card.selector, "GPU-1901ead3a2ecd4a6");
  EXPECT_EQ(format_pci(card.pci), "0000:63:00.0");
  EXPECT_EQ(card.properties.at("architecture"), "gfx90a");
  EXPECT_EQ(card.bytes, 64 * kGiB);
  EXPECT_FALSE(card.shares_host_memory);
  EXPECT_EQ(back_end->read({}).at(0).used, 10964992);
}

TEST_F(Cards, PartitionsHaveTheirBanksSizeAndGoByIndex) {
  add_node(24248, 128, 2560, "598046273873802902", 48 * kGiB);
  add_node(24249, 129, 2561, "598046273873802902", 48 * kGiB);
  add_amd(128, "0000:0a:00.0", 192 * kGiB);
  root.write("dev/dri/renderD129", "");
  root.write(folder_of(129) + "uevent", "MODALIAS=platform:amdgpu_xcp_1\n");
  root.write("dev/dri/renderD130", "");
  root.write(folder_of(130) + "uevent", "MODALIAS=platform:amdgpu_xcp_2\n");
  const Listing listing = list();
  ASSERT_EQ(listing.devices.size(), 2U);
  for (const Description& partition : listing.devices) {
    EXPECT_EQ(partition.bytes, 48 * kGiB);
    EXPECT_EQ(partition.selector, "");
    EXPECT_FALSE(partition.tells_total);
  }
  EXPECT_EQ(listing.devices[1].ordinal, 1);
  EXPECT_EQ(format_pci(listing.devices[1].pci), "0000:0a:00.1");
}

TEST_F(Cards, AContainerCountsOnlyThoseThatItCanOpen) {
  add_node(1, 128, 0x300, "0", 16 * kGiB);
  add_node(2, 129, 0x400, "0", 16 * kGiB);
  add_amd(128, "0000:03:00.0", 16 * kGiB);
  add_amd(129, "0000:04:00.0", 16 * kGiB);
  add_card(130, "nvidia", "0000:05:00.0");
  std::filesystem::remove(root.path() / "dev/dri/renderD128");
  const Listing listing = list();
  ASSERT_EQ(listing.devices.size(), 1U);
  EXPECT_EQ(format_pci(listing.devices[0].pci), "0000:04:00.0");
  EXPECT_EQ(listing.devices[0].ordinal, 0);
}

TEST_F(Cards, AnApuWithALargeCarveOutIsKnownByItsBanks) {
  add_node(7, 128, 0xc400, "0", 30 * kGiB);
  add_amd(128, "0000:c4:00.0", 4 * kGiB);
  const Description card = list().devices.at(0);
  EXPECT_TRUE(card.shares_host_memory);
  EXPECT_EQ(card.bytes, 34 * kGiB);
}

TEST_F(Cards, InAContainerKfdsFolderForAnIdIsAStrangers) {
  add_node(7, 128, 0x300, "0", 16 * kGiB);
  add_amd(128, "0000:03:00.0", 16 * kGiB);
  root.write("sys/class/kfd/kfd/proc/42/vram_7", "1048576\n");
  open_in(42, 5, "/dev/dri/renderD128", "");
  list();
  EXPECT_EQ(back_end->read({42}).at(0).processes.size(), 1U);
  root.write("proc/self/ns/net", "");
  std::filesystem::create_symlink("pid:[4026532201]", root.path() / "proc/self/ns/pid");
  EXPECT_TRUE(back_end->read({42}).at(0).processes.empty());
}

TEST_F(Cards, AnApuSharesHostMemoryAndItsGttCounts) {
  add_amd(128, "0000:c4:00.0", 512 * kMiB);
  open_in(7, 5, "/dev/dri/renderD128",
          "drm-pdev:\t0000:c4:00.0\ndrm-client-id:\t9\ndrm-memory-vram:\t5348 KiB\ndrm-memory-gtt: \t25258000 KiB\n");
  EXPECT_TRUE(list().devices.at(0).shares_host_memory);
  EXPECT_EQ(back_end->read({7}).at(0).processes.at(0).bytes, (5348 + 25258000) * kKiB);
}

TEST_F(Cards, AClientCountsOnceAndRocmsFigureIsNotAdded) {
  add_node(11743, 128, 25344, "1", 64 * kGiB);
  add_amd(128, "0000:63:00.0", 64 * kGiB);
  const auto client = [](int id, int mib) {
    return fmt::format("drm-pdev:\t0000:63:00.0\ndrm-client-id:\t{}\ndrm-total-vram:\t{} MiB\n", id, mib);
  };
  open_in(7, 5, "/dev/dri/renderD128", client(1, 100));
  open_in(7, 6, "/dev/dri/renderD128", client(1, 100));
  open_in(7, 7, "/dev/dri/renderD128", client(2, 30));
  open_in(7, 8, "/dev/null", client(3, 999));
  open_in(8, 5, "/dev/dri/renderD128", client(1, 100));
  open_in(9, 5, "/dev/dri/renderD128", client(4, 50));
  root.write("sys/class/kfd/kfd/proc/9/vram_11743", fmt::format("{}\n", 400 * kMiB));
  list();
  std::vector<Bytes> sizes;
  const std::vector<Reading> readings = back_end->read({7, 8, 9, 10});
  for (const ListedProcess& process : readings.at(0).processes) sizes.push_back(process.bytes / kMiB);
  EXPECT_THAT(sizes, testing::ElementsAre(130, 0, 400));
}

TEST_F(Cards, AFileThatCannotBeReadIsNamed) {
  add_amd(128, "0000:03:00.0", 16 * kGiB);
  add_amd(129, "0000:04:00.0", 16 * kGiB);
  root.write(folder_of(128) + "mem_info_vram_total", "");
  const Listing listing = list();
  EXPECT_EQ(listing.devices.size(), 1U);
  EXPECT_THAT(listing.problems, testing::ElementsAre(testing::HasSubstr("renderD128/device/mem_info_vram_total")));

  std::filesystem::remove(root.path() / folder_of(129) / "mem_info_vram_used");
  const Reading unread = back_end->read({}).at(0);
  EXPECT_THAT(unread.problem, testing::HasSubstr("mem_info_vram_used"));
  EXPECT_FALSE(unread.used || unread.is_gone);
  std::filesystem::remove_all(root.path() / "sys/class/drm/renderD129");
  EXPECT_TRUE(back_end->read({}).at(0).is_gone);
}

TEST_F(Cards, IntelsTellTheirSizeAndWithPrivilegeTheirUse) {
  for (const char* driver : {"i915", "xe"}) {
    add_card(128, driver, "0000:b5:00.0");
    local_bytes = 6 * kGiB;
    local_used = 0;
    EXPECT_EQ(list().devices.at(0).bytes, 6 * kGiB);
    EXPECT_EQ(back_end->read({}).at(0).used, std::nullopt);
    local_used = 70 * kMiB;
    list();
    EXPECT_EQ(back_end->read({}).at(0).used, 70 * kMiB);
    local_bytes = 0;
    EXPECT_TRUE(list().devices.at(0).shares_host_memory);
    local_bytes = -1;
    EXPECT_THAT(list().problems, testing::ElementsAre(testing::HasSubstr("/dev/dri/renderD128")));
  }
}

TEST(Fdinfo, EachDriversKeysAreRead) {
  const auto in_kib = [](std::string_view text) {
    const DrmClient client = parse_fdinfo(text);
    return std::pair(client.local / kKiB, client.system / kKiB);
  };
  using Sizes = std::pair<Bytes, Bytes>;
  EXPECT_EQ(in_kib("drm-memory-vram:\t76 KiB\ndrm-memory-gtt: \t44 KiB\ndrm-memory-cpu: \t6200 KiB\n"
                   "amd-requested-vram:\t76 KiB\n"),
            Sizes(76, 44));
  EXPECT_EQ(in_kib("drm-total-vram:\t44564 KiB\ndrm-resident-vram:\t44564 KiB\ndrm-memory-vram:\t44564 KiB\n"),
            Sizes(44564, 0));
  EXPECT_EQ(in_kib("pdev:\t0000:83:00.0\nvram mem:\t2048 kB\ngtt mem:\t8 kB\n"), Sizes(2048, 8));
  EXPECT_EQ(in_kib("drm-total-system:\t0\ndrm-total-gtt:\t192 KiB\ndrm-total-vram0:\t23992 KiB\n"
                   "drm-shared-vram0:\t16 MiB\ndrm-total-vram1:\t1 MiB\ndrm-total-cycles-rcs:\t7655183225\n"),
            Sizes(23992 + 1024, 192));
  EXPECT_EQ(in_kib("drm-total-system0:\t24 KiB\ndrm-total-local0:\t8448 KiB\ndrm-resident-local0:\t4 KiB\n"
                   "drm-total-stolen-local0:\t8192\n"),
            Sizes(8448, 24));
  EXPECT_EQ(in_kib("no colon\n:\ndrm-total-vram:\n"), Sizes(0, 0));
}

}  // namespace
}  // namespace testberth::devices

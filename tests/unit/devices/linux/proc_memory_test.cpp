#include "devices/back_ends/linux/proc_memory.h"

#include <gtest/gtest.h>

#include "folder.h"

namespace testberth::devices {
namespace {

// A machine of 16 GiB with 12 available, as /proc and /sys show it.
class Host : public testing::Test {
 protected:
  Host() {
    root.write("proc/meminfo", "MemTotal:       16777216 kB\nMemFree: 1 kB\nMemAvailable:   12582912 kB\n");
    root.write("proc/vmstat", "pgfault 9\noom_kill 7\n");
  }

  Folder root;
};

TEST_F(Host, WithNoCgroupIsTheMachine) {
  const ProcMemory host(root.path());
  EXPECT_EQ(host.device().id, "host");
  EXPECT_EQ(host.device().bytes, 16 * kGiB);
  EXPECT_EQ(host.used(), 4 * kGiB);
  EXPECT_EQ(host.oom_kills(), 7);
}

TEST_F(Host, LeavesOutANodeThatIsACardsMemory) {
  root.write("proc/driver/nvidia/gpus/0009:01:00.0/numa_status", "Node: 1\nStatus: online\n");
  root.write("sys/devices/system/node/node1/meminfo", "Node 1 MemTotal: 6291456 kB\nNode 1 MemFree: 5242880 kB\n");
  const ProcMemory host(root.path());
  EXPECT_EQ(host.device().bytes, 10 * kGiB);
  EXPECT_EQ(host.used(), 3 * kGiB);
}

TEST_F(Host, HasTheTightestLimitAboveItInCgroupV2) {
  root.write("proc/self/cgroup", "0::/ci/job\n");
  root.write("proc/self/mountinfo",
             "1 0 8:1 / / rw - ext4 /dev/a rw\n2 1 0:5 / /sys/fs/cgroup rw shared:9 - cgroup2 cgroup2 rw\n");
  root.write("sys/fs/cgroup/ci/job/memory.max", "max\n");
  root.write("sys/fs/cgroup/ci/job/memory.events", "oom 5\noom_kill 2\n");
  root.write("sys/fs/cgroup/ci/memory.max", std::to_string(4 * kGiB));
  root.write("sys/fs/cgroup/ci/memory.high", "max\n");
  root.write("sys/fs/cgroup/ci/memory.current", std::to_string(3 * kGiB));
  root.write("sys/fs/cgroup/ci/memory.stat", fmt::format("anon 1\ninactive_file {0}\nactive_file {0}\n", kGiB));
  const ProcMemory host(root.path());
  EXPECT_NE(host.device().id, "host");
  EXPECT_EQ(host.device().bytes, 4 * kGiB);
  EXPECT_EQ(host.used(), kGiB);
  EXPECT_EQ(host.oom_kills(), 2);
}

TEST_F(Host, HasItsContainersLimitInCgroupV1) {
  root.write("proc/self/cgroup", "4:memory:/docker/abc\n0::/\n");
  root.write("proc/self/mountinfo", "2 1 0:5 /docker/abc /sys/fs/cgroup/memory ro - cgroup cgroup rw,memory\n");
  root.write("sys/fs/cgroup/memory/memory.stat",
             fmt::format("hierarchical_memory_limit {}\ntotal_inactive_file {}\n", 2 * kGiB, kMiB));
  root.write("sys/fs/cgroup/memory/memory.usage_in_bytes", std::to_string(kGiB));
  const ProcMemory host(root.path());
  EXPECT_EQ(host.device().bytes, 2 * kGiB);
  EXPECT_EQ(host.used(), kGiB - kMiB);
}

}  // namespace
}  // namespace testberth::devices

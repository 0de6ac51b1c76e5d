#include "folder.h"

#include <gtest/gtest.h>
#include <sys/stat.h>

#include <atomic>
#include <thread>

#include "platform/system.h"

namespace testberth::ledger {
namespace {

TEST(Ledger, ItsFolderIsNeverClosedToOtherUsers) {
  const Folder folder;
  const std::filesystem::path path = folder.path() / "ledger";
  std::atomic<bool> was_closed = false;
  std::jthread onlooker([&](const std::stop_token& stop) {
    for (struct stat status{}; !stop.stop_requested();) {
      if (stat(path.c_str(), &status) == 0 && (status.st_mode & 07777U) != 01777) was_closed = true;
    }
  });
  for (int round = 0; round < 300; ++round) {
    ASSERT_TRUE(platform::native_system()->open_lease_store(path));
    std::filesystem::remove(path);
  }
  EXPECT_FALSE(was_closed);
}

TEST(Ledger, RefusesASymbolicLink) {
  const Folder folder;
  std::filesystem::create_directory_symlink(folder.path(), folder.path() / "link");
  EXPECT_FALSE(platform::native_system()->open_lease_store(folder.path() / "link"));
}

}  // namespace
}  // namespace testberth::ledger

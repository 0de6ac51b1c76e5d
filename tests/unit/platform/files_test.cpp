#include "platform/files.h"

#include <gmock/gmock.h>

#include "folder.h"
#include "platform/file_lock.h"

namespace testberth::platform {
namespace {

TEST(Files, NamesOutsideAsciiSurviveEveryWayInAndOut) {
  const Folder folder;
  const std::string name = "\u00e9\u65e5\U0001F680.txt";
  ASSERT_TRUE(replace_file(folder.text(name), "a\r\nb"));
  ASSERT_TRUE(append_file(folder.text(name), "\n"));
  EXPECT_EQ(read_file(folder.path() / u8"\u00e9\u65e5\U0001F680.txt").value(), "a\r\nb\n");
  EXPECT_THAT(entry_names(folder.path()), testing::ElementsAre(name));
}

TEST(Files, AReplacedFileIsAnotherOneAndLeavesNoDraft) {
  const Folder folder;
  folder.write("a", "old");
  const std::uint64_t before = identity_of(folder.path() / "a");
  ASSERT_TRUE(replace_file(folder.path() / "a", "new"));
  EXPECT_THAT(identity_of(folder.path() / "a"), testing::AllOf(testing::Ne(0), testing::Ne(before)));
  EXPECT_THAT(entry_names(folder.path()), testing::ElementsAre("a"));
}

TEST(Files, WhatCannotBeReadIsRefusedByName) {
  const Folder folder;
  folder.write("big", std::string(2 * kMiB, 'x'));
  EXPECT_EQ(read_bounded(folder.path() / "big", kMiB).error().message, folder.text("big") + " is larger than 1 MiB");
  EXPECT_EQ(read_bounded(folder.path()).error().message, "cannot read " + folder.text() + ": Is a directory");
  EXPECT_EQ(check_access(folder.path() / "none", Access::kRead), std::errc::no_such_file_or_directory);
}

TEST(Wildcards, AreTheUnixShellsOnEverySystem) {
  for (const auto& [pattern, name] : {std::pair{"*.o", "a.o"},
                                      {"a*b*c", "abxbcc"},
                                      {"?", "x"},
                                      {"[a-c]x", "bx"},
                                      {"[!a]", "b"},
                                      {"[]]", "]"},
                                      {"[a-]", "-"},
                                      {"\\*", "*"},
                                      {"a[", "a["},
                                      {"**", ""}})
    EXPECT_TRUE(matches_wildcards(pattern, name)) << pattern;
  for (const auto& [pattern, name] :
       {std::pair{"*.o", "a.O"}, {"*.o", "a.obj"}, {"?", ""}, {"[a-c]", "d"}, {"[!a]", "a"}, {"\\?", "x"}, {"", "a"}})
    EXPECT_FALSE(matches_wildcards(pattern, name)) << pattern;
}

TEST(Locks, AFolderHasOneHolderByWhateverPath) {
  const Folder folder;
  const Folder other;
  Descriptor lock = lock_folder(folder.path());
  ASSERT_TRUE(lock);
  EXPECT_FALSE(lock_folder(folder.path() / ".." / folder.path().filename()));
  EXPECT_TRUE(lock_folder(other.path()));
  lock.close();
  EXPECT_TRUE(lock_folder(folder.path()));
}

TEST(Locks, AMarkIsFreeOnceItsLastHolderIsGone) {
  const Folder folder;
  folder.write("log", "");
  Descriptor first = hold_mark(folder.path() / "log", 7);
  Descriptor second = hold_mark(folder.path() / "log", 7);
  first.close();
  EXPECT_FALSE(is_mark_free(folder.path() / "log", 7));
  EXPECT_TRUE(is_mark_free(folder.path() / "log", 8));
  second.close();
  EXPECT_TRUE(is_mark_free(folder.path() / "log", 7));
}

}  // namespace
}  // namespace testberth::platform

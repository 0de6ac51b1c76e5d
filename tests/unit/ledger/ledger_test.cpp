#include "ledger/ledger.h"

#include <gmock/gmock.h>

#include <filesystem>
#include <fstream>
#include <thread>

#include "folder.h"
#include "platform/files.h"
#include "platform/system.h"
#include "property.h"

namespace testberth::ledger {
namespace {

Ledger ledger_in(const std::string& folder) {
  return Ledger(platform::native_system()->open_lease_store(folder).value());
}

RunEntry entry_with(Bytes reserved, const std::string& name = "a") {
  return {{.label = "someone",
           .leases = {{.id = "1:0",
                       .name = name,
                       .born = 2.5,
                       .waiting_since = 3,
                       .shares = {{reserved, 1, 2, 1, true}},
                       .locks = {"x"},
                       .is_evictable = true}}},
          {"gpu"}};
}

Bytes seen_by(Ledger& ledger) {
  ledger.look();
  Bytes total = 0;
  for (const RunEntry* entry : ledger.others()) total += entry->run.leases.at(0).in(0).reserved;
  return total;
}

TEST(Ledger, ShowsTheEntriesOfOtherRunsUntilTheyAreGone) {
  const Folder folder;
  Ledger observer = ledger_in(folder.text("ledger"));
  {
    Ledger run = ledger_in(folder.text("ledger"));
    ASSERT_TRUE(run.publish(entry_with(500, "a long name")));
    EXPECT_EQ(seen_by(observer), 500);
    EXPECT_EQ(seen_by(run), 0);
    ASSERT_TRUE(run.publish(entry_with(150)));
    EXPECT_EQ(seen_by(observer), 150);
    EXPECT_EQ(observer.others().at(0)->run.leases, entry_with(150).run.leases);
  }
  EXPECT_EQ(seen_by(observer), 0);
  EXPECT_THAT(platform::entry_names(folder.path() / "ledger"), testing::Each("locks"));  // which Windows has
}

TEST(Ledger, AnEntryWithoutItsLockCountsForNothingAndIsRemoved) {
  const Folder folder;
  Ledger observer = ledger_in(folder.text());
  std::ofstream(folder.path() / "7.run") << sealed({1, body_of(entry_with(500))});
  EXPECT_EQ(seen_by(observer), 0);
  ASSERT_TRUE(platform::native_system()->open_lease_store(folder.text()));
  EXPECT_THAT(platform::entry_names(folder.path()), testing::Each("locks"));
}

TEST(Ledger, AReserveLockThatIsNeverLetGoLapsesAndItsOwnerIsTold) {
  const Folder folder;
  Ledger stopped = ledger_in(folder.text());
  Ledger run = ledger_in(folder.text());
  EXPECT_TRUE(stopped.store().try_lock());
  while (!run.store().try_lock())
    std::this_thread::sleep_for(std::chrono::duration<double>(run.store().pause_before_next_try()));
  EXPECT_FALSE(stopped.store().unlock());
}

TEST(LedgerEntry, NamesCannotAddFields) {
  const auto entry = entry_in(body_of(entry_with(5, "a\t1\t\nshare\t9\t9\t9\t9\t0\t")));
  ASSERT_TRUE(entry);
  EXPECT_EQ(entry->run.leases.at(0).shares, entry_with(5).run.leases[0].shares);
}

TEST(LedgerEntry, AnyDamageToTheBodyIsNoticedAndNoneBreaksTheReader) {
  check_property(500, [] {
    std::string body = body_of(entry_with(500));
    std::string text = sealed({1, body});
    const auto place = pick<size_t>(0, body.size() - 1);
    body[place] = static_cast<char>(body[place] + pick(1, 255));
    text.replace(text.size() - body.size(), body.size(), body);
    RC_ASSERT(!unseal(text));
    for (const PublishedLease& lease : entry_in(body).value_or(RunEntry()).run.leases)
      RC_ASSERT(lease.in(0).reserved >= 0);
  });
  EXPECT_FALSE(unseal("testberth-ledger-2" + sealed({1, ""}).substr(18)));
}

}  // namespace

}  // namespace testberth::ledger

// Readers skip what they do not know, so a renamed member would be lost without a word. These samples notice.
#include <gtest/gtest.h>

#include <nlohmann/json.hpp>
#include <set>

#include "base/text.h"
#include "journal/codec.h"
#include "ledger/entry.h"
#include "os/files.h"

namespace testberth {
namespace {

std::string stored_sample(const std::string& name) {
  return os::read_file("samples/" + name).value();
}

void expect_nothing_lost(std::string_view stored, const std::string& rewritten) {
  for (const auto& change : nlohmann::json::diff(nlohmann::json::parse(stored), nlohmann::json::parse(rewritten)))
    EXPECT_EQ(change["op"], "add") << change << " in " << stored;
}

TEST(Formats, EveryKindOfEventOfFormat1KeepsItsMembersAndValues) {
  const std::string text = stored_sample("events-1.jsonl");
  std::set<size_t> kinds;
  for (const std::string_view line : split(trim(text), '\n')) {
    const journal::Entry entry = journal::decode(line).value().value();
    expect_nothing_lost(line, journal::encode(entry.time, entry.event));
    kinds.insert(entry.event.index());
  }
  EXPECT_EQ(kinds.size(), std::variant_size_v<Event>) << "add a line for the new kind to the sample";
}

TEST(Formats, AValueFromALaterReleaseReadsAsOtherAndNeverAsAPass) {
  const auto read = [](const char* line) { return journal::decode(line).value().value().event; };
  const auto ended = std::get<Ended>(
      read(R"({"event":"ended","time":1,"verdict":{"status":"new","cause":"new"},"measurement":{"gauge":"new"}})"));
  EXPECT_EQ(ended.verdict.status, Status::kFailed);
  EXPECT_EQ(ended.verdict.cause, Cause::kOther);
  EXPECT_EQ(ended.measurement.gauge, Gauge::kOther);
  EXPECT_TRUE(is_void(std::get<Settle>(read(R"({"event":"settle","time":1,"fate":"new"})")).fate));
  const auto checked = std::get<BudgetsChecked>(
      read(R"({"event":"budgets-checked","time":1,"baselines":[{"key":{"kind":"test","measure":"new"},"figure":1}]})"));
  EXPECT_TRUE(checked.baselines.empty());
}

TEST(Formats, AStepOfFormat1KeepsItsMembers) {
  const std::string line = stored_sample("job-log-1.jsonl");
  expect_nothing_lost(line, journal::encode(journal::decode_step(line).value()));
}

TEST(Formats, ALedgerPageOfFormat1IsRead) {
  const std::string text = stored_sample("ledger-1.txt");
  const ledger::Envelope envelope = ledger::unseal(text).value();
  const ledger::RunEntry page = ledger::entry_in(envelope.body).value();
  const PublishedLease lease{.id = "7:0",
                             .parent = "5:2",
                             .name = "resnet",
                             .born = 1.5,
                             .serial = 3,
                             .since = 2.5,
                             .waiting_since = 3.5,
                             .idle_since = 4.5,
                             .shares = {{300, 200, 400, 1, true}},
                             .locks = {"database"},
                             .cores = 1.5,
                             .is_server = true,
                             .is_evictable = true};
  EXPECT_EQ(envelope.heartbeat, 9.5);
  EXPECT_EQ(page.pools, std::vector<std::string>{"GPU-0"});
  EXPECT_EQ(page.run,
            (Peer{.label = "job 8841 in /builds/a", .family = "8841", .wants_cores = true, .leases = {lease}}));
}

}  // namespace
}  // namespace testberth

#include "ledger/page.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <iterator>

#include "core/text.h"

namespace testberth::ledger {
namespace {

constexpr std::string_view kMagic = "testberth-ledger-1";
constexpr size_t kLongestText = 240;
constexpr std::int64_t kLargestNumber = std::int64_t{1} << 48U;  // so that no sum of them overflows
constexpr std::int64_t kMostSeats = 1024;

std::int64_t milliseconds(Seconds seconds) {
  return std::llround(seconds * 1000);
}

std::string as_field(std::string_view text) {
  std::string field(text.substr(0, kLongestText));
  std::ranges::replace_if(
      field, [](char c) { return c == '\t' || c == '\n'; }, ' ');
  return field;
}

// Takes one line apart. A field that is missing or absurd spoils it.
class Fields {
 public:
  explicit Fields(std::string_view line) : rest_(line) {}

  std::string text() {
    const size_t end = rest_.find('\t');
    is_sound_ &= end != std::string_view::npos;
    const std::string_view field = rest_.substr(0, std::min(end, kLongestText));
    rest_.remove_prefix(is_sound_ ? end + 1 : rest_.size());
    return std::string(field);
  }

  std::int64_t number(std::int64_t most = kLargestNumber) {
    const std::int64_t value = parse_integer(text()).value_or(-1);
    is_sound_ &= value >= 0 && value <= most;
    return is_sound_ ? value : 0;
  }

  Seconds time() { return static_cast<Seconds>(number()) / 1000; }

  std::optional<Seconds> time_if_any() {
    const Seconds value = time();
    return value > 0 ? std::optional(value) : std::nullopt;
  }

  [[nodiscard]] bool is_sound() const { return is_sound_; }

 private:
  std::string_view rest_;
  bool is_sound_ = true;
};

Stake stake_in(Fields& fields) {
  Stake stake{
      fields.text(), fields.text(),        fields.text(),       fields.time(), static_cast<size_t>(fields.number()),
      fields.time(), fields.time_if_any(), fields.time_if_any()};
  stake.cores = static_cast<double>(fields.number()) / 1000;
  for (bool* flag : {&stake.is_in_line, &stake.is_server, &stake.is_stopping, &stake.is_evictable, &stake.has_ties})
    *flag = fields.number(1) == 1;
  return stake;
}

}  // namespace

std::string body_of(const Page& page) {
  std::string body =
      fmt::format("run\t{}\t{}\t{:d}\t", as_field(page.run.label), as_field(page.run.family), page.run.wants_cores);
  const auto out = std::back_inserter(body);
  for (const std::string& pool : page.pools) fmt::format_to(out, "\npool\t{}\t", as_field(pool));
  for (const Stake& stake : page.run.stakes) {
    fmt::format_to(out, "\nstake\t{}\t{}\t{}\t{}\t{}\t{}\t{}\t{}\t{}\t{:d}\t{:d}\t{:d}\t{:d}\t{:d}\t", stake.id,
                   as_field(stake.parent), as_field(stake.name), milliseconds(stake.born), stake.serial,
                   milliseconds(stake.since), milliseconds(stake.waiting_since.value_or(0)),
                   milliseconds(stake.idle_since.value_or(0)), milliseconds(stake.cores), stake.is_in_line,
                   stake.is_server, stake.is_stopping, stake.is_evictable, stake.has_ties);
    for (const Stake::Share& share : stake.shares) {
      const auto bounded = [](Bytes bytes) { return std::clamp<Bytes>(bytes, 0, kLargestNumber); };
      fmt::format_to(out, "\nshare\t{}\t{}\t{}\t{}\t{:d}\t", bounded(share.reserved), bounded(share.used),
                     bounded(share.wanted), share.seats, share.is_exclusive);
    }
    for (const std::string& lock : stake.locks) fmt::format_to(out, "\nlock\t{}\t", as_field(lock));
  }
  return body += '\n';
}

std::string sealed(const Envelope& envelope) {
  return fmt::format("{}\t{}\t{}\t{}\t\n{}", kMagic, milliseconds(envelope.heartbeat), envelope.body.size(),
                     digest_of(envelope.body), envelope.body);
}

std::optional<Envelope> unseal(std::string_view text) {
  const size_t end = text.find('\n');
  Fields header(text.substr(0, end));
  if (end == std::string_view::npos || header.text() != kMagic) return std::nullopt;
  const Envelope envelope{header.time(), text.substr(end + 1, static_cast<size_t>(header.number()))};
  return header.text() == digest_of(envelope.body) && header.is_sound() ? std::optional(envelope) : std::nullopt;
}

std::optional<Page> page_in(std::string_view body) {
  Page page;
  std::vector<Stake>& stakes = page.run.stakes;
  for (const std::string_view line : split(body, '\n')) {
    Fields fields(line);
    const std::string kind = fields.text();
    if (kind == "run") {
      page.run.label = fields.text();
      page.run.family = fields.text();
      page.run.wants_cores = fields.number(1) == 1;
    } else if (kind == "pool") {
      page.pools.push_back(fields.text());
    } else if (kind == "stake") {
      stakes.push_back(stake_in(fields));
    } else if (kind == "share" && !stakes.empty()) {
      stakes.back().shares.push_back({fields.number(), fields.number(), fields.number(),
                                      static_cast<int>(fields.number(kMostSeats)), fields.number(1) == 1});
    } else if (kind == "lock" && !stakes.empty()) {
      stakes.back().locks.push_back(fields.text());
    }
    if (!fields.is_sound()) return std::nullopt;
  }
  return page;
}

}  // namespace testberth::ledger

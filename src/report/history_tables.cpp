#include "report/history_tables.h"

#include <fmt/chrono.h>

#include <algorithm>

#include "base/text.h"
#include "model/outcome.h"

namespace testberth::report {
namespace {

constexpr size_t kRowsInRanking = 10;

std::string size_or_dash(std::optional<Bytes> bytes) {
  return bytes ? format_size(*bytes) : "-";
}

std::string columns_of(const Profile& profile) {
  return fmt::format("{:>9}{:>10}{:>9}{:>10}", size_or_dash(profile.gpu),
                     profile.host > 0 ? format_size(profile.host) : "-", format_duration(profile.seconds),
                     size_or_dash(profile.output_bytes));
}

std::string column_titles() {
  return fmt::format("{:>9}{:>10}{:>9}{:>10}", "GPU", "host", "time", "output");
}

std::string shown_name(const Known& known) {
  return printable(known.name) +
         (known.occurrence > 0 ? fmt::format(" (number {} of that name)", known.occurrence + 1) : "");
}

// Those with a score of 0 are left out.
std::string ranking(std::string_view title, const std::vector<Known>& all, Role role, double (*score)(const Profile&)) {
  std::vector<const Known*> ranked;
  for (const Known& known : all) {
    if (known.role == role && score(known.profiles.front()) > 0) ranked.push_back(&known);
  }
  if (ranked.empty()) return "";
  std::ranges::stable_sort(ranked, std::greater(), [&](const Known* known) { return score(known->profiles.front()); });
  ranked.resize(std::min(ranked.size(), kRowsInRanking));
  std::string text = fmt::format("\n{}\n{}\n", title, column_titles());
  for (const Known* known : ranked) {
    const Profile& profile = known->profiles.front();
    text += fmt::format("{}  {}{}{}\n", columns_of(profile), shown_name(*known),
                        profile.lower_bound ? ", has not passed" : "",
                        profile.flaky_passes > 0
                            ? fmt::format(", {} of {} passes only when repeated", profile.flaky_passes, profile.passes)
                            : "");
  }
  return text;
}

std::string on_device(const Profile& profile) {
  return profile.device_kind.empty() ? "" : " on " + printable(profile.device_kind);
}

}  // namespace

std::string history_overview(const std::string& title, const std::vector<Known>& all) {
  if (all.empty()) return fmt::format("{} has no history yet. --test-dir names another folder.\n", title);
  std::string counts;
  for (const Role role : {Role::kTest, Role::kStep, Role::kCommand, Role::kCompile}) {
    const auto count = static_cast<size_t>(std::ranges::count(all, role, &Known::role));
    if (count > 0) counts = appended(counts, ", ", count_of(count, name_of(role)));
  }
  const auto memory = [](const Profile& profile) {
    return static_cast<double>(std::max(profile.gpu.value_or(0), profile.host));
  };
  const auto time = [](const Profile& profile) { return profile.seconds; };
  const auto flakiness = [](const Profile& profile) {
    return profile.flaky_passes / std::max<double>(profile.passes, 1);
  };
  return fmt::format("History of {}: {}\n", title, counts) + ranking("Largest tests:", all, Role::kTest, memory) +
         ranking("Slowest tests:", all, Role::kTest, time) + ranking("Flakiest tests:", all, Role::kTest, flakiness) +
         ranking("Slowest steps:", all, Role::kStep, time) + ranking("Largest commands:", all, Role::kCommand, memory) +
         ranking("Largest compiles:", all, Role::kCompile, memory);
}

std::string trend_table(const Known& known, const std::vector<PastAttempt>& attempts) {
  std::string text = fmt::format("{} {}\n  {:<16}{}\n", name_of(known.role), shown_name(known), "UTC", column_titles());
  for (size_t place = attempts.size(); place-- > 0;) {
    const PastAttempt& attempt = attempts[place];
    constexpr std::int64_t kLatestPrintable = std::int64_t{1} << 37U;
    text += fmt::format("  {:%Y-%m-%d %H:%M}{}  {}{}\n",
                        fmt::gmtime(std::clamp<std::int64_t>(attempt.unix_time, 0, kLatestPrintable)),
                        columns_of(attempt.took),
                        attempt.took.lower_bound ? "failed or cut short"
                        : attempt.is_flaky       ? "passed when repeated"
                                                 : "passed",
                        on_device(attempt.took));
  }
  for (const Profile& profile : known.profiles) {
    text += fmt::format("  {:<16}{}{}{}\n", profile.lower_bound ? "at least" : "expected", columns_of(profile),
                        profile.device_kind.empty() ? "" : " " + on_device(profile),
                        profile.traits.needs_quiet ? "  with no neighbours" : "");
  }
  return text + "\n";
}

}  // namespace testberth::report

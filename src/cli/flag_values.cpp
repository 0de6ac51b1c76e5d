#include "cli/flag_values.h"

#include "base/shell_words.h"
#include "platform/clock.h"
#include "platform/this_process.h"
#include "slurm/commands.h"

namespace testberth::cli {

Result<int> parse_positive(const std::string& text) {
  auto count = parse_count(text);
  return count == 0 ? fail("0 leaves no room for any test") : count;
}

Result<int> parse_jobs(const std::string& text) {
  if (text.empty()) return std::max(2, static_cast<int>(platform::usable_cpus().size()));
  TRY_LET(count, parse_count(text));
  return count == 0 ? run::kUnboundedJobs : std::min(count, run::kUnboundedJobs);
}

Result<SizeSpec> parse_limit(const std::string& text) {
  auto size = parse_size(text);
  return size && size->value == 0 ? fail("a limit of '{}' leaves no room for any test", text) : size;
}

Result<Bytes> parse_amount(const std::string& text) {
  TRY_LET(size, parse_size(text));
  if (size.is_share || size.of(0) < kKiB) return fail("'{}' is not an amount of 1KiB or more", text);
  return size.of(0);
}

Result<std::string> parse_path(const std::string& text) {
  if (text.empty()) return fail("the path is empty");
  return text;
}

Result<Shard> parse_shard(const std::string& text) {
  constexpr int kMostShards = 10'000;
  const size_t slash = text.find('/');
  const auto index = parse_integer(text.substr(0, slash));
  const auto count = slash == std::string::npos ? std::nullopt : parse_integer(text.substr(slash + 1));
  if (!index || !count) return fail("'{}' is not a shard like 2/3, the second of three", text);
  if (*count < 1 || *count > kMostShards) return fail("'{}': there can be 1 to {} shards", text, kMostShards);
  if (*index < 1 || *index > *count)
    return fail("there is no shard {0}/{1}; they go from 1/{1} to {1}/{1}", *index, *count);
  return Shard{static_cast<int>(*index), static_cast<int>(*count)};
}

Result<Seconds> parse_silence(const std::string& text) {
  TRY_LET(seconds, parse_duration(text));
  if (seconds < 2) return fail("'{}' is shorter than 2s, which a healthy job may be silent for", text);
  return seconds;
}

Result<> add_sbatch_options(std::vector<std::string>& options, const std::string& text) {
  const ShellWords given = shell_words(text);
  if (given.has_open_quote) return fail("a quote is not closed in: {}", text);
  options.insert(options.end(), given.words.begin(), given.words.end());
  return slurm::check_sbatch_options(options);
}

Result<Seconds> parse_stop_time(const std::string& text) {
  if (const auto seconds = platform::seconds_until(text)) return *seconds;
  return fail("'{}' is not a time of day like 07:00:00 or 07:00:00 -0400", text);
}

}  // namespace testberth::cli

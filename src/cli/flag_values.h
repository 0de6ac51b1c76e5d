// How the values of flags are read.
#pragma once

#include <string>

#include "app/options.h"
#include "base/parsing.h"

namespace testberth::cli {

Result<int> parse_positive(const std::string& text);
Result<int> parse_jobs(const std::string& text);
Result<SizeSpec> parse_limit(const std::string& text);
Result<Bytes> parse_amount(const std::string& text);
Result<std::string> parse_path(const std::string& text);
Result<Shard> parse_shard(const std::string& text);
Result<Seconds> parse_silence(const std::string& text);

// `text` is words and quotes, but no shell.
Result<> add_sbatch_options(std::vector<std::string>& options, const std::string& text);

// "HH:MM[:SS] [+hhmm]", as the seconds from now until it is next that time of day.
Result<Seconds> parse_stop_time(const std::string& text);

}  // namespace testberth::cli

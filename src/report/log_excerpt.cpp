#include "report/log_excerpt.h"

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "base/text.h"
#include "report/attempt_log.h"

namespace testberth::report {
namespace {

using Arrivals = std::vector<OutputFacts::Arrival>;

size_t colour_code_length(std::string_view text) {
  if (!text.starts_with("\x1b[")) return 0;
  const size_t last = text.find_first_not_of("0123456789;:?", 2);
  return last != std::string_view::npos && text[last] >= '@' && text[last] <= '~' ? last + 1 : 0;
}

std::string plain_lines(std::string_view text) {
  std::string plain;
  while (!text.empty()) {
    const char c = text.front();
    size_t length = printable_length(text);
    if (length > 0) {
      plain += text.substr(0, length);
    } else if (c == '\n' || c == '\t') {
      plain += c;
    } else if (c == '\r') {
      if (!text.starts_with("\r\n")) plain += '\n';
    } else if ((length = colour_code_length(text)) == 0) {
      plain += "\uFFFD";
    }
    text.remove_prefix(std::max<size_t>(length, 1));
  }
  return plain;
}

std::string bytes_at(std::ifstream& file, size_t offset, size_t count) {
  std::string bytes(count, '\0');
  file.seekg(static_cast<std::streamoff>(offset)).read(bytes.data(), static_cast<std::streamsize>(count));
  bytes.resize(static_cast<size_t>(file.gcount()));
  return bytes;
}

// `text` is at `offset` in the log. It is cut at the first line of each arrival.
void add_passages(LogExcerpt& excerpt, std::string_view text, size_t offset, size_t left_out,
                  const Arrivals& arrivals) {
  while (!text.empty()) {
    const auto next = std::ranges::upper_bound(arrivals, offset, {}, &OutputFacts::Arrival::offset);
    const size_t line_end = next == arrivals.end() ? text.size() : text.find('\n', next->offset - offset - 1);
    const size_t length = std::min(line_end, text.size() - 1) + 1;
    excerpt.push_back({plain_lines(text.substr(0, length)),
                       next == arrivals.begin() ? std::nullopt : std::optional(std::prev(next)->seconds),
                       std::exchange(left_out, 0)});
    text.remove_prefix(length);
    offset += length;
  }
}

std::optional<LogExcerpt> excerpt_of(const std::string& path, size_t begin, size_t end, size_t most,
                                     const Arrivals& arrivals) {
  std::error_code error;
  end = std::min<size_t>(end, std::filesystem::file_size(path, error));  // which a pipe or a device does not have
  if (error) return std::nullopt;
  std::ifstream file(path, std::ios::binary);
  if (!file) return std::nullopt;
  begin = std::min(begin, end);

  LogExcerpt excerpt;
  if (end - begin <= most) {
    add_passages(excerpt, bytes_at(file, begin, end - begin), begin, 0, arrivals);
    return excerpt;
  }
  // Most of it from the end, where a failure is. Both parts are cut between lines, if they have any.
  std::string head = bytes_at(file, begin, most / 4);
  std::string tail = bytes_at(file, end - (most - most / 4), most - most / 4);
  if (const size_t last = head.rfind('\n'); last != std::string::npos) head.resize(last + 1);
  if (const size_t first = tail.find('\n'); first < tail.size() / 2) tail.erase(0, first + 1);
  add_passages(excerpt, head, begin, 0, arrivals);
  add_passages(excerpt, tail, end - tail.size(), end - begin - head.size() - tail.size(), arrivals);
  return excerpt;
}

}  // namespace

std::optional<LogExcerpt> log_excerpt(const RunRecord& run, const Outcome& outcome, size_t most) {
  const Log log = log_of(run, outcome);
  const AttemptRecord& attempt = log.attempt;
  if (const std::string_view kept = kept_in_place_of_log(log); !kept.empty()) {
    const size_t left_out = kept.size() - std::min(kept.size(), most);
    return LogExcerpt{{plain_lines(kept.substr(left_out)), std::nullopt, left_out}};
  }
  if (!has_log(attempt)) return LogExcerpt();
  return excerpt_of(attempt.log, log.begin, log.end, most,
                    attempt.end && attempt.end->output ? attempt.end->output->arrivals : Arrivals());
}

std::optional<LogExcerpt> file_excerpt(const std::string& path, size_t most) {
  return excerpt_of(path, 0, std::string::npos, most, {});
}

std::vector<std::string> last_lines(const RunRecord& run, const TestRecord& test, size_t count) {
  constexpr size_t kLongestLine = 300;
  if (test.outcomes.empty()) return {};
  std::string text;
  for (const LogPassage& passage : log_excerpt(run, test.decisive(), 2 * count * kLongestLine).value_or(LogExcerpt()))
    text = (passage.left_out > 0 ? "" : text) + passage.text;
  const std::vector<std::string_view> all = split(text, '\n');
  std::vector<std::string> lines;
  for (size_t i = all.size() - std::min(all.size(), count); i < all.size(); ++i)
    lines.push_back(all[i].size() > kLongestLine ? plain_lines(all[i].substr(0, kLongestLine)) + "..."
                                                 : std::string(all[i]));
  return lines;
}

}  // namespace testberth::report

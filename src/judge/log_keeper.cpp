#include "judge/log_keeper.h"

#include <algorithm>
#include <utility>

#include "base/text.h"

namespace testberth::judge {
namespace {

constexpr Bytes kVerbatim = 64 * kKiB;
constexpr size_t kMostArrivals = 512;
constexpr size_t kStdioBuffer = 4096;

bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

// Numbers, bars and spinners change from one progress line to the next.
bool may_vary(char c) {
  return is_digit(c) || static_cast<unsigned char>(c) >= 0x80 ||
         std::string_view(" .#=>-|/\\*").find(c) != std::string_view::npos;
}

bool is_progress(std::string_view line) {
  for (const std::string_view word : {"FAIL", "fail", "Fail", "ERROR", "error", "Error"}) {
    if (line.find(word) != std::string_view::npos) return false;
  }
  for (size_t i = 1; i + 1 < line.size(); ++i) {
    if (is_digit(line[i - 1]) && (line[i] == '%' || (line[i] == '/' && is_digit(line[i + 1])))) return true;
  }
  return line.ends_with('\r');
}

bool is_update_of(std::string_view earlier, std::string_view line) {
  if (earlier == line) return true;
  for (size_t a = 0, b = 0;; ++a, ++b) {
    while (a < earlier.size() && may_vary(earlier[a])) ++a;
    while (b < line.size() && may_vary(line[b])) ++b;
    if (a == earlier.size() || b == line.size()) return a == earlier.size() && b == line.size() && is_progress(line);
    if (earlier[a] != line[b]) return false;
  }
}

}  // namespace

std::string LogKeeper::take(std::string_view piece, Seconds age) {
  note_arrival(piece.size(), age);
  if (!folds_ || bytes_ <= kVerbatim) {
    keep(piece);
    return std::exchange(ready_, {});
  }
  lines_.feed(piece, [this](const LineBuffer::Line& line) { take_line(line.bytes); });
  return std::exchange(ready_, {});
}

void LogKeeper::note_arrival(size_t size, Seconds age) {
  bytes_ += static_cast<Bytes>(size);
  ++pieces_;
  whole_buffers_ += size % kStdioBuffer == 0 ? 1 : 0;
  if (age - last_arrival_ > facts_.longest_silence) {
    facts_.longest_silence = age - last_arrival_;
    facts_.silence_began = last_arrival_;
  }
  last_arrival_ = age;
  std::vector<OutputFacts::Arrival>& arrivals = facts_.arrivals;
  if (!arrivals.empty() && age < arrivals.back().seconds + resolution_) return;
  if (!arrivals.empty() && arrivals.back().offset == offset_) arrivals.pop_back();
  arrivals.push_back({offset_, age});
  while (arrivals.size() > kMostArrivals) {
    resolution_ *= 2;
    const auto is_near = [this](const auto& kept, const auto& next) {
      return next.seconds < kept.seconds + resolution_;
    };
    arrivals.erase(std::unique(arrivals.begin(), arrivals.end(), is_near), arrivals.end());
  }
}

void LogKeeper::take_line(std::string_view line) {
  if (is_update_of(last_line_, line)) {
    ++run_length_;
    run_bytes_ += std::ssize(line);
  } else {
    end_fold();
    keep(line);
  }
  last_line_ = line;
}

// The first and the last of a run stay.
void LogKeeper::end_fold() {
  if (run_length_ > 1) {
    keep(fmt::format("{}[testberth: {} like the last left out]\n", last_line_.ends_with('\n') ? "" : "\n",
                     count_of(run_length_ - 1, "line")));
    facts_.folded_lines += run_length_ - 1;
    facts_.left_out += run_bytes_ - std::ssize(last_line_);
  }
  if (run_length_ > 0) keep(last_line_);
  run_length_ = 0;
  run_bytes_ = 0;
}

void LogKeeper::keep(std::string_view text) {
  const size_t for_head = std::min(text.size(), head_size_ - std::min(offset_, head_size_));
  ready_ += text.substr(0, for_head);
  tail_ += text.substr(for_head);
  offset_ += text.size();
  if (tail_.size() <= 2 * tail_size_) return;
  capped_ += tail_.size() - tail_size_;
  tail_.erase(0, tail_.size() - tail_size_);
}

std::string LogKeeper::flush() {
  end_fold();
  lines_.finish([this](const LineBuffer::Line& line) { keep(line.bytes); });
  const size_t excess = tail_.size() - std::min(tail_.size(), tail_size_);
  capped_ += excess;
  const std::string gap =
      capped_ > 0 ? fmt::format("\n[testberth: {} left out]\n", format_size(static_cast<Bytes>(capped_))) : "";
  tail_began_ = head_size_ + capped_;
  tail_in_log_ = head_size_ + gap.size();
  facts_.left_out += static_cast<Bytes>(std::exchange(capped_, 0));
  return std::exchange(ready_, {}) + gap + std::exchange(tail_, {}).substr(excess);
}

size_t LogKeeper::place_in_log(size_t offset) const {
  return offset <= head_size_ ? offset : tail_in_log_ + offset - std::min(offset, tail_began_);
}

OutputFacts LogKeeper::facts(Seconds seconds) const {
  OutputFacts facts = facts_;
  for (OutputFacts::Arrival& arrival : facts.arrivals) arrival.offset = place_in_log(arrival.offset);
  if (seconds - last_arrival_ > facts.longest_silence) {
    facts.longest_silence = seconds - last_arrival_;
    facts.silence_began = last_arrival_;
  }
  // All at its exit, or each time that a buffer was full.
  const bool came_at_once = !facts.arrivals.empty() && facts.arrivals.front().seconds > seconds - 0.1 && bytes_ > 80;
  facts.was_buffered =
      facts.longest_silence > 0.5 && (came_at_once || 2 * whole_buffers_ >= std::max<size_t>(pieces_, 1));
  return facts;
}

}  // namespace testberth::judge

#include "slurm/remote.h"

#include <stdexcept>

#include "base/text.h"

namespace testberth::slurm {
namespace {

constexpr std::int64_t kAll = std::numeric_limits<std::int64_t>::max();
constexpr Seconds kLongestLag = 10;  // of a journal's end behind the pulse that announces it

// Only whole lines, since the last may still be on its way.
std::string lines_from(const std::filesystem::path& file, std::int64_t begin, std::int64_t end) {
  std::string text = begin < end ? read_shared(file, begin) : "";
  text.resize(text.empty() ? 0 : text.rfind('\n', static_cast<size_t>(end - begin - 1)) + 1);
  return text;
}

}  // namespace

bool Remote::has_broken_journal() const {
  return awaiting_end_.seconds() > kLongestLag || (!batches_.empty() && batches_.front().is_damaged);
}

void Remote::read_journal(Batch& batch, std::int64_t end, const OnEntry& on_entry) {
  const std::string text = lines_from(mailbox_.journal(batch.number), batch.read, end);
  for (const std::string_view line : split(text, '\n')) {
    if (batch.is_damaged) return;
    const bool is_header = batch.read == 0;
    batch.read += std::ssize(line) + 1;
    if (is_header) {
      batch.is_damaged = !journal::check_header(line);
      continue;
    }
    auto decoded = batch.decoder.decode(line);
    batch.is_damaged = !decoded;
    std::optional<journal::Entry> entry = std::move(decoded).value_or(std::nullopt);
    if (!entry) continue;
    batch.has_ended |= std::holds_alternative<RunEnded>(entry->event);
    has_run_tests_ |= std::holds_alternative<Start>(entry->event);
    try {
      on_entry(batch, std::move(*entry));
    } catch (const std::out_of_range&) {
      batch.is_damaged = true;
    }
  }
}

std::vector<Batch> Remote::look(Seconds now, const OnEntry& on_entry) {
  const std::optional<Pulse> heard = mailbox_.read_pulse();
  const bool is_news = heard && (!pulse_ || heard->beat > pulse_->beat);
  if (is_news) pulse_ = heard;
  silence_.listen(now, is_news || !pulse_);
  std::vector<Batch> finished;
  if (!pulse_) return finished;
  const Position sound = pulse_->sound;
  while (!batches_.empty() && batches_.front().number <= sound.batch) {
    Batch& batch = batches_.front();
    read_journal(batch, batch.number < sound.batch ? kAll : sound.bytes, on_entry);
    if (!batch.has_ended || batch.is_damaged) break;
    finished.push_back(std::move(batch));
    batches_.pop_front();
  }
  awaiting_end_.listen(now, batches_.empty() || batches_.front().number >= sound.batch);
  return finished;
}

Result<> Remote::hand(shards::Group tests, std::vector<ListedTest> listed, Seconds now) {
  const std::string node = pulse_ ? pulse_->node : "";
  ++handed_;
  if (!tests.empty())
    batches_.push_back({handed_, now, {fmt::format("{}, job {}", node, job_), node, std::move(tests)}});
  return write_tests(mailbox_.batch(handed_), std::move(listed));
}

std::deque<Batch> Remote::give_up(const OnEntry& on_entry) {
  for (Batch& batch : batches_) {
    batch.part.is_doubted = true;
    read_journal(batch, kAll, on_entry);
  }
  return std::exchange(batches_, {});
}

std::vector<std::string> Remote::read_log() {
  const std::string text = lines_from(mailbox_.log(), log_read_, kAll);
  log_read_ += std::ssize(text);
  std::vector<std::string> lines;
  for (std::string_view line : split(text, '\n')) {
    for (const std::string_view prefix : {"testberth: warning: ", "testberth: error: "})
      line.remove_prefix(line.starts_with(prefix) ? prefix.size() : 0);
    lines.emplace_back(line);
  }
  return lines;
}

}  // namespace testberth::slurm

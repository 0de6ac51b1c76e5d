#include "attempt/output.h"

#include <array>

#include "os/files.h"

namespace testberth::attempt {
namespace {

constexpr size_t kPieceSize = 1 << 16;

// What is searched for an out-of-memory message. It is kept apart from the log, which a full disk may cut short.
constexpr size_t kTailSize = 1 << 18;

// As much as a pipe can be made to hold. It bounds draining, which a leftover process could otherwise keep going.
constexpr size_t kLargestPipe = 1 << 20;

void warn_of_lost_output(Site& site, const std::string& log, const Error& error) {
  site.run.warn_once(
      "disk", fmt::format("cannot write {}: {}; logs are incomplete, verdicts are not affected", log, error.message));
}

}  // namespace

Output::Output(Site& site, AttemptId attempt, const Test& test, os::Descriptor pipe, std::string log,
               std::function<void()> on_progress)
    : site_(site),
      attempt_(attempt),
      pipe_(std::move(pipe)),
      log_(std::move(log)),
      matcher_(test),
      reads_cases_(test.gtest_case.number > 0) {
  watch_ = site.loop.when_readable(pipe_.get(), [this, notify = std::move(on_progress)] {
    read_once();
    notify();
  });
}

void Output::open_log() {
  if (log_.empty() || std::exchange(log_was_opened_, true)) return;
  if (auto file = os::create_file(log_)) {
    log_file_ = std::move(*file);
  } else {
    warn_of_lost_output(site_, log_, file.error());
  }
}

void Output::drain() {
  for (size_t pieces = 0; pieces <= kLargestPipe / kPieceSize && read_once(); ++pieces) {
  }
}

bool Output::read_once() {
  if (!pipe_) return false;
  std::array<char, kPieceSize> buffer;  // NOLINT(*-member-init): most reads find nothing
  const ssize_t size = TEMP_FAILURE_RETRY(read(pipe_.get(), buffer.data(), buffer.size()));
  if (size > 0) {
    store({buffer.data(), static_cast<size_t>(size)});
  } else if (size == 0 || errno != EAGAIN) {
    watch_.reset();
    pipe_.close();
  }
  return size > 0;
}

void Output::store(std::string_view piece) {
  matcher_.feed(piece);
  if (reads_cases_) cases_.feed(piece);
  site_.run.echo(attempt_, piece);
  if (tail_.size() > 2 * kTailSize) tail_.erase(0, tail_.size() - kTailSize);
  tail_ += piece;
  open_log();
  if (!log_file_) return;
  if (const auto written = os::write_all(log_file_.get(), piece); !written) {
    warn_of_lost_output(site_, log_, written.error());
    log_file_.close();
  }
}

}  // namespace testberth::attempt

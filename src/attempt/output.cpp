#include "attempt/output.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include <array>

#include "os/files.h"

namespace testberth::attempt {
namespace {

constexpr size_t kPieceSize = 1 << 16;

// What is searched for an out-of-memory message. It is kept apart from the log, which a full disk may cut short.
constexpr size_t kTailSize = 1 << 18;
constexpr size_t kTailOfBatch = 1 << 22;
// What the journal keeps of a failure's output.
constexpr size_t kKeptEnd = 1 << 14;
// A pipe whose writes are small is full at about half its size, and a terminal holds far less.
constexpr size_t kFullPipe = 1 << 15;
constexpr size_t kFullTerminal = 4000;

// As much as a pipe can be made to hold. It bounds draining, which a leftover process could otherwise keep going.
constexpr size_t kLargestPipe = 1 << 20;

// Then one pipe keeps the order of what goes into them.
bool are_one_file(int first, int second) {
  struct stat one {};
  struct stat other {};
  return fstat(first, &one) == 0 && fstat(second, &other) == 0 && one.st_dev == other.st_dev &&
         one.st_ino == other.st_ino;
}

bool has_no_reader(int fd) {
  pollfd stream{.fd = fd};
  return poll(&stream, 1, 0) > 0 && (stream.revents & POLLERR) != 0;
}

std::string end_of(std::string_view text, size_t whole_size) {
  text.remove_prefix(text.size() - std::min(text.size(), kKeptEnd));
  const auto left_out = static_cast<Bytes>(whole_size - text.size());
  return (left_out > 0 ? fmt::format("[testberth: {} left out]\n", format_size(left_out)) : "") + std::string(text);
}

void warn_of_lost_output(Context& context, const std::string& log, const Error& error) {
  context.run.warn_once(
      "disk", fmt::format("cannot write {}: {}; logs are incomplete, verdicts are not affected", log, error.message));
}

}  // namespace

Result<Outlets> Outlets::open_for(const Test& test) {
  // A compiler's diagnostics keep their colours through a pty. A step on a terminal is left to it.
  const auto open = [&](int stream) -> Result<os::Channel> {
    if (test.role == Role::kTest) return test.capture == Capture::kPty ? os::make_terminal() : os::make_pipe();
    const bool is_terminal = isatty(stream) != 0;
    if (test.role == Role::kCompile)
      return is_terminal ? os::make_terminal().or_else([](const Error& /*error*/) { return os::make_pipe(); })
                         : os::make_pipe();
    if (test.role == Role::kStep && !is_terminal) return os::make_pipe();
    return os::Channel{.theirs = os::Descriptor(fcntl(stream, F_DUPFD_CLOEXEC, 0))};
  };
  TRY_LET(output, open(STDOUT_FILENO));
  if (test.role == Role::kTest || are_one_file(STDOUT_FILENO, STDERR_FILENO)) return Outlets{std::move(output)};
  TRY_LET(errors, open(STDERR_FILENO));
  return Outlets{std::move(output), std::move(errors)};
}

Output::Output(Context& context, AttemptId attempt, const Test& test, Outlets& outlets, std::string log,
               RunnerDelay& delay, const std::function<void()>& on_progress)
    : context_(context),
      attempt_(attempt),
      delay_(delay),
      start_(context.loop.now()),
      full_pipe_(test.capture == Capture::kPty ? kFullTerminal : kFullPipe),
      passes_output_on_(test.role == Role::kStep),
      pipes_{{{std::move(outlets.output.ours)}, {std::move(outlets.errors.ours)}}},
      hears_all_(pipes_[0].end && (pipes_[1].end || !outlets.errors.theirs)),
      log_(std::move(log)),
      matcher_(test),
      reads_cases_(test.split_case.number > 0),
      keeper_(context.log_limit, !reads_cases_),
      reads_failures_(test.role == Role::kTest && !test.will_fail) {
  for (Pipe& pipe : pipes_) {
    if (!pipe.end) continue;
    pipe.watch = context.loop.when_readable(pipe.end.get(), [this, &pipe, on_progress] {
      read_once(pipe);
      on_progress();
    });
  }
}

void Output::open_log() {
  if (log_.empty() || std::exchange(log_was_opened_, true)) return;
  if (auto file = os::create_file(log_)) {
    log_file_ = std::move(*file);
  } else {
    warn_of_lost_output(context_, log_, file.error());
  }
}

void Output::drain() {
  for (Pipe& pipe : pipes_) {
    for (size_t taken = 0, size = 1; taken <= kLargestPipe && size > 0; taken += size) size = read_once(pipe);
  }
}

size_t Output::read_once(Pipe& pipe) {
  if (!pipe.end) return 0;
  std::array<char, kPieceSize> buffer;  // NOLINT(*-member-init): most reads find nothing
  const ssize_t size = TEMP_FAILURE_RETRY(read(pipe.end.get(), buffer.data(), buffer.size()));
  const bool is_errors = &pipe != pipes_.data();
  if (size == 0 || (size < 0 && errno != EAGAIN) ||
      (passes_output_on_ && has_no_reader(is_errors ? STDERR_FILENO : STDOUT_FILENO))) {
    pipe.watch.reset();
    pipe.end.close();
  }
  if (size <= 0) return 0;
  const std::string_view piece(buffer.data(), static_cast<size_t>(size));
  const Seconds began = context_.loop.now();
  const bool was_full = piece.size() >= full_pipe_;
  if (was_full) delay_.note_waiting(began);
  context_.run.echo(attempt_, piece, is_errors);
  store(piece);
  if (was_full) delay_.note_slow_reading(context_.loop.now(), piece.size(), context_.loop.now() - began);
  return piece.size();
}

void Output::store(std::string_view piece) {
  const bool had_matched = matcher_.failed_line().has_value();
  matcher_.feed(piece);
  if (reads_failures_) failures_.feed(piece, context_.loop.now() - start_);
  if (const auto& line = matcher_.failed_line(); reads_failures_ && line && !had_matched)
    failures_.note_match(line->text, line->end);
  if (reads_cases_) cases_.feed(piece);
  if (context_.validates) validation_.feed(piece);
  const size_t kept = reads_cases_ ? kTailOfBatch : kTailSize;
  if (tail_.size() > 2 * kept) tail_.erase(0, tail_.size() - kept);
  tail_ += piece;
  write_log(keeper_.take(piece, context_.loop.now() - start_));
}

void Output::write_log(std::string_view text) {
  if (text.empty()) return;
  log_bytes_ += std::ssize(text);
  open_log();
  if (!log_file_) return;
  if (const auto written = os::write_all(log_file_.get(), text); !written) {
    warn_of_lost_output(context_, log_, written.error());
    log_file_.close();
  }
}

std::string_view Output::part(size_t begin, size_t end) const {
  begin = std::clamp(begin, tail_offset(), size());
  return tail().substr(begin - tail_offset(), std::max(begin, end) - begin);
}

size_t Output::written() const {
  size_t total = size();
  for (const Pipe& pipe : pipes_) {
    int unread = 0;
    if (pipe.end && ioctl(pipe.end.get(), FIONREAD, &unread) == 0) total += static_cast<size_t>(unread);
  }
  return total;
}

judge::Matches Output::finish() {
  failures_.finish(context_.loop.now() - start_);
  write_log(keeper_.flush());
  return matcher_.finish();
}

void Output::describe(Ended& ended) const {
  ended.has_output = keeper_.bytes() > 0;
  ended.validation = validation_.validation();
  if (hears_all_ && (ended.has_output || ended.measurement.seconds >= 1))
    ended.output = keeper_.facts(ended.measurement.seconds);
  ended.log_bytes = log_bytes_;
  if (ended.verdict.status == Status::kFailed && ended.cases.empty()) ended.output_end = end_of(tail_, size());
  for (CaseResult& result : ended.cases) {
    if (result.verdict.status == Status::kFailed)
      result.output_end = end_of(part(result.log_begin, result.log_end), result.log_end - result.log_begin);
    result.log_begin = keeper_.place_in_log(result.log_begin);
    result.log_end = keeper_.place_in_log(result.log_end);
  }
}

}  // namespace testberth::attempt

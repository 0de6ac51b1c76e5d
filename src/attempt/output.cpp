#include "attempt/output.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

#include <array>

#include "os/files.h"

namespace testberth::attempt {
namespace {

constexpr size_t kPieceSize = 1 << 16;

// What is searched for an out-of-memory message. It is kept apart from the log, which a full disk may cut short.
constexpr size_t kTailSize = 1 << 18;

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

void warn_of_lost_output(Site& site, const std::string& log, const Error& error) {
  site.run.warn_once(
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

Output::Output(Site& site, AttemptId attempt, const Test& test, Outlets& outlets, std::string log,
               const std::function<void()>& on_progress)
    : site_(site),
      attempt_(attempt),
      start_(site.loop.now()),
      passes_output_on_(test.role == Role::kStep),
      pipes_{{{std::move(outlets.output.ours)}, {std::move(outlets.errors.ours)}}},
      hears_all_(pipes_[0].end && (pipes_[1].end || !outlets.errors.theirs)),
      log_(std::move(log)),
      matcher_(test),
      reads_cases_(test.gtest_case.number > 0),
      keeper_(site.log_limit, !reads_cases_) {
  for (Pipe& pipe : pipes_) {
    if (!pipe.end) continue;
    pipe.watch = site.loop.when_readable(pipe.end.get(), [this, &pipe, on_progress] {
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
    warn_of_lost_output(site_, log_, file.error());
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
  site_.run.echo(attempt_, piece, is_errors);
  store(piece);
  return piece.size();
}

void Output::store(std::string_view piece) {
  matcher_.feed(piece);
  if (reads_cases_) cases_.feed(piece);
  if (site_.validates) complaints_.feed(piece);
  if (tail_.size() > 2 * kTailSize) tail_.erase(0, tail_.size() - kTailSize);
  tail_ += piece;
  write_log(keeper_.take(piece, site_.loop.now() - start_));
}

void Output::write_log(std::string_view text) {
  if (text.empty()) return;
  open_log();
  if (!log_file_) return;
  if (const auto written = os::write_all(log_file_.get(), text); !written) {
    warn_of_lost_output(site_, log_, written.error());
    log_file_.close();
  }
}

judge::Matches Output::finish() {
  write_log(keeper_.flush());
  return matcher_.finish();
}

void Output::describe(Ended& ended) const {
  ended.has_output = keeper_.bytes() > 0;
  ended.complaints = complaints_.complaints();
  if (hears_all_ && (ended.has_output || ended.measurement.seconds >= 1))
    ended.output = keeper_.facts(ended.measurement.seconds);
  for (CaseResult& result : ended.cases) {
    result.log_begin = keeper_.place_in_log(result.log_begin);
    result.log_end = keeper_.place_in_log(result.log_end);
  }
}

}  // namespace testberth::attempt

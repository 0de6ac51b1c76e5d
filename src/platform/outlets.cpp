#include "platform/outlets.h"

namespace testberth::platform {

namespace {

constexpr size_t kPieceSize = 1 << 16;

// A pipe whose writes are small is full at about half its size, and a terminal holds far less.
constexpr size_t kFullPipe = 1 << 15;
constexpr size_t kFullTerminal = 4000;

// As much as a pipe can be made to hold. It bounds draining, which a background process could otherwise keep going.
constexpr size_t kLargestPipe = 1 << 20;

Result<Channel> open_for(OutputRoute route, Stream our_stream) {
  if (route == OutputRoute::kOnePipe || route == OutputRoute::kTwoPipes) return make_pipe();
  if (route == OutputRoute::kOneTerminal) return make_terminal();
  if (route == OutputRoute::kThroughUsIfPiped ? is_piped(our_stream) : !is_terminal(our_stream)) return make_pipe();
  if (route == OutputRoute::kLikeOurs)
    return make_terminal().or_else([](const Error& /*error*/) { return make_pipe(); });
  return Channel{.theirs = copy_of(our_stream)};
}

}  // namespace

Result<Outlets> Outlets::open(OutputRoute route) {
  TRY_LET(output, open_for(route, Stream::kOutput));
  // Where our own streams are one file, one pipe keeps the order of what goes into them.
  if (route == OutputRoute::kOnePipe || route == OutputRoute::kOneTerminal ||
      (route != OutputRoute::kTwoPipes && are_streams_one_file()))
    return Outlets(route, std::move(output), {});
  TRY_LET(errors, open_for(route, Stream::kErrors));
  return Outlets(route, std::move(output), std::move(errors));
}

Outlets::Outlets(OutputRoute route, Channel output, Channel errors)
    : route_(route),
      shows_all_(output.ours && (errors.ours || !errors.theirs)),
      pipes_{{{Stream::kOutput, std::move(output)}, {Stream::kErrors, std::move(errors)}}} {}

void Outlets::listen(EventLoop& loop, const ProcessTree::Listener& listener) {
  listener_ = &listener;
  for (Pipe& pipe : pipes_) {
    pipe.ends.theirs.close();
    if (!pipe.ends.ours) continue;
    pipe.watch = loop.when_readable(pipe.ends.ours, [this, &pipe] {
      read_once(pipe);
      listener_->after_output();
    });
  }
}

void Outlets::drain() {
  for (Pipe& pipe : pipes_) {
    for (size_t taken = 0, size = 1; taken <= kLargestPipe && size > 0; taken += size) size = read_once(pipe);
  }
}

size_t Outlets::read_once(Pipe& pipe) {
  Descriptor& end = pipe.ends.ours;
  if (!end) return 0;
  std::array<char, kPieceSize> buffer;  // NOLINT(*-member-init): most reads find nothing
  const std::optional<size_t> result = read_waiting(end, buffer);
  if (!result || ((route_ == OutputRoute::kThroughUs || route_ == OutputRoute::kThroughUsIfPiped) &&
                  has_lost_reader(pipe.stream))) {
    pipe.watch.reset();
    end.close();
  }
  const size_t size = result.value_or(0);
  if (size == 0) return 0;
  listener_->on_output(pipe.stream, {buffer.data(), size},
                       size >= (route_ == OutputRoute::kOneTerminal ? kFullTerminal : kFullPipe));
  return size;
}

size_t Outlets::unread() const {
  size_t total = 0;
  for (const Pipe& pipe : pipes_) total += pipe.ends.ours ? count_waiting(pipe.ends.ours) : 0;
  return total;
}

}  // namespace testberth::platform

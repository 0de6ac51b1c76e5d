#pragma once

#include <array>

#include "base/output_route.h"
#include "platform/event_loop.h"
#include "platform/pipes.h"
#include "platform/process_tree.h"

namespace testberth::platform {

// The pipes or terminals that a tree's two streams lead into.
class Outlets {
 public:
  static Result<Outlets> open(OutputRoute route);

  // The child's ends. That for errors is -1 if both streams share the first.
  [[nodiscard]] int their_output() const { return pipes_[0].ends.theirs.get(); }
  [[nodiscard]] int their_errors() const { return pipes_[1].ends.theirs.get(); }

  // Closes the child's ends, and reads ours from now on. Neither this nor `listener` may move afterwards.
  void listen(EventLoop& loop, const ProcessTree::Listener& listener);

  void drain();
  [[nodiscard]] size_t unread() const;
  [[nodiscard]] bool is_open() const { return pipes_[0].ends.ours || pipes_[1].ends.ours; }
  [[nodiscard]] bool shows_all() const { return shows_all_; }

 private:
  struct Pipe {
    Stream stream;
    Channel ends;
    Subscription watch;
  };

  Outlets(OutputRoute route, Channel output, Channel errors);
  size_t read_once(Pipe& pipe);

  OutputRoute route_;
  bool shows_all_;
  std::array<Pipe, 2> pipes_;
  const ProcessTree::Listener* listener_ = nullptr;
};

}  // namespace testberth::platform

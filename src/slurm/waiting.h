// The submitter and the workers poll, since a shared file system tells nobody of a change.
#pragma once

#include <poll.h>

#include <algorithm>
#include <csignal>

#include "base/units.h"
#include "platform/clock.h"
#include "platform/linux/signals.h"

namespace testberth::slurm {

// A signal ends it early, as does `fd` when it is readable. True for the latter.
inline bool nap(Seconds seconds, int fd = -1) {
  pollfd readable{.fd = fd, .events = POLLIN};
  return poll(&readable, 1, static_cast<int>(seconds * 1000)) > 0;
}

// How long the other side has not been heard. No clocks are compared, and a stretch in which this side was itself
// suspended or stuck counts as a second.
class Silence {
 public:
  Seconds listen(Seconds now, bool has_heard) {
    seconds_ = has_heard ? 0 : seconds_ + std::min(now - last_, 1.0);
    last_ = now;
    return seconds_;
  }
  [[nodiscard]] Seconds seconds() const { return seconds_; }

 private:
  Seconds seconds_ = 0;
  Seconds last_ = 0;
};

// From catch_them() on, the signals that end a run are only counted.
class Signals {
 public:
  static void catch_them() {
    struct sigaction counting {};
    counting.sa_handler = [](int signal) {
      last_ = signal;
      count_ = count_ + 1;
    };
    for (const int signal : platform::ending_signals()) sigaction(signal, &counting, nullptr);
  }
  static int count() { return count_; }
  static int last() { return last_; }

 private:
  static inline volatile std::sig_atomic_t count_ = 0;
  static inline volatile std::sig_atomic_t last_ = 0;
};

}  // namespace testberth::slurm

#pragma once

#include <pthread.h>

#include <cerrno>

namespace testberth::probe {

// While it lives, the probe's system calls neither change the program's errno nor let its thread be cancelled.
class Unnoticed {
 public:
  Unnoticed() { pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state_); }
  ~Unnoticed() {
    pthread_setcancelstate(cancel_state_, nullptr);
    errno = program_errno_;
  }
  Unnoticed(const Unnoticed&) = delete;
  Unnoticed& operator=(const Unnoticed&) = delete;

 private:
  int program_errno_ = errno;
  int cancel_state_ = 0;
};

}  // namespace testberth::probe

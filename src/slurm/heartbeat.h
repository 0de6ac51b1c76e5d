#pragma once

#include <filesystem>
#include <thread>

#include "platform/files.h"
#include "slurm/mailbox.h"
#include "slurm/waiting.h"

namespace testberth::slurm {

// The submitter's pulse. It has a thread, so that a slow sbatch or a full pipe does not send the workers away.
// Its end tells them to stop, then or whenever they start.
class Heartbeat {
 public:
  explicit Heartbeat(const std::filesystem::path& run) : file_(submitters_pulse_in(run)) {
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);  // they are for the main thread, whose waits they must end
    thread_ = std::jthread([this](const std::stop_token& token) {
      // If this cannot be written, the workers leave and say why.
      for (int step = 0; !token.stop_requested(); ++step, nap(kStep)) {
        if (step % kStepsToABeat == 0) static_cast<void>(platform::replace_file(file_, std::to_string(step)));
      }
      static_cast<void>(platform::replace_file(file_, kStopWord));
    });
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
  }

 private:
  static constexpr Seconds kStep = 0.05;
  static constexpr int kStepsToABeat = 10;

  std::filesystem::path file_;
  std::jthread thread_;
};

}  // namespace testberth::slurm

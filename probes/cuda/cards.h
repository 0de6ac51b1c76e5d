// The devices that a CUDA process has opened, and what all its ways of allocating share.
#pragma once

#include <atomic>

#include "probes/cuda/api.h"
#include "probes/meter.h"

namespace testberth::probe::cuda {

inline Calls driver{};

constexpr std::int64_t kPage = std::int64_t{2} << 20U;

constexpr std::int64_t rounded_up(std::int64_t size, std::int64_t step) {
  return (size + step - 1) / step * step;
}

class Card {
 public:
  // From cuInit on, if a runner is there. Until then every call goes straight to the driver.
  static void begin_counting();

  // Null if it is no device, or nothing is counted.
  static Card* of(Ordinal ordinal);

  [[nodiscard]] Ordinal ordinal() const { return ordinal_; }
  [[nodiscard]] Meter& meter() const { return *meter_; }

  // Waits for room for `most`, lets `ask_driver` allocate, and counts what `taken` then says. `wanted` is the size that
  // the program named.
  Result allocate(size_t wanted, std::int64_t most, auto ask_driver, auto taken) {
    const bool is_claimed = meter_->claim_within_enforced(most);
    const Result result = is_claimed ? ask_driver() : kOutOfMemory;
    if (result == kSuccess) {
      meter_->allocated(most, taken());
      note_success(bounded_size(wanted));
      return result;
    }
    if (is_claimed) meter_->freed(most);
    if (result == kOutOfMemory) note_refusal(bounded_size(wanted));
    return result;
  }

  // The program has given something back, if only to a pool.
  void note_free() {
    if (refused_ != 0) has_freed_since_ = true;
  }

  // Changes the driver's figures into those that the test is to see.
  void show_memory(size_t* free, size_t* total);

 private:
  void note_success(std::int64_t wanted);
  void note_refusal(std::int64_t wanted);

  Ordinal ordinal_ = 0;
  Meter* meter_ = nullptr;
  std::atomic<std::int64_t> refused_ = 0;  // the last allocation's size, if that was refused
  std::atomic<bool> has_freed_since_ = false;
  std::atomic<std::int64_t> shown_free_ = 0;  // if nothing large was allocated since
};

// While it lives, the probe's own questions to the driver cannot spoil another thread's capture of a graph.
class RelaxedCapture {
 public:
  RelaxedCapture() { driver.cuThreadExchangeStreamCaptureMode(&mode_); }
  ~RelaxedCapture() { driver.cuThreadExchangeStreamCaptureMode(&mode_); }
  RelaxedCapture(const RelaxedCapture&) = delete;
  RelaxedCapture& operator=(const RelaxedCapture&) = delete;

 private:
  int mode_ = kRelaxedCapture;
};

void intercept_sizes(Calls& hooks);

}  // namespace testberth::probe::cuda

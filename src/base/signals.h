// Signals go by Linux's numbers on every system, since journals hold them.
#pragma once

namespace testberth {

constexpr int kHangupSignal = 1;
constexpr int kInterruptSignal = 2;
constexpr int kIllegalInstructionSignal = 4;
constexpr int kAbortSignal = 6;
constexpr int kArithmeticSignal = 8;
constexpr int kKillSignal = 9;
constexpr int kSegmentationSignal = 11;
constexpr int kBrokenPipeSignal = 13;
constexpr int kTerminateSignal = 15;

}  // namespace testberth

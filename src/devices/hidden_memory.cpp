#include "devices/hidden_memory.h"

#include <algorithm>

namespace testberth::devices {

void HiddenMemory::note_in_life(UseRange unlisted, Bytes listed, Bytes just_came) {
  const Bytes now_listed = std::clamp<Bytes>(last_ - unlisted.low, 0, just_came);
  crest_ -= now_listed;
  peak_ -= now_listed;
  trough_ = std::min(trough_, unlisted.high);
  // What came before it was listed is not its own.
  was_listed_ |= listed > 0;
  if (unlisted.low - trough_ > crest_ - base_ || unlisted.low > crest_ || !was_listed_) {
    crest_ = unlisted.low;
    base_ = trough_;
  }
  went_in_life_ = std::max(went_in_life_, std::min(grown(), crest_ - unlisted.high));
  peak_ = std::max(peak_, listed + std::max<Bytes>(unlisted.low - trough_, 0));
  last_ = unlisted.low;
}

void HiddenMemory::note_after_life(UseRange unlisted) {
  went_with_it_ = std::max(went_with_it_, crest_ - went_in_life_ - unlisted.high);
}

std::optional<Bytes> HiddenMemory::peak_with_it() const {
  return went_in_life_ < kNoise && std::abs(went_with_it_ - grown()) < kNoise ? std::optional(peak_) : std::nullopt;
}

}  // namespace testberth::devices

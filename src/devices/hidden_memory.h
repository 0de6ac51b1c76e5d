#pragma once

#include <optional>

#include "devices/occupant.h"

namespace testberth::devices {

// How much an attempt that is in the list may have had beyond what is listed. The list leaves out managed memory, and
// in a container it leaves out other containers. Both show only in the total, but only the first must come during the
// attempt's life and be gone at its end.
class HiddenMemory {
 public:
  // `unlisted` is that of the reading before the attempt.
  explicit HiddenMemory(Bytes unlisted) : trough_(unlisted), base_(unlisted), crest_(unlisted), last_(unlisted) {}

  // At each reading until its processes have left the list. `unlisted` has lasted for two readings, as the list and
  // the total are not of one moment. `just_came` is listed for the first time, and may have been in the total before.
  void note_in_life(UseRange unlisted, Bytes listed, Bytes just_came);
  // At each reading from then on.
  void note_after_life(UseRange unlisted);

  [[nodiscard]] Bytes grown() const { return crest_ - base_; }
  [[nodiscard]] Bytes went_in_life() const { return went_in_life_; }
  [[nodiscard]] Bytes went_with_it() const { return went_with_it_; }

  // Its peak, if all that came while it lived went when it did.
  [[nodiscard]] std::optional<Bytes> peak_with_it() const;

 private:
  Bytes trough_;  // the least so far
  Bytes base_;    // the least before the crest
  Bytes crest_;
  Bytes last_;
  Bytes peak_ = 0;
  Bytes went_in_life_ = 0;
  Bytes went_with_it_ = 0;
  bool was_listed_ = false;
};

}  // namespace testberth::devices

// What keeps an ordinary run from changing the history file: figures are rounded, and then stand until a run is
// clearly away from them. Rounding alone would leave a figure on a boundary flipping for ever.
#pragma once

#include "history/history_file.h"

namespace testberth::history {

// `fresh` are the profiles that later runs gave, on a machine with these devices. Returns whether the line changed.
bool revise(Line& line, const std::vector<Profile>& fresh, const std::vector<Device>& devices = {});

}  // namespace testberth::history

#pragma once

#include <set>
#include <string_view>

#include "model/probed_api.h"

namespace testberth::attempt {

// The GPU APIs whose libraries an attempt's processes were seen to have loaded.
struct GpuLibraries {
  std::set<Gauge> probed;
  bool unprobed = false;

  // `loaded_files` names the libraries of one process.
  void note(std::string_view loaded_files);
};

}  // namespace testberth::attempt

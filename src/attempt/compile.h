#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "model/event.h"
#include "platform/environment.h"
#include "platform/memory_file.h"

namespace testberth::attempt {

// What an attempt of a compiler needs beyond a test's.
class Compilation {
 public:
  // Has ccache, if it is there, tell us of a hit.
  Compilation(const Test& test, Environment& environment);

  // Notes a hit and the product's size, or removes what a compiler that was killed may have half written.
  void conclude(Ended& ended) const;

 private:
  const Test& test_;
  platform::MemoryFile cache_log_;
  std::string users_cache_log_;
  std::map<std::string, std::filesystem::file_time_type> last_writes_;  // of its products, before it began
};

}  // namespace testberth::attempt

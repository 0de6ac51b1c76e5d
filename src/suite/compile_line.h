// What a command line for gcc, clang or nvcc reads and writes.
#pragma once

#include <string>
#include <vector>

namespace testberth::suite {

struct CompileLine {
  std::string source;                 // empty for a link
  std::vector<std::string> products;  // the main one first; none if it only prints
  bool reads_standard_input = false;
};

// The paths are as the line has them.
CompileLine read_compile_line(const std::vector<std::string>& words);

}  // namespace testberth::suite

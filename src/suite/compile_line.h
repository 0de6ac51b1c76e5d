// What a command line for gcc, clang or nvcc reads and writes.
#pragma once

#include <string>
#include <vector>

namespace testberth::suite {

struct CompileLine {
  std::string source;                 // empty for a link
  std::vector<std::string> products;  // the main one first; none if it only prints
  bool reads_a_pipe = false;          // so it cannot be run again
};

// The paths are as the line has them.
CompileLine read_compile_line(const std::vector<std::string>& command);

}  // namespace testberth::suite

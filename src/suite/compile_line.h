// What a command line for a compiler or a linker reads and writes.
#pragma once

#include <string>
#include <vector>

namespace testberth::suite {

struct CompileLine {
  std::string source;                 // empty for a link
  std::vector<std::string> products;  // the main one first; none if it only prints
  bool reads_a_pipe = false;          // so it cannot be run again
};

// By its ending, and unless it is a flag of a Unix compiler's.
bool is_source(const std::string& word);

// The paths are as the line has them.
CompileLine read_compile_line(const std::vector<std::string>& command);

}  // namespace testberth::suite

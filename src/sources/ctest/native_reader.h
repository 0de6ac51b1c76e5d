#pragma once

#include "sources/ctest/build_tree.h"
#include "sources/ctest/declarations.h"

namespace testberth::ctest {

// Why the files could not be read here.
struct Obstacle {
  enum class Kind {
    kBeyondSubset,  // valid CMake, perhaps, but not what CMake generates
    kLooksBroken,   // ctest has the last word on it
    kBroken,
  };
  Kind kind = Kind::kBeyondSubset;
  std::string message;  // with the file and line
};

// Reads the part of the CMake language that generated test files use.
tl::expected<Declarations, Obstacle> read_natively(const BuildTree& tree, const Environment& environment,
                                                   const platform::Countdown& time_left = {});

}  // namespace testberth::ctest

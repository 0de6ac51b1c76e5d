// What the workloads for Linux share.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <fstream>

#include "step_list.h"

namespace stand_in {

inline void fill_host(Value size) {
  const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE;
  if (mmap(nullptr, mebibytes(size), PROT_READ | PROT_WRITE, flags, -1, 0) == MAP_FAILED) throw std::bad_alloc();
}

// Returns the exit code.
template <class Workload>
int take_steps(const std::vector<std::string>& arguments) {
  return exit_code_after([&] {
    Workload workload;
    Steps steps = workload.steps();
    steps.insert({
        {"host", fill_host},
        {"fork", [](Value) { static_cast<void>(fork()); }},  // both go on with the steps
        {"mark", [](Value file) { std::ofstream(file) << getpid(); }},
    });
    take_in_turn(steps, arguments);
  });
}

// Each does it many times.
inline void on_four_threads(const std::function<void()>& work) {
  std::array<std::jthread, 4> threads;
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      for (int round = 0; round < 200; ++round) work();
    });
  }
}

}  // namespace stand_in

// What the workloads share: each argument is a step, "name" or "name:value", and they are taken one after the other.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <functional>
#include <iostream>
#include <map>
#include <string>
#include <thread>
#include <vector>

namespace stand_in {

using Value = const std::string&;
using Steps = std::map<std::string, std::function<void(Value)>>;

inline std::uint64_t mebibytes(Value number) {
  return static_cast<std::uint64_t>(std::stod(number) * (1U << 20U));
}

inline void sleep_for(double seconds) {
  std::this_thread::sleep_for(std::chrono::duration<double>(seconds));
}

inline void fill_host(Value size) {
  const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE;
  if (mmap(nullptr, mebibytes(size), PROT_READ | PROT_WRITE, flags, -1, 0) == MAP_FAILED) throw std::bad_alloc();
}

inline void await(Value file) {
  while (!std::filesystem::exists(file)) sleep_for(0.005);
}

// Returns the exit code.
template <class Workload>
int take_steps(const std::vector<std::string>& arguments) {
  try {
    Workload workload;
    Steps steps = workload.steps();
    steps.insert({
        {"host", fill_host},
        {"fork", [](Value) { static_cast<void>(fork()); }},  // both go on with the steps
        {"sleep", [](Value seconds) { sleep_for(std::stod(seconds)); }},
        {"mark", [](Value file) { std::ofstream(file) << getpid(); }},
        {"await", await},
        {"fail", [](Value message) { throw std::runtime_error(message); }},
    });
    for (const std::string& step : arguments) {
      if (!steps.contains(step.substr(0, step.find(':')))) throw std::invalid_argument("there is no step " + step);
    }
    for (const std::string& step : arguments) {
      const size_t colon = step.find(':');
      steps.at(step.substr(0, colon))(colon == std::string::npos ? "" : step.substr(colon + 1));
    }
    return 0;
  } catch (const std::exception& error) {
    std::cout << error.what() << std::endl;
    return 1;
  }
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

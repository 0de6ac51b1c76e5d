// What all workloads share: each argument is a step, "name" or "name:value", and they are taken one after the other.
#pragma once

#include <cstdint>
#include <filesystem>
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

inline void await(Value file) {
  while (!std::filesystem::exists(file)) sleep_for(0.005);
}

inline void take_in_turn(Steps steps, const std::vector<std::string>& arguments) {
  steps.insert({
      {"sleep", [](Value seconds) { sleep_for(std::stod(seconds)); }},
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
}

inline int exit_code_after(const std::function<void()>& work) {
  try {
    work();
    return 0;
  } catch (const std::exception& error) {
    std::cout << error.what() << std::endl;
    return 1;
  }
}

}  // namespace stand_in

// Where ctest looks for a test's program before it tries the PATH.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace testberth {

// The reason of a test that is in none of them begins so, and its program follows.
constexpr std::string_view kNoExecutable = "Unable to find executable: ";

// In its order. Relative ones are from the test's folder.
inline std::vector<std::string> places_for_executable(const std::string& program, const std::string& configuration) {
  const std::string folder = program.substr(0, program.rfind('/') + 1);
  const std::string name = program.substr(folder.size());
  std::vector<std::string> places;
  const auto add_those_in = [&](const std::string& parent) {
    places.push_back(parent + name);
    if (!configuration.empty())
      return static_cast<void>(
          places.insert(places.end(), {parent + configuration + "/" + name, configuration + "/" + parent + name}));
    for (const char* usual : {"Release/", "Debug/", "MinSizeRel/", "RelWithDebInfo/", "Deployment/", "Development/"})
      places.push_back(std::string(parent).append(usual).append(name));
  };
  add_those_in(folder);
  if (folder.starts_with('/')) add_those_in(folder.substr(1));
  return places;
}

}  // namespace testberth

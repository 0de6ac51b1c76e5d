// The history as RESOURCE_GROUPS and a spec file, with which plain ctest keeps tests from overfilling this machine.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "model/profile.h"
#include "model/test.h"

namespace testberth::report {

// It is in each of the files, which tells them from a user's own.
constexpr std::string_view kResourcesMark = "Written by `testberth history resources`.";

struct MeasuredTest {
  const Test* test;
  std::vector<Profile> profiles;
};

struct CtestResources {
  std::map<std::string, std::string> files;  // by name, for one folder
  std::vector<std::string> unmeasured;       // tests that may use the GPU
};

// `devices` has the host first. Tests that have RESOURCE_GROUPS of their own are an error.
Result<CtestResources> ctest_resources(const std::vector<MeasuredTest>& tests, const std::vector<Device>& devices,
                                       const std::string& build_folder, const std::string& own_folder);

}  // namespace testberth::report

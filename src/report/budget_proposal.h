#pragma once

#include <map>
#include <string>
#include <vector>

#include "model/profile.h"
#include "model/timeline.h"

namespace testberth::report {

struct KnownFigures {
  struct Test {
    std::vector<std::string> labels;
    std::vector<Profile> profiles;
  };

  std::vector<Test> tests;
  std::map<std::string, std::vector<Profile>> steps;
  std::vector<Compile> compiles;
};

// [[budgets]] that all of these keep with room to spare. Empty if nothing has passed.
std::string budget_proposal(const KnownFigures& known);

}  // namespace testberth::report

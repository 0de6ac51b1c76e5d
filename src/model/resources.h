// CTest's RESOURCE_GROUPS: what a test declares, what a spec file offers, and what the test is given.
#pragma once

#include <string>
#include <vector>

namespace testberth {

struct ResourceSlots {
  std::string type;
  std::string id;  // empty in a requirement
  int slots = 0;
};

using ResourceGroup = std::vector<ResourceSlots>;
using ResourceSpec = std::vector<ResourceSlots>;

}  // namespace testberth

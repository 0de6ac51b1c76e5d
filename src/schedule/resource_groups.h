#pragma once

#include <optional>
#include <vector>

#include "model/resources.h"

namespace testberth::schedule {

// Gives each requirement one id of `free`, as ctest does: the largest first, onto the freest id, with backtracking.
std::optional<std::vector<ResourceGroup>> assign_resources(ResourceSpec free, std::vector<ResourceGroup> groups);

// `sign` is -1 to take the assigned slots from `free`, and 1 to give them back.
void move_resources(ResourceSpec& free, const std::vector<ResourceGroup>& assigned, int sign);

}  // namespace testberth::schedule

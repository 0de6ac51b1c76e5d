#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "model/resources.h"

namespace testberth::suite {

// The property's value: "[count,]type:slots[,type:slots];...".
Result<std::vector<ResourceGroup>> parse_resource_groups(std::string_view text);

Result<ResourceSpec> read_resource_spec(const std::string& path);

}  // namespace testberth::suite

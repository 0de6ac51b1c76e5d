// What CUDA's error codes say of why a test failed.
#pragma once

#include <string_view>

#include "model/outcome.h"

namespace testberth::judge {

// Of a code that the probe saw a call return.
Evidence cuda_error_evidence(std::int64_t code);

// Where the output says that the CUDA runtime's check of the driver failed, which the probe might cause. That is
// error 103, and no call of the driver returns it.
size_t find_failed_self_test(std::string_view output);

}  // namespace testberth::judge

#include "platform/code_file.h"

namespace testberth::platform {

// The names of functions are in PDB files here, which are not read. The probe takes no stacks, so none are asked for.
FunctionName function_at(const CodeFile& /*file*/, std::uint64_t /*offset*/) {
  return {};
}

bool exports_any(const CodeFile& /*file*/, std::span<const std::string_view> /*functions*/) {
  return false;
}

}  // namespace testberth::platform

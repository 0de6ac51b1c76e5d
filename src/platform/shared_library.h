#pragma once

#include <string>

#include "base/error.h"

namespace testberth::platform {

// It stays loaded for as long as the process lives.
class SharedLibrary {
 public:
  // By the system's own search, unless `name` has a folder.
  static Result<SharedLibrary> load(const std::string& name);

  // Only if this process has it already.
  static Result<SharedLibrary> find_loaded(const std::string& name);

  // Of the library that has the code at this address. Empty if none has.
  static std::string file_with(const void* address);

  // Null if it has no such function.
  [[nodiscard]] void* symbol(const char* name) const;

  template <class Function>
  [[nodiscard]] Function function(const char* name) const {
    return reinterpret_cast<Function>(symbol(name));
  }

  bool operator==(const SharedLibrary&) const = default;

 private:
  explicit SharedLibrary(void* handle) : handle_(handle) {}

  void* handle_;
};

}  // namespace testberth::platform

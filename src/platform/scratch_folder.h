#pragma once

#include <filesystem>

#include "base/error.h"
#include "platform/environment.h"

namespace testberth::platform {

// A temporary folder that is removed with all that is in it.
class ScratchFolder {
 public:
  static Result<ScratchFolder> create(const Environment& environment);

  ScratchFolder(ScratchFolder&& other) noexcept : path_(std::exchange(other.path_, {})) {}
  ScratchFolder& operator=(ScratchFolder&&) = delete;
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  explicit ScratchFolder(std::filesystem::path path) : path_(std::move(path)) {}

  std::filesystem::path path_;
};

}  // namespace testberth::platform

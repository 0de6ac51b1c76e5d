#pragma once

#include <filesystem>
#include <fstream>
#include <string>

#include "base/paths.h"
#include "platform/scratch_folder.h"

namespace testberth {

// A temporary folder to put files in.
class Folder {
 public:
  [[nodiscard]] const std::filesystem::path& path() const { return scratch_.path(); }

  [[nodiscard]] std::string text(const std::string& name = "") const {
    return path_text(name.empty() ? path() : path() / name);
  }

  void write(const std::string& name, const std::string& content) const {
    std::filesystem::create_directories((path() / name).parent_path());
    std::ofstream(path() / name, std::ios::binary) << content;
  }

 private:
  platform::ScratchFolder scratch_ = platform::ScratchFolder::create({}).value();
};

}  // namespace testberth

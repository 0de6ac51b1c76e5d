#pragma once

#include <filesystem>
#include <fstream>
#include <string>

#include "os/scratch_folder.h"

namespace testberth {

// A temporary folder to put files in.
class Folder {
 public:
  [[nodiscard]] const std::filesystem::path& path() const { return scratch_.path(); }

  void write(const std::string& name, const std::string& content) const {
    std::filesystem::create_directories((path() / name).parent_path());
    std::ofstream(path() / name, std::ios::binary) << content;
  }

 private:
  os::ScratchFolder scratch_ = os::ScratchFolder::create({}).value();
};

}  // namespace testberth

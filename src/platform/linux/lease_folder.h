#pragma once

#include <sys/types.h>

#include <memory>
#include <string>
#include <utility>

#include "platform/descriptor.h"
#include "platform/lease_files.h"

namespace testberth::platform {

// A folder with a file for each run. A file counts only while its run has a lock on the folder, and the kernel drops
// that when the last process that has fd() is gone.
class LeaseFolder final : public LeaseFiles {
 public:
  static Result<std::unique_ptr<LeaseFolder>> open(const std::string& folder);

  LeaseFolder(std::string path, off_t number) : path_(std::move(path)), number_(number) {}
  LeaseFolder(const LeaseFolder&) = delete;
  LeaseFolder& operator=(const LeaseFolder&) = delete;
  ~LeaseFolder() override;

  [[nodiscard]] int fd() const { return folder_.get(); }

  [[nodiscard]] RunNumber own_number() const override { return number_; }
  [[nodiscard]] std::set<RunNumber> other_runs() const override;
  [[nodiscard]] std::string read(RunNumber run) const override;
  Result<> renew() override;
  Result<> write(std::string_view text) override;

 private:
  bool lock_at(Microseconds now) override;
  void unlock_at(Microseconds began) override;
  Result<> enter_folder();
  void remove_dead_entries() const;

  std::string path_;
  off_t number_;
  Descriptor folder_;
  Descriptor entry_;
};

}  // namespace testberth::platform

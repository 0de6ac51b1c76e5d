#pragma once

#include <sys/types.h>

#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "platform/clock.h"
#include "platform/descriptor.h"
#include "platform/lease_store.h"

namespace testberth::platform {

// A folder with a file for each run. A file counts only while its run has a lock on the folder, and the kernel drops
// that when the last process that has fd() is gone.
class LeaseFolder final : public LeaseStore {
 public:
  static Result<std::unique_ptr<LeaseFolder>> open(const std::string& folder);

  LeaseFolder(std::string path, off_t number) : path_(std::move(path)), number_(number) {}
  LeaseFolder(const LeaseFolder&) = delete;
  LeaseFolder& operator=(const LeaseFolder&) = delete;
  ~LeaseFolder() override;

  [[nodiscard]] int fd() const { return folder_.get(); }

  [[nodiscard]] RunNumber own_number() const override { return number_; }
  [[nodiscard]] Seconds now() const override { return monotonic_now(); }
  [[nodiscard]] bool try_lock() override;
  [[nodiscard]] Seconds pause_before_next_try() const override;
  bool unlock() override;
  [[nodiscard]] std::set<RunNumber> other_runs() const override;
  [[nodiscard]] std::string read(RunNumber run) const override;
  Result<> renew() override;
  Result<> write(std::string_view text) override;

 private:
  Result<> enter_folder();
  void remove_dead_entries() const;

  std::string path_;
  off_t number_;
  Descriptor folder_;
  Descriptor entry_;
  off_t locked_at_ = 0;  // in microseconds; 0 without the reserve lock
  std::optional<off_t> blocked_since_;
};

}  // namespace testberth::platform

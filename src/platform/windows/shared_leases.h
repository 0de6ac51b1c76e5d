#pragma once

#include <filesystem>
#include <memory>

#include "platform/descriptor.h"
#include "platform/lease_files.h"

namespace testberth::platform {

// A folder with a file for each run. A file counts only while it is open for writing, and Windows removes it when the
// last process that has entry() is gone.
class SharedLeases final : public LeaseFiles {
 public:
  static Result<std::unique_ptr<SharedLeases>> open(const std::string& folder);

  SharedLeases(std::filesystem::path folder, Descriptor locks);

  [[nodiscard]] const Descriptor& entry() const { return entry_; }

  [[nodiscard]] RunNumber own_number() const override { return number_; }
  [[nodiscard]] std::set<RunNumber> other_runs() const override;
  [[nodiscard]] std::string read(RunNumber run) const override;
  Result<> renew() override;
  Result<> write(std::string_view text) override;

 private:
  bool lock_at(Microseconds now) override;
  void unlock_at(Microseconds began) override;
  [[nodiscard]] bool is_living(RunNumber run) const;
  [[nodiscard]] Result<> cannot_write() const;

  std::filesystem::path folder_;
  RunNumber number_;
  Descriptor locks_;
  Descriptor entry_;
};

}  // namespace testberth::platform

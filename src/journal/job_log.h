// The steps of one CI job. Their starts are Unix times here.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "base/error.h"
#include "model/timeline.h"
#include "platform/descriptor.h"

namespace testberth::journal {

// That of timeout(1), and of a step that its deadline ended.
constexpr int kExitTimedOut = 124;

class JobLog {
 public:
  // With no folder or no job, it holds nothing and keeps nothing.
  JobLog(const std::filesystem::path& state_folder, const std::string& job);

  // A step is written again as it goes on, and its last line counts.
  [[nodiscard]] Result<> write(const Step& step) const;
  [[nodiscard]] std::vector<Step> read() const;

  // While the descriptor is open, a step that has not ended is known to be going on.
  [[nodiscard]] platform::Descriptor vouch_for(const Step& step) const;
  [[nodiscard]] bool was_cut_short(const Step& step) const;

  // Those of jobs that have been quiet for a week.
  void remove_old_logs() const;

 private:
  std::filesystem::path file_;
};

}  // namespace testberth::journal

#include "history/sample.h"

#include <algorithm>

namespace testberth::history {
namespace {

constexpr size_t kRecentPasses = 5;

Profile profile_on(const std::string& device_kind, const std::vector<Sample>& samples) {
  Profile profile{.device_kind = device_kind};
  std::vector<Seconds> times;
  for (const Sample& sample : samples) {
    if (sample.device_kind != device_kind || times.size() == kRecentPasses) continue;
    profile.gpu = std::max(profile.gpu, sample.gpu);
    profile.gpu_overhead = std::max(profile.gpu_overhead, sample.gpu_overhead);
    profile.host = std::max(profile.host, sample.host);
    profile.seconds = std::max(profile.seconds, sample.seconds);
    if (sample.passed) times.push_back(sample.seconds);
  }
  profile.lower_bound = times.empty();
  std::ranges::sort(times);
  if (!times.empty()) profile.seconds = (times[times.size() / 2] + times[(times.size() - 1) / 2]) / 2;
  return profile;
}

}  // namespace

std::vector<Profile> profiles_from(const std::vector<Sample>& samples) {
  // Kinds on which it passed come first: an attempt that failed before it opened a GPU does not show that it needs
  // none.
  std::vector<Profile> profiles;
  for (const bool passed : {true, false}) {
    for (const Sample& sample : samples) {
      const bool is_new = std::ranges::find(profiles, sample.device_kind, &Profile::device_kind) == profiles.end();
      if (is_new && sample.passed == passed) profiles.push_back(profile_on(sample.device_kind, samples));
    }
  }
  return profiles;
}

}  // namespace testberth::history

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/profile.h"

namespace testberth::history {

// What one attempt took.
struct Sample {
  std::string device_kind;
  std::optional<Bytes> gpu;
  std::optional<Bytes> gpu_overhead;
  Bytes host = 0;
  Seconds seconds = 0;  // without held time
  bool passed = false;  // any other attempt may have been cut short, so it gives only a lower bound
  Traits traits;
  std::optional<double> cores;
  std::optional<Bytes> output_bytes;
  bool is_flaky = false;       // it passed only when it was repeated
  std::int64_t unix_time = 0;  // set when it is stored
};

// One profile for each kind of device in a test's samples, which come newest first.
std::vector<Profile> profiles_from(const std::vector<Sample>& samples);

// A sample that gives this profile.
Sample sample_like(const Profile& profile);

// Makes `profile` safe to pack by if either is right.
void merge_profile(Profile& profile, const Profile& other);

// A test's own profiles, and those from elsewhere for the kinds of device on which it has not passed here.
std::vector<Profile> with_imported(std::vector<Profile> own, const std::vector<Profile>& heard);

}  // namespace testberth::history

// A journal is JSON Lines: a header, then one event a line. docs/journal.md describes it.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "model/event.h"

namespace testberth::journal {

struct Entry {
  Seconds time = 0;
  Event event;
};

// Both without the newline.
std::string encode_header();
std::string encode(Seconds time, const Event& event);

Result<> check_header(std::string_view line);

// Reads the events of one journal, in their order: a line leaves out what an earlier one has said of its attempt.
class Decoder {
 public:
  // None for a kind of event that a later version added.
  Result<std::optional<Entry>> decode(std::string_view line);

 private:
  std::map<AttemptId, std::vector<TestId>> open_attempts_;
};

std::string encode(const Step& step);
std::optional<Step> decode_step(std::string_view line);

}  // namespace testberth::journal

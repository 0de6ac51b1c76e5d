#include "report/inquiry_words.h"

#include "base/text.h"
#include "model/event.h"

namespace testberth::report {

std::string plain_answer_of(const Inquiry& inquiry) {
  const std::string trials = count_of(static_cast<size_t>(inquiry.trials), "trial");
  const std::string see_log = has_output(inquiry.log) ? " See " + printable(inquiry.log) : "";
  switch (inquiry.answer) {
    case Answer::kFailsByItself:
      return fmt::format("It fails by itself: {} of {} times, with no other test beside it.{}", inquiry.alone.failures,
                         inquiry.alone.runs, see_log);
    case Answer::kNotReproduced:
      return inquiry.log.empty()
                 ? fmt::format("It could not be reproduced: it passed all of {}, {} of them alone.", trials,
                               inquiry.alone.runs)
                 : fmt::format(
                       "It could not be reproduced at will: it passed alone {} times, and no other test made "
                       "it fail often enough to be named.{}",
                       inquiry.alone.runs, see_log);
    case Answer::kUnfinished:
      return fmt::format("The search for its cause was stopped after {}. `testberth why` begins it again.", trials);
    default:
      return "";
  }
}

}  // namespace testberth::report

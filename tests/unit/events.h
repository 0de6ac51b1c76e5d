// The events of an attempt that runs one test, in short.
#pragma once

#include "model/event.h"

namespace testberth {

inline Ended ended_with(Verdict verdict, Evidence evidence = {}, Ended rest = {}) {
  rest.results = {{.verdict = std::move(verdict), .evidence = std::move(evidence)}};
  return rest;
}

inline Ended end_of(AttemptId attempt, TestId test, Status status, Ended rest = {}) {
  rest.attempt = attempt;
  rest.results = {{test, {status}}};
  return rest;
}

inline Settle settling(AttemptId attempt, TestId test, Fate fate = Fate::kStands) {
  return {attempt, {{test, fate}}};
}

}  // namespace testberth

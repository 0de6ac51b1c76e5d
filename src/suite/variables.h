#pragma once

#include "model/test.h"
#include "platform/environment.h"

namespace testberth::suite {

// Applies ENVIRONMENT, then ENVIRONMENT_MODIFICATION.
Result<Environment> with_properties(Environment environment, const Test& test);

// Whether the test's own variables name its devices or its driver, or the run's say which card is meant.
bool names_its_gpus(const Test& test, const Environment& inherited);

bool names_its_driver(const Test& test);

// Whether its own variables or the run's name one that turns a probe off.
bool may_turn_probe_off(const Test& test, const Environment& inherited);

}  // namespace testberth::suite

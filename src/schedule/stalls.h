// A held test may be what the others are waiting for, as when it has a lock that they want. No arithmetic of memory
// shows that, so it is told by the time for which they do not move.
#pragma once

#include "schedule/state.h"

namespace testberth::schedule {

// Takes back what stalled attempts have reserved and do not use, in each pool where a request waits. If that does
// not help within the hold limit, the request gives way.
void break_stalls(State& state);

}  // namespace testberth::schedule

// Each context takes some hundred MiB of its device, which the driver does not tell. An allowance stands for that.
#pragma once

#include "probes/cuda/cards.h"

namespace testberth::probe::cuda {

struct OpenContext {
  Context handle = nullptr;
  Card* card = nullptr;  // null if there is no context, or nothing is counted
};

// The runtime may make a context where no hook sees it. Such a one is claimed for here.
OpenContext current_context();

// Of a context that is known. Never waits.
Card* card_of(Context context);

void intercept_contexts(Calls& hooks);
void forget_contexts();

}  // namespace testberth::probe::cuda

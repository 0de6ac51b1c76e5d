// All that the probes ask of the system. The folder that is named after it defines these, and CallStacks.
#pragma once

#include <optional>
#include <string_view>

#include "probes/protocol.h"
#include "probes/slot_locks.h"

namespace testberth::probe {

// The loader unloads its layers with each instance, and the counters must outlive that. `in_child` is called under the
// Guard after each fork. Returns true.
bool stay_resident(void (*in_child)());

void lock_tables();
void unlock_tables();

// Asks the runner that the question's token names, and waits for the answer. False if the runner is gone.
bool call_runner(const Question& question, Answer& answer, std::optional<AccountId>& attached);

// Null if it cannot.
Account* map_account(AccountId id);

// Past any buffer of the program's.
void write_to_errors(std::string_view text);

}  // namespace testberth::probe

#pragma once

#include <functional>

namespace testberth::platform {

// From now on the process outlasts Ctrl-C, Ctrl-Break and, for the seconds that Windows allows, the closing of its
// console. `listener` may be null. It is called on a thread of the system's, with the nearest signal's number.
void listen_to_console(std::function<void(int signal)> listener);

void stop_listening_to_console();

}  // namespace testberth::platform

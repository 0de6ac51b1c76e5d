// This process's standard streams, which may be a terminal.
#pragma once

#include <functional>
#include <string_view>

#include "base/error.h"

namespace testberth::platform {

enum class Stream { kOutput, kErrors };

bool is_terminal(Stream stream);

// Of the standard output. 0 where it does not tell.
struct TerminalSize {
  size_t columns = 0;
  size_t rows = 0;
};
TerminalSize terminal_size();

// Errors are dropped, since whoever reads may have gone.
void write_to(Stream stream, std::string_view text);

// Whether something was written to the standard output after its reader had gone.
bool has_written_in_vain();

// Whether that is certain to happen at the next write.
bool has_no_reader();

// Passes the standard input on piece by piece, to its end.
Result<> read_standard_input(const std::function<void(std::string_view)>& consume);

}  // namespace testberth::platform

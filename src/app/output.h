#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "app/options.h"

namespace testberth::app {

// Applies -Q and -O to what is printed from now on, and under GitHub Actions keeps it from passing as a workflow
// command.
Result<> direct_output(const Options& options);

// Whoever reads may have gone, so errors are dropped.
void print(std::string_view text);
void print_error(std::string_view text);
void print_verbatim(std::string_view text);

// Whether the reader of the standard output has gone, and we have more to say to it.
bool has_lost_reader();

// The live view on a terminal, and ctest's lines anywhere else.
std::unique_ptr<report::Console> make_console(const Options& options, const std::vector<Test>& tests);

// Once the settings are read, since they may ask for ctest's lines alone.
void choose_voice(const Options& options);
bool has_own_lines();

void print_warning(const std::string& message);

}  // namespace testberth::app

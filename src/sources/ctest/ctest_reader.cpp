#include "sources/ctest/ctest_reader.h"

#include <algorithm>

#include "base/paths.h"
#include "base/text.h"
#include "platform/capture.h"
#include "platform/files.h"
#include "platform/scratch_folder.h"

namespace testberth::ctest {
namespace {

// A record is a line "<command> <count>", then each argument as "<length>:<bytes>" and a newline. The arguments are
// read one by one from ARGVn, since the list ARGV drops empty ones and splits at ';'.
constexpr std::string_view kRecorder = R"cmake(
file(WRITE "$ENV{TESTBERTH_RECORD}" "")
foreach(_command add_test set_tests_properties set_directory_properties discover_tests
                 testberth_enter testberth_leave testberth_variable testberth_environment testberth_complete)
  string(REPLACE "<command>" "${_command}" _definition [=[
    function(<command>)
      set(_record "<command> ${ARGC}\n")
      set(_index 0)
      while(_index LESS ${ARGC})
        string(LENGTH "${ARGV${_index}}" _length)
        string(APPEND _record "${_length}:${ARGV${_index}}\n")
        math(EXPR _index "${_index} + 1")
      endwhile()
      file(APPEND "$ENV{TESTBERTH_RECORD}" "${_record}")
    endfunction()
  ]=])
  file(APPEND "${CMAKE_CURRENT_LIST_DIR}/commands.cmake" "${_definition}")
endforeach()
include("${CMAKE_CURRENT_LIST_DIR}/commands.cmake")

# Macros, so that variables set in one folder reach the next, as they do in ctest. _subdirs is the original.
macro(subdirs)
  if(${ARGC} EQUAL 0)
    message(FATAL_ERROR "subdirs called with incorrect number of arguments")
  endif()
  foreach(_testberth_folder ${ARGV})
    testberth_enter("${_testberth_folder}")
    _subdirs("${_testberth_folder}")
    testberth_leave()
  endforeach()
endmacro()
macro(add_subdirectory _testberth_only)
  subdirs("${_testberth_only}")
endmacro()

if(NOT "$ENV{TESTBERTH_CUSTOM_FILE}" STREQUAL "")
  include("$ENV{TESTBERTH_CUSTOM_FILE}")
endif()
subdirs("$ENV{TESTBERTH_TREE}")

foreach(_name $ENV{TESTBERTH_VARIABLES})
  if(DEFINED ${_name})
    testberth_variable(${_name} "${${_name}}")
  endif()
endforeach()
# Only the names are taken from the listing, since a value may have any number of lines.
execute_process(COMMAND $ENV{TESTBERTH_VARIABLE_LISTER} OUTPUT_VARIABLE _listing)
string(REGEX MATCHALL "\n[^][\n=;\\]+=" _beginnings "\n${_listing}")
foreach(_beginning IN LISTS _beginnings)
  string(REGEX REPLACE "[\n=]" "" _name "${_beginning}")
  if(NOT "$ENV{${_name}}" STREQUAL "")
    testberth_environment("${_name}" "$ENV{${_name}}")
  endif()
endforeach()
testberth_complete()
)cmake";

struct Record {
  std::string command;
  std::vector<std::string> arguments;
};

std::optional<size_t> take_count(std::string_view& text, char terminator) {
  const size_t end = text.find(terminator);
  const auto count = parse_integer(text.substr(0, end));
  if (end == std::string_view::npos || !count || *count < 0) return std::nullopt;
  text.remove_prefix(end + 1);
  return static_cast<size_t>(*count);
}

std::optional<Record> take_record(std::string_view& text) {
  Record record{.command = std::string(text.substr(0, text.find(' ')))};
  text.remove_prefix(record.command.size());
  const auto count = take_count(text, '\n');
  while (count && record.arguments.size() < *count) {
    const auto length = take_count(text, ':');
    if (!length || *length >= text.size()) return std::nullopt;
    record.arguments.emplace_back(text.substr(0, *length));
    text.remove_prefix(*length + 1);
  }
  return count ? std::optional(std::move(record)) : std::nullopt;
}

Result<Declarations> replay(std::string_view store, const Environment& environment,
                            const platform::Countdown& time_left) {
  Declarations declarations(environment, time_left);
  std::vector<std::string> directories{"/"};
  while (auto record = take_record(store)) {
    if (record->command == "testberth_complete") return declarations;
    if (record->command == "testberth_enter") {
      directories.push_back(resolve_subdirectory(directories.back(), record->arguments.at(0)));
    } else if (record->command == "testberth_leave") {
      directories.pop_back();
    } else if (record->command == "testberth_variable") {
      declarations.variables[record->arguments.at(0)] = record->arguments.at(1);
    } else if (record->command == "testberth_environment") {
      declarations.environment[record->arguments.at(0)] = record->arguments.at(1);
    } else {
      const std::string file = test_file_in(directories.back());
      const auto declared =
          declarations.declare(record->command, std::move(record->arguments), directories.back(), file);
      if (!declared) return fail("{}: {}", file, declared.error().message);
    }
  }
  return fail("ctest's list of the tests is cut short; is the disk full?");
}

// ctest's first error on one line, without the call stack, which leads into the recorder.
std::string first_error(std::string_view output) {
  const size_t begin = output.find("CMake Error");
  if (begin != std::string_view::npos) output.remove_prefix(begin);
  output = output.substr(0, std::min(output.find("Call Stack"), output.find("\n\n\n")));
  std::vector<std::string> lines;
  for (const std::string_view line : split(output, '\n')) lines.emplace_back(trim(line));
  return join(lines, " ");
}

}  // namespace

Result<Declarations> read_through_ctest(const BuildTree& tree, const Environment& environment,
                                        const platform::Countdown& time_left) {
  TRY_LET(scratch, platform::ScratchFolder::create(environment));
  TRY(platform::replace_file(scratch.path() / "CTestTestfile.cmake", kRecorder));
  Environment variables = environment;
  variables["TESTBERTH_RECORD"] = path_text(scratch.path() / "record");
  variables["TESTBERTH_VARIABLE_LISTER"] = platform::kConventions.variable_lister;
  variables["TESTBERTH_TREE"] = tree.directory;
  variables["TESTBERTH_CUSTOM_FILE"] = tree.custom_file;
  variables["TESTBERTH_VARIABLES"] = join({kReadVariables.begin(), kReadVariables.end()}, ";");
  std::vector<std::string> command{real_ctest(tree.ctest, environment), "-N", "--test-dir", path_text(scratch.path())};
  if (!tree.configuration.empty()) command.insert(command.end(), {"-C", tree.configuration});

  TRY_LET(ctest, platform::run_and_capture({command, assignments_of(variables)}, time_left.left()));
  if (!ctest.succeeded || ctest.errors.find("CMake Error") != std::string::npos) {
    return fail("{}", first_error(ctest.errors));
  }
  TRY_LET(store, platform::read_bounded(scratch.path() / "record"));
  const bool is_in_text_mode = has_crlf_line_ends(store);  // as on Windows
  TRY_LET(declarations, replay(is_in_text_mode ? without_bom_and_crlf(store) : store, environment, time_left));
  // A test file may have set(ENV{...}), which ctest's tests inherit.
  std::erase_if(declarations.environment,
                [&](const auto& variable) { return value_of(variables, variable.first) == variable.second; });
  return std::move(declarations);
}

}  // namespace testberth::ctest

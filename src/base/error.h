#pragma once

#include <fmt/format.h>

#include <exception>
#include <string>
#include <string_view>
#include <tl/expected.hpp>
#include <utility>

namespace testberth {

// A foreseeable failure, worded for the user: it names the cause, and the file and line where there is one.
struct Error {
  std::string message;
};

template <class T = void>
using Result = tl::expected<T, Error>;

template <class... Args>
[[nodiscard]] tl::unexpected<Error> fail(fmt::format_string<Args...> format, Args&&... args) {
  return tl::unexpected(Error{fmt::format(format, std::forward<Args>(args)...)});
}

// Without the id in brackets with which the JSON library begins.
inline std::string_view words_of(const std::exception& error) {
  const std::string_view what = error.what();
  return what.starts_with('[') ? what.substr(what.find(' ') + 1) : what;
}

}  // namespace testberth

// Returns the error of a failed Result to the caller.
#define TRY(expression)                                          \
  do {                                                           \
    if (auto&& try_result = (expression); !try_result) {         \
      return tl::make_unexpected(std::move(try_result.error())); \
    }                                                            \
  } while (false)

// Declares `name` as the value of a Result, or returns its error to the caller.
#define TRY_LET(name, expression)                                                   \
  auto name##_result = (expression);                                                \
  if (!name##_result) return tl::make_unexpected(std::move(name##_result.error())); \
  auto& name = *name##_result /* NOLINT(bugprone-macro-parentheses): a declaration */

#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <tuple>

#include "base/error.h"
#include "suite/input_file.h"

namespace testberth::suite {

using Json = nlohmann::json;

// Passes the parsed file to `use`. Whatever is wrong with it, a missing member too, is an error that names the file.
template <class Use>
auto with_json_file(const std::filesystem::path& path, Use use) -> decltype(use(Json())) {
  constexpr int kDeepestNesting = 100;
  TRY_LET(text, read_input_file(path, platform::kLargestHandWritten));
  try {
    const auto bounded = [](int depth, Json::parse_event_t /*event*/, Json& /*value*/) {
      if (depth > kDeepestNesting) throw std::length_error("it is nested over 100 deep");
      return false;
    };
    // This pass keeps nothing, since a parse with a callback is quadratic in the objects that it keeps.
    std::ignore = Json::parse(text, bounded, true, true);
    auto result = use(Json::parse(text, nullptr, true, true));
    if (!result) return fail("{}: {}", path_text(path), result.error().message);
    return result;
  } catch (const std::exception& error) {
    return fail("{}: {}", path_text(path), words_of(error));
  }
}

}  // namespace testberth::suite

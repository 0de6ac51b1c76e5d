#include "suite/index_filter.h"

#include <charconv>
#include <filesystem>

#include "suite/input_file.h"

namespace testberth::suite {

Result<std::vector<bool>> places_in(const std::string& description, size_t count) {
  std::error_code ignored;
  TRY_LET(text, std::filesystem::exists(description, ignored)
                    ? read_input_file(description, platform::kLargestHandWritten)
                    : description);
  std::vector<double> numbers;  // -1 for one that is left out
  const std::string line = text.substr(0, text.find('\n')) + ",";
  for (size_t begin = 0, end = 0; (end = line.find(',', begin)) != std::string::npos; begin = end + 1) {
    const std::string_view part = trim(std::string_view(line).substr(begin, end - begin));
    const auto [rest, error] =
        std::from_chars(part.data(), part.data() + part.size(), numbers.emplace_back(-1), std::chars_format::fixed);
    if (!part.empty() && (error != std::errc() || rest != part.data() + part.size())) {
      return fail("-I: '{}' is neither a file nor start,end,stride,test,test...", description);
    }
  }
  numbers.resize(std::max<size_t>(numbers.size(), 3), -1);
  const auto last = static_cast<double>(count);
  const double start = numbers[0] < 0 ? 1 : numbers[0];
  const double end = numbers[1] < 0 ? last : std::min(numbers[1], last);
  const double stride = numbers[2] < 0 ? 1 : numbers[2];

  std::vector<bool> places(count + 1);
  for (int step = 0; stride > 0 && start + step * std::max(stride, 1.0) <= end; ++step) {
    places[static_cast<size_t>(start + step * std::max(stride, 1.0))] = true;
  }
  for (size_t i = 3; i < numbers.size(); ++i) {
    if (numbers[i] >= 0 && numbers[i] <= last) places[static_cast<size_t>(numbers[i])] = true;
  }
  // As in ctest, a range that is empty and has no numbers beside it filters nothing.
  const bool has_range = stride > 0 && start <= (numbers[1] < 0 ? last : numbers[1]);
  if (!has_range && numbers.size() == 3) places.assign(places.size(), true);
  return places;
}

}  // namespace testberth::suite

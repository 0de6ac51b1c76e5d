#include "report/largest_tests.h"

#include <algorithm>

#include "base/text.h"

namespace testberth::report {
namespace {

struct LargeTest {
  const TestRecord* test = nullptr;
  const Measurement* measured = nullptr;
  Bytes gpu = 0;
  Bytes host = 0;
};

std::vector<LargeTest> largest_of(const RunRecord& run, size_t most) {
  constexpr Bytes kNotableHost = 100 * kMiB;
  std::vector<LargeTest> large;
  for (const TestRecord& test : run.tests) {
    const Measurement& measured = run.measurement_of(test);
    const LargeTest one{&test, &measured, measured.gpu().value_or(0), measured.host.value_or(0)};
    // A batch of cases is listed once.
    if ((one.gpu > 0 || one.host >= kNotableHost) && run.speaks_for_attempt(test, test.decisive()))
      large.push_back(one);
  }
  std::ranges::stable_sort(large, std::greater(), [](const LargeTest& one) { return std::max(one.gpu, one.host); });
  large.resize(std::min(large.size(), most));
  return large;
}

// Without its parameters.
std::string short_name_of(std::string function) {
  constexpr size_t kLongest = 60;
  constexpr std::string_view kUnnamed = "(anonymous namespace)::";
  for (size_t place = 0; (place = function.find(kUnnamed, place)) != std::string::npos;)
    function.erase(place, kUnnamed.size());
  return function.substr(0, std::min(function.find('('), kLongest));
}

// "95% in one of its 12 allocations, by make_pool in libtensor.so". Empty if no probe has told.
std::string largest_allocation_of(const Measurement& measured) {
  if (measured.devices.empty() || measured.devices.front().largest.empty()) return "";
  const DeviceUse& use = measured.devices.front();
  const Allocation& largest = use.largest.front();
  const std::string function = short_name_of(largest.function);
  const std::string caller = function.empty() ? largest.library : function + " in " + largest.library;
  return printable(fmt::format(
      "{}% in {}{}", 100 * largest.bytes / std::max<Bytes>({use.peak, largest.bytes, 1}),
      use.allocations > 1 ? fmt::format("one of its {} allocations", use.allocations) : "its one allocation",
      caller.empty() ? "" : ", by " + caller));
}

// The figure of a batch of cases is that of their process.
std::string owner_of_figure(const RunRecord& run, const TestRecord& test) {
  const size_t others = run.batch_size_of(test) - 1;
  const std::string name = printable(test.listed.name);
  return others == 0 ? name : fmt::format("{} and {} in its process", name, count_of(others, "more case"));
}

}  // namespace

std::string largest_tests(const RunRecord& run, const Style& style) {
  const std::vector<LargeTest> large = largest_of(run, 5);
  const bool any_gpu = std::ranges::any_of(large, &LargeTest::gpu);
  std::string lines;
  for (const auto& [test, measured, gpu, host] : large) {
    const char* unused = measured->gpu() ? "no" : "unknown";
    const std::string on_gpu =
        any_gpu ? fmt::format("  {:>8} GPU", measured->devices.empty() ? unused : format_size(gpu)) : "";
    std::string text = owner_of_figure(run, *test);
    if (const std::string why = largest_allocation_of(*measured); !why.empty()) text += ": " + why;
    lines += style.wrap(fmt::format("{}  {:>8} host  ", on_gpu, format_size(host)), 4, text);
  }
  return lines;
}

std::string largest_tests_in_short(const RunRecord& run) {
  std::vector<std::string> parts;
  for (const auto& [test, measured, gpu, host] : largest_of(run, 3)) {
    const std::string why = parts.empty() && gpu >= host ? largest_allocation_of(*measured) : "";
    std::string sizes = gpu > 0 ? format_size(gpu) + " GPU" : "";
    if (host > gpu) sizes = appended(sizes, ", ", format_size(host) + " host");
    parts.push_back(fmt::format("{} ({}{})", owner_of_figure(run, *test), sizes, why.empty() ? "" : ": " + why));
  }
  return parts.empty() ? "" : "Largest tests: " + join(parts, ", ") + ".";
}

}  // namespace testberth::report

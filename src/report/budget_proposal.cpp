#include "report/budget_proposal.h"

#include <cmath>

#include "base/text.h"
#include "model/budget.h"

namespace testberth::report {
namespace {

// The largest figures in a group.
struct Largest {
  std::map<Measure, double> figures;

  void add(Measure measure, std::optional<Bytes> bytes) {
    if (bytes) figures[measure] = std::max(figures[measure], static_cast<double>(*bytes));
  }

  void add_time(Seconds seconds) { figures[Measure::kTime] = std::max(figures[Measure::kTime], seconds); }

  void add(const std::vector<Profile>& profiles) {
    for (const Profile& profile : profiles) {
      if (profile.lower_bound) continue;
      add(Measure::kGpuMemory, profile.gpu);
      if (profile.host > 0) add(Measure::kHostMemory, profile.host);
      add(Measure::kOutput, profile.output_bytes);
      add_time(profile.seconds);
    }
  }
};

// Up to two digits, as a person would write it.
double round_figure(double figure) {
  const double step = std::pow(10, std::max(std::floor(std::log10(std::max(figure, 1.0))) - 1, 0.0));
  return std::ceil(figure / step) * step;
}

std::string proposed_limit(Measure measure, double largest) {
  if (measure == Measure::kTime) return fmt::format("{:.0f}s", round_figure(2 * largest + 1));
  const double bytes = measure == Measure::kOutput       ? 2 * largest + 16 * kKiB
                       : measure == Measure::kHostMemory ? 1.25 * largest + 16 * kMiB
                                                         : 1.25 * largest;
  return bytes > 0 && bytes < 4 * kMiB ? fmt::format("{:.0f}KiB", round_figure(bytes / kKiB))
                                       : fmt::format("{:.0f}MiB", round_figure(bytes / kMiB));
}

std::string escaped(std::string_view text, std::string_view special) {
  std::string result;
  for (const char c : text) {
    if (special.find(c) != std::string_view::npos) result += '\\';
    result += c;
  }
  return result;
}

std::string proposed_budget(std::string_view key, const std::string& pattern, const Largest& largest) {
  if (largest.figures.empty() || printable(pattern) != pattern) return "";
  std::string text = fmt::format("\n[[budgets]]\n{} = \"{}\"\n", key, escaped(pattern, "\"\\"));
  for (const auto& [measure, figure] : largest.figures) {
    text += fmt::format("{:<28}# the largest is {}\n",
                        fmt::format("{} = \"{}\" ", name_of(measure), proposed_limit(measure, figure)),
                        measure == Measure::kTime ? format_duration(figure) : format_size(std::llround(figure)));
  }
  return text;
}

}  // namespace

std::string budget_proposal(const KnownFigures& known) {
  Largest tests;
  std::map<std::string, Largest> by_label;
  for (const KnownFigures::Test& test : known.tests) {
    tests.add(test.profiles);
    for (const std::string& label : test.labels) by_label[label].add(test.profiles);
  }
  std::string text = proposed_budget("tests", "name(.)", tests);
  for (const auto& [label, largest] : by_label) {
    if (largest.figures == tests.figures || label.find('"') != std::string::npos) continue;
    text += proposed_budget("tests", label.find_first_of(" &|!()<>=") == std::string::npos ? label : '"' + label + '"',
                            largest);
  }
  for (const auto& [name, profiles] : known.steps) {
    Largest step;
    step.add(profiles);
    text += proposed_budget("steps", escaped(name, "*?[\\"), step);
  }
  Largest compiles;
  for (const Compile& compile : known.compiles) {
    if (!compile.succeeded || !compile.host_bytes) continue;
    compiles.add(Measure::kHostMemory, compile.host_bytes);
    compiles.add(Measure::kSize, compile.product_bytes);
    compiles.add_time(compile.seconds);
  }
  text += proposed_budget("compiles", "**", compiles);
  return text.empty()
             ? text
             : "# For testberth.toml: a quarter more memory than the history has, and twice the time and output.\n" +
                   text;
}

}  // namespace testberth::report

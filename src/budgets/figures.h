// What tests, steps, compiles and files took, in the form that budgets judge.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/budget.h"
#include "model/run_record.h"

namespace testberth::budgets {

struct Figure {
  FigureKey key;
  std::string subject;          // as findings call it
  std::optional<double> value;  // null: not measured
  std::optional<double> usual;  // by the history from before it was measured
  double noise = 0;             // growth by no more than this means nothing
  Bytes capacity = 0;           // that a limit like 25% is a share of
  bool is_typical = true;       // it succeeded and was not starved, so it can be a baseline
  std::string alias;            // a second name for its baseline, in case its own changes
  bool is_sole = true;          // of that second name; otherwise it only inherits from it
};

// Of one test, given as itself or as all its cases. None if it never ended.
std::vector<Figure> figures_of(const RunRecord& run, const std::vector<const TestRecord*>& parts);

std::vector<Figure> figures_of(const Step& step, Bytes host_capacity);
std::vector<Figure> figures_of(const Compile& compile, const std::string& subject, const Profile* usual,
                               Bytes host_capacity);
Figure size_of_file(const std::string& path, Bytes size);

}  // namespace testberth::budgets

// Plans and scores as JSON and CSV.
#include <fmt/ranges.h>

#include "formats/text/field.hpp"
#include "formats/text/words.hpp"
#include "report/framework_flags.hpp"
#include "report/json.hpp"
#include "report/plan.hpp"
#include "results/text.hpp"
#include "words/prediction/plan.hpp"

namespace commgauge {
namespace {

template <class T>
Json run_value(const T& field) {
  if constexpr (is_optional<T>) {
    return field ? run_value(*field) : Json();
  } else if constexpr (Named<T>) {
    return name_of(field);
  } else {
    return field;
  }
}

Json columns_of(const TrainingRun& run) {
  Json columns;
  for_each_run_column(run, [&](const char* name, const auto& field, bool /*is_needed*/) {
    columns[name] = run_value(field);
  });
  return columns;
}

Json predictions_of(const LayoutEstimate& estimate) {
  const auto seconds = [](double us) { return rounded_to(us / 1e6, 6); };
  return {{"predicted_step_s", seconds(estimate.time.total_us)},
          {"predicted_memory_GB", rounded_to(estimate.memory.total() / 1e9, 5)},
          {"fits", estimate.memory.fits()},
          {"predicted_step_low_s", seconds(estimate.time.low_us)},
          {"predicted_step_high_s", seconds(estimate.time.high_us)}};
}

Json row_of(const PlanReport& report, const LayoutEstimate& estimate) {
  const TrainingJob& job = report.plan.job;
  Json row = columns_of({job, estimate.layout});
  row.update(predictions_of(estimate));
  row.update({{"tokens_per_s", rounded_to(tokens_per_s(job, estimate.time), 6)},
              {"mfu", rounded_to(mfu_of(job, estimate.time), 4)}});
  if (!report.tokens) return row;
  const double hours = *report.tokens / tokens_per_s(job, estimate.time) / 3600;
  row.update(
      {{"days", rounded_to(hours / 24, 5)}, {"gpu_hours", rounded_to(hours * job.gpus(), 5)}});
  return row;
}

void append_cells(const Json& row, bool as_header, std::vector<std::string>& cells) {
  for (const auto& item : row.items()) {
    const Json& value = item.value();
    cells.push_back(as_header           ? item.key()
                    : value.is_string() ? csv_cell(value.get<std::string>())
                    : value.is_null()   ? ""
                                        : value.dump());
  }
}

void write_cells(std::ostream& out, const std::vector<std::string>& cells) {
  out << fmt::format("{}\n", fmt::join(cells, ","));
}

}  // namespace

void write_plan_csv(std::ostream& out, const PlanReport& report) {
  for (std::size_t i = 0; i <= report.plan.layouts.size(); ++i) {
    std::vector<std::string> cells;
    append_cells(row_of(report, report.plan.layouts[i == 0 ? 0 : i - 1]), i == 0, cells);
    write_cells(out, cells);
  }
}

void write_plan_json(std::ostream& out, const PlanReport& report) {
  const TrainingJob& job = report.plan.job;
  Json json{{"parameters", std::llround(parameters_of(job.model))},
            {"active_parameters", std::llround(active_parameters_of(job.model))},
            {"tried", report.plan.tried},
            {"fitting", report.plan.fitting},
            {"layouts", Json::array()}};
  for (const LayoutEstimate& estimate : report.plan.layouts) {
    const StepTime& time = estimate.time;
    const MemoryUse& use = estimate.memory;
    Json row = row_of(report, estimate);
    row.update({{"step_s", row["predicted_step_s"]},
                {"memory_GB", row["predicted_memory_GB"]},
                {"no_overlap_step_s", time.no_overlap_us / 1e6},
                {"status", use.fits() ? "ok" : "oom"},
                {"time_s",
                 {{"compute", time.compute_us / 1e6},
                  {"optimizer", time.optimizer_us / 1e6},
                  {"host", time.host_us / 1e6},
                  {"bubble", time.bubble_us / 1e6},
                  {"cp", time.context_us / 1e6}}},
                {"memory_parts_GB",
                 {{"weights", use.weights / 1e9},
                  {"gradients", use.gradients / 1e9},
                  {"optimizer", use.optimizer / 1e9},
                  {"activations", use.activations / 1e9},
                  {"logits", use.logits / 1e9}}},
                {"usable_memory_GB", use.usable / 1e9},
                {"unchecked", describe(unchecked_features(job, estimate.layout), job.gpu)}});
    for (const Parallelism group : parallelisms)
      row["time_s"][std::string(name_of(group))] = time.exposed_us[group] / 1e6;
    if (time.healthy_us) row["healthy_step_s"] = *time.healthy_us / 1e6;
    if (time.unscaled_us) row["unscaled_step_s"] = *time.unscaled_us / 1e6;
    for (const Framework framework :
         {Framework::megatron, Framework::nanotron, Framework::torchtitan}) {
      row["flags"][std::string(name_of(framework))] =
          lack_of(framework, job.model, estimate.layout)
              ? Json()
              : Json(framework_flags(framework, job, estimate).second);
    }
    json["layouts"].push_back(std::move(row));
  }
  json["warnings"] = report.warnings;
  print_json(out, json);
}

void write_scored_csv(std::ostream& out, const RunTable& table,
                      std::span<const LayoutEstimate> estimates) {
  // A table that was scored before has these columns already.
  std::vector<std::string> added;
  append_cells(predictions_of(estimates[0]), true, added);
  std::vector<bool> is_kept;
  for (const std::string& name : table.header)
    is_kept.push_back(std::ranges::count(added, squeezed(name), squeezed) == 0);
  for (std::size_t i = 0; i <= estimates.size(); ++i) {
    std::vector<std::string> cells;
    for (std::size_t column = 0;
         const std::string& cell : i == 0 ? table.header : table.cells[i - 1]) {
      if (is_kept[column++]) cells.push_back(csv_cell(cell));
    }
    append_cells(predictions_of(estimates[i == 0 ? 0 : i - 1]), i == 0, cells);
    write_cells(out, cells);
  }
}

void write_scored_json(std::ostream& out, const RunTable& table,
                       std::span<const LayoutEstimate> estimates, const Score& score) {
  Json json{{"score",
             {{"timed_runs", score.timed},
              {"median_error", run_value(score.median_error)},
              {"p90_error", run_value(score.p90_error)},
              {"in_range", run_value(score.in_range)},
              {"rank_correlation", run_value(score.rank_correlation)},
              {"worst_of_top_three", run_value(score.worst_of_top_three)},
              {"fits_right", run_value(score.fits_right)},
              {"memory_error", run_value(score.memory_error)}}}};
  for (std::size_t i = 0; i < estimates.size(); ++i) {
    Json row = columns_of(table.runs[i]);
    row.update(predictions_of(estimates[i]));
    json["layouts"].push_back(std::move(row));
  }
  print_json(out, json);
}

}  // namespace commgauge

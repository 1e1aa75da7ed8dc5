#include "analysis/plan/calibration.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "analysis/plan/score.hpp"
#include "results/statistics.hpp"

namespace commgauge {
namespace {

// A run that is further off than this, as a logarithm, counts for less and less.
constexpr double usual_miss = 0.08;
constexpr int most_rounds = 30;

constexpr std::array time_knobs{TuningKnob{"matmul", &Tuning::matmul, 0.15},
                                TuningKnob{"elementwise", &Tuning::elementwise, 0.3},
                                TuningKnob{"logits", &Tuning::logits, 0.2},
                                TuningKnob{"optimizer", &Tuning::optimizer, 0.3},
                                TuningKnob{"host_us", &Tuning::host_us, 0.5},
                                TuningKnob{"gradient_overlap", &Tuning::gradient_overlap, 0.5, 1},
                                TuningKnob{"sharded_overlap", &Tuning::sharded_overlap, 0.2, 1},
                                TuningKnob{"inside", &Tuning::inside, 0.2},
                                TuningKnob{"across", &Tuning::across, 0.3},
                                TuningKnob{"attention", &Tuning::attention, 0.3}};
// The last ones. They are a site's own: its network, and how old its attention kernel is.
constexpr std::size_t site_knobs = 3;
constexpr std::array memory_knobs{TuningKnob{"activations", &Tuning::activations, 0.2},
                                  TuningKnob{"logit_bytes", &Tuning::logit_bytes, 0.2},
                                  TuningKnob{"wide_logit_bytes", &Tuning::wide_logit_bytes, 0.2},
                                  TuningKnob{"wide_state_bytes", &Tuning::wide_state_bytes, 0.3},
                                  TuningKnob{"buffer_bytes", &Tuning::buffer_bytes, 0.3},
                                  TuningKnob{"unsharded", &Tuning::unsharded, 0.3}};

// Solves a positive definite system, whose rows end in their right-hand side.
std::vector<double> solved(std::vector<std::vector<double>> rows) {
  std::vector<double> answer;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    for (std::size_t j = 0; j < rows.size(); ++j) {
      const double factor = j == i ? 0 : rows[j][i] / rows[i][i];
      for (std::size_t k = i; k <= rows.size(); ++k) rows[j][k] -= factor * rows[i][k];
    }
  }
  for (const std::vector<double>& row : rows) answer.push_back(row.back() / row[answer.size()]);
  return answer;
}

// The runs of one shape on one GPU share their errors, so each counts for less where they are many.
std::vector<double> weights_of_runs(const std::vector<const PricedRun*>& runs) {
  const auto key_of = [](const PricedRun* run) {
    return std::tie(run->job.model.layers, run->job.model.hidden, run->job.gpu.name);
  };
  std::map<decltype(key_of(nullptr)), double> counts;
  for (const PricedRun* run : runs) ++counts[key_of(run)];
  std::vector<double> weights;
  for (const PricedRun* run : runs) weights.push_back(1 / std::sqrt(counts[key_of(run)]));
  return weights;
}

using Miss = std::function<double(const PricedRun& run, const Tuning& tuning)>;

// Gauss-Newton on logarithms, with Cauchy's weights against outliers and a pull towards `start`.
Tuning fitted(const std::vector<const PricedRun*>& runs, std::span<const TuningKnob> knobs,
              const Tuning& start, const Miss& miss_of) {
  constexpr double nudge = 0.01;
  const std::vector<double> weights = weights_of_runs(runs);
  const std::size_t count = knobs.size();
  Tuning tuning = start;
  for (int round = 0; round < most_rounds && !runs.empty(); ++round) {
    std::vector rows(count, std::vector<double>(count + 1));
    for (std::size_t i = 0; i < count; ++i) {
      rows[i][i] = 1 / (knobs[i].freedom * knobs[i].freedom);
      rows[i][count] = rows[i][i] * std::log(start.*knobs[i].value / tuning.*knobs[i].value);
    }
    // At first everything is far off, and nothing is an outlier yet.
    const double scale = usual_miss * (1 + 8 / std::exp2(round));
    std::vector<double> slopes(count);
    for (std::size_t r = 0; r < runs.size(); ++r) {
      const double miss = miss_of(*runs[r], tuning);
      for (std::size_t i = 0; i < count; ++i) {
        Tuning nudged = tuning;
        nudged.*knobs[i].value /= std::exp(nudge);
        // A stage that gains a layer is a leap, and no slope.
        slopes[i] = std::clamp((miss - miss_of(*runs[r], nudged)) / nudge, -2.0, 2.0);
      }
      const double weight =
          weights[r] / (usual_miss * usual_miss) / (1 + miss * miss / (scale * scale));
      for (std::size_t i = 0; i < count; ++i) {
        for (std::size_t j = 0; j < count; ++j) rows[i][j] += weight * slopes[i] * slopes[j];
        rows[i][count] -= weight * slopes[i] * miss;
      }
    }
    for (std::size_t i = 0; const double step : solved(rows)) {
      const TuningKnob& knob = knobs[i++];
      tuning.*knob.value =
          std::min(tuning.*knob.value * std::exp(std::clamp(0.7 * step, -0.5, 0.5)), knob.most);
    }
  }
  return tuning;
}

// A site that is slower all over would look like nothing but outliers.
Tuning scaled_to(const std::vector<const PricedRun*>& runs, Tuning tuning, const Miss& miss_of) {
  std::vector<double> misses;
  for (const PricedRun* run : runs) misses.push_back(miss_of(*run, tuning));
  if (misses.empty()) return tuning;
  // What is less than usual is left to the single knobs.
  const double miss = median(misses);
  const double factor = std::exp(std::clamp(miss, -usual_miss, usual_miss) - miss);
  for (const TuningKnob& knob : time_knobs) {
    if (knob.most == HUGE_VAL) tuning.*knob.value *= factor;
  }
  return tuning;
}

}  // namespace

std::vector<TuningKnob> tuning_knobs() {
  std::vector all(time_knobs.begin(), time_knobs.end());
  all.insert(all.end(), memory_knobs.begin(), memory_knobs.end());
  return all;
}

Tuning calibrate(std::span<const PricedRun> runs, const Conditions& conditions,
                 bool is_of_one_site) {
  std::vector<const PricedRun*> timed;
  std::vector<const PricedRun*> weighed;
  for (const PricedRun& run : runs) {
    if (run.step_s) timed.push_back(&run);
    if (run.memory_GB || run.status) weighed.push_back(&run);
  }
  const auto estimator_with = [&](const PricedRun& run, const Tuning& tuning) {
    return Estimator(*run.prices,
                     {tuning, conditions.overlap, conditions.network_scale, conditions.fault});
  };
  const auto time_miss = [&](const PricedRun& run, const Tuning& tuning) {
    return std::log(estimator_with(run, tuning)
                        .step_us(run.job, run.layout, stages_of(run.job, run.layout, tuning)) /
                    1e6 / run.step_s.value());
  };
  // Frameworks log their first rank. A run without a figure shows only on which side of the limit
  // it was.
  const auto memory_miss = [&](const PricedRun& run, const Tuning& tuning) {
    const Stages stages = stages_of(run.job, run.layout, tuning);
    if (run.memory_GB)
      return std::log(memory_of_stage(run.job, run.layout, stages, 0).total() / 1e9 /
                      *run.memory_GB);
    const MemoryUse use = memory_of(run.job, run.layout, stages);
    return use.fits() == (run.status == RunStatus::ok) ? 0 : std::log(use.total() / use.usable);
  };
  Tuning tuning = fitted(
      timed, std::span(time_knobs).first(time_knobs.size() - (is_of_one_site ? 0 : site_knobs)),
      is_of_one_site ? scaled_to(timed, conditions.tuning, time_miss) : conditions.tuning,
      time_miss);
  tuning = fitted(weighed, memory_knobs, tuning, memory_miss);
  if (timed.empty()) return tuning;

  // The range narrows to what is left of the errors, as far as the runs are many. Another shape
  // will be further off than those that were fitted.
  constexpr double runs_that_count_as_much = 10;
  constexpr double other_shape = 0.35;
  tuning.uncertainty = 1;
  std::vector<double> misses;
  for (const PricedRun* run : timed) {
    const StepTime time = estimator_with(*run, tuning).estimate(run->job, run->layout).time;
    misses.push_back(std::abs(time_miss(*run, tuning)) / std::log(time.high_us / time.total_us));
  }
  const auto count = static_cast<double>(misses.size());
  tuning.uncertainty = std::lerp(conditions.tuning.uncertainty,
                                 std::hypot(order_statistic(misses, 0.8), other_shape),
                                 count / (count + runs_that_count_as_much));
  return tuning;
}

std::vector<CalibrationWarning> check_calibration(std::span<const PricedRun> runs,
                                                  const Conditions& conditions) {
  constexpr double largest_error = 0.25;
  constexpr double largest_factor = 5;
  std::vector<LayoutEstimate> estimates;
  for (const PricedRun& run : runs)
    estimates.push_back(Estimator(*run.prices, conditions).estimate(run.job, run.layout));
  const Score score = score_of(std::vector<TrainingRun>(runs.begin(), runs.end()), estimates);
  std::vector<CalibrationWarning> warnings;
  if (score.median_error > largest_error)
    warnings.emplace_back(calibration_warning::StepTimeMissed{score.median_error.value()});
  if (score.memory_error > largest_error)
    warnings.emplace_back(calibration_warning::MemoryMissed{score.memory_error.value()});
  const double factor = conditions.tuning.matmul / usual_tuning.matmul;
  if (std::max(factor, 1 / factor) > largest_factor)
    warnings.emplace_back(calibration_warning::ImplausibleSpeed{factor});
  return warnings;
}

}  // namespace commgauge

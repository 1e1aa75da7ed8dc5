// The errors of `plan` on published runs that had no part in its tuning.
//   planning_accuracy FOLDER
// Each fold starts from the first guesses, and tunes them on all runs but those that it scores.
#include <fmt/format.h>

#include <chrono>
#include <set>

#include "analysis/plan/calibration.hpp"
#include "analysis/plan/score.hpp"
#include "analysis/plan/search.hpp"
#include "commgauge/formats.hpp"
#include "formats/text_file.hpp"
#include "formats/training/training_files.hpp"

namespace commgauge {
namespace {

struct Published : PricedRun {
  std::string source;
};
using Runs = std::vector<Published>;
using Filter = std::function<bool(const Published&)>;

Tuning tuned_on(const Runs& all, const Filter& is_used, const Tuning& start, bool is_usual) {
  std::vector<PricedRun> runs;
  std::ranges::copy_if(all, std::back_inserter(runs), is_used);
  Tuning tuning = calibrate(runs, {start}, !is_usual);
  if (is_usual) tuning.uncertainty = start.uncertainty;
  return tuning;
}

class Fold {
 public:
  void add(const Runs& all, const Filter& is_scored, const Tuning& tuning) {
    for (const Published& run : all) {
      if (!is_scored(run)) continue;
      runs_.push_back(run);
      estimates_.push_back(Estimator(*run.prices, {tuning}).estimate(run.job, run.layout));
    }
  }

  void print(const std::string& title) const {
    const Score score = score_of(runs_, estimates_);
    const auto percent = [](std::optional<double> share) {
      return share ? fmt::format("{:.1f}%", 100 * *share) : "-";
    };
    const auto number = [](std::optional<double> value) {
      return value ? fmt::format("{:.2f}", *value) : "-";
    };
    fmt::print("{:44}{:5}{:>8}{:>8}{:>8}{:>7}{:>7}{:>8}{:>8}\n", title, score.timed,
               percent(score.median_error), percent(score.p90_error), percent(score.in_range),
               number(score.rank_correlation), number(score.worst_of_top_three),
               percent(score.fits_right), percent(score.memory_error));
  }

 private:
  std::vector<TrainingRun> runs_;
  std::vector<LayoutEstimate> estimates_;
};

void hold_out_shapes(const Runs& all, const std::string& source) {
  std::set<std::string> shapes;
  for (const Published& run : all) {
    if (run.source == source) shapes.insert(run.job.model.name);
  }
  Fold uncalibrated;
  Fold calibrated;
  for (const std::string& shape : shapes) {
    const Filter is_held_out = [&](const Published& run) { return run.job.model.name == shape; };
    const Tuning usual = tuned_on(all, std::not_fn(is_held_out), {}, true);
    uncalibrated.add(
        all, [&](const Published& run) { return is_held_out(run) && run.source == source; }, usual);
    // One other shape of the same cluster: the next by name.
    const std::string other =
        shapes.upper_bound(shape) == shapes.end() ? *shapes.begin() : *shapes.upper_bound(shape);
    for (const char* gpu : {"H100-80GB", "A100-80GB", "A100-40GB"}) {
      const auto is_of = [&](const std::string& name) {
        return [&](const Published& run) {
          return run.source == source && run.job.model.name == name && run.job.gpu.name == gpu;
        };
      };
      calibrated.add(all, is_of(shape), tuned_on(all, is_of(other), usual, false));
    }
  }
  uncalibrated.print(source + ", a shape held out");
  calibrated.print("  and calibrated on another shape");
  Fold unseen;
  const Filter is_own = [&](const Published& run) { return run.source == source; };
  unseen.add(all, is_own, tuned_on(all, std::not_fn(is_own), {}, true));
  unseen.print("  the whole source held out");
}

void time_search(const char* model, int nodes, int batch, int seq, const Results& network) {
  const TrainingJob job{
      preset_called(model).value(), gpu_called("H100").value(), nodes, 8, seq, batch};
  Prices prices(CostModel(network), {});
  const auto start = std::chrono::steady_clock::now();
  const Plan plan = search_layouts(job, {}, Estimator(prices, {}), 5);
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
  fmt::print("{} on {} GPUs: {} layouts in {:.3f} s, {:.0f} a second\n", model, job.gpus(),
             plan.tried, time.count(), static_cast<double>(plan.tried) / time.count());
}

void run(const std::string& folder) {
  const Results collectives = read_inputs({folder + "/ultrascale-collectives.csv"});
  Prices measured(CostModel(collectives), {});
  Prices usual(CostModel({}), {});
  Runs all;
  for (const char* file : {"/ultrascale-runs.csv", "/other-runs.csv"}) {
    const RunTable table = read_text_file(
        folder + file,
        [](std::istream& in, const std::string& name) { return read_runs(in, name, {}); });
    const bool is_other = table.header.back() == "source";
    for (std::size_t i = 0; i < table.runs.size(); ++i)
      all.push_back({{table.runs[i], is_other ? &usual : &measured},
                     is_other ? table.cells[i].back() : "ultra-scale"});
  }
  fmt::print("{:44}{:>5}{:>8}{:>8}{:>8}{:>7}{:>7}{:>8}{:>8}\n", "", "runs", "median", "p90",
             "range", "rank", "top 3", "fits", "memory");
  for (const char* source : {"ultra-scale", "llm-foundry", "megatron-sc21", "calculon"})
    hold_out_shapes(all, source);
  const Tuning tuning = tuned_on(
      all, [](const Published&) { return true; }, {}, true);
  fmt::print("\nOn all runs:\n");
  for (const TuningKnob& knob : tuning_knobs())
    fmt::print("  .{} = {:.3g},\n", knob.name, tuning.*knob.value);
  time_search("llama3-70b", 8, 256, 4096, collectives);
  time_search("deepseek-v3", 2048, 16384, 32768, collectives);
  time_search("deepseek-v2", 5040, 720720 * 16, 1 << 20, collectives);
}

}  // namespace
}  // namespace commgauge

int main(int argc, char** argv) try {
  if (argc != 2) throw std::invalid_argument("usage: planning_accuracy FOLDER");
  commgauge::run(argv[1]);
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 2;
}

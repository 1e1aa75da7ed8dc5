#include "report/plan.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <ostream>
#include <sstream>

#include "analysis/cost/distinct.hpp"
#include "report/answer.hpp"
#include "report/framework_flags.hpp"
#include "report/step.hpp"
#include "results/text.hpp"
#include "words/prediction/plan.hpp"
#include "words/prediction/warnings.hpp"

namespace commgauge {
namespace {

std::string gigabytes(double bytes) { return fmt::format("{:.1f} GB", bytes / 1e9); }

std::string in_words(double count) {
  return count >= 1e12  ? fmt::format("{:.3g} trillion", count / 1e12)
         : count >= 1e9 ? fmt::format("{:.3g} billion", count / 1e9)
                        : fmt::format("{:.3g} million", count / 1e6);
}

std::vector<std::string> options_of(const ParallelLayout& layout) {
  std::vector<std::string> parts;
  if (layout.chunks > 1) parts.push_back(fmt::format("{} interleaved chunks", layout.chunks));
  if (layout.recompute != Recompute::none)
    parts.push_back(fmt::format("{} recompute", name_of(layout.recompute)));
  return parts;
}

// "DP 8, TP 8, micro-batch 1, ZeRO 1 and full recompute".
std::string describe_choice(const ParallelLayout& layout) {
  std::vector<std::string> parts{fmt::format("DP {}", layout.dp), fmt::format("TP {}", layout.tp),
                                 fmt::format("PP {}", layout.pp)};
  if (layout.cp > 1) parts.push_back(fmt::format("CP {}", layout.cp));
  if (layout.ep > 1) parts.push_back(fmt::format("EP {}", layout.ep));
  parts.push_back(fmt::format("micro-batch {}", layout.micro_batch));
  parts.push_back(fmt::format("ZeRO {}", layout.zero));
  std::ranges::move(options_of(layout), std::back_inserter(parts));
  return list_in_prose(parts);
}

std::vector<Row> rows_of_layouts(const PlanReport& report, bool has_ranges) {
  const TrainingJob& job = report.plan.job;
  const bool has_cp = std::ranges::any_of(
      report.plan.layouts, [](const LayoutEstimate& one) { return one.layout.cp > 1; });
  std::vector<Row> rows{{"DP", "TP", "PP", "CP", "EP", "micro-batch", "ZeRO", "options",
                         "step time", likely_range_heading, "tokens/s", "MFU", "GPU memory", "days",
                         "GPU hours"}};
  for (const auto& [layout, time, memory, split] : report.plan.layouts) {
    const double hours = report.tokens.value_or(0) / tokens_per_s(job, time) / 3600;
    rows.push_back({fmt::to_string(layout.dp), fmt::to_string(layout.tp), fmt::to_string(layout.pp),
                    has_cp ? fmt::to_string(layout.cp) : "",
                    job.model.moe_layers > 0 ? fmt::to_string(layout.ep) : "",
                    fmt::to_string(layout.micro_batch), fmt::to_string(layout.zero),
                    list_some(options_of(layout)), format_time(time.total_us),
                    has_ranges ? likely_range(time.low_us, time.high_us) : "",
                    fmt::format("{:.0f}", tokens_per_s(job, time)),
                    fmt::format("{:.1f}%", 100 * mfu_of(job, time)), gigabytes(memory.total()),
                    report.tokens ? format_number(hours / 24) : "",
                    report.tokens ? fmt::format("{:.0f}", hours * job.gpus()) : ""});
  }
  return rows;
}

void print_layouts(std::ostream& out, const PlanReport& report, bool is_verbose) {
  print_columns(out, rows_of_layouts(report, is_verbose), layout_alignment);
  print_wrapped(
      out, "  ",
      "DP, TP, PP, CP and EP are the degrees of data, tensor, pipeline, context and expert "
      "parallelism. MFU is the share of the GPUs' peak FLOPS that the model uses.");
}

// Unless verbose, only for the framework that was asked for, or else the first that can run it.
void print_flags(std::ostream& out, const PlanReport& report, bool is_verbose) {
  const LayoutEstimate& best = report.best();
  for (const Framework framework :
       {Framework::megatron, Framework::nanotron, Framework::torchtitan}) {
    if (!is_verbose && (report.framework.value_or(framework) != framework ||
                        lack_of(framework, report.plan.job.model, best.layout)))
      continue;
    const auto [title, flags] = framework_flags(framework, report.plan.job, best);
    out << "\nSettings for " << title << ":\n";
    std::istringstream lines(flags);
    for (std::string line; std::getline(lines, line);) out << "  " << line << '\n';
    if (!is_verbose) return;
  }
}

}  // namespace

std::string describe_job(const TrainingJob& job) {
  const ModelShape& model = job.model;
  return fmt::format(
      "The job trains {} ({} parameters{}) on {} of {} {} GPU{}, with {} of {} tokens in each "
      "step.",
      model.name, in_words(parameters_of(model)),
      model.moe_layers > 0 ? fmt::format(", {} active", in_words(active_parameters_of(model))) : "",
      count_of(static_cast<std::size_t>(job.nodes), "node"), job.gpus_per_node, job.gpu.name,
      job.gpus_per_node == 1 ? "" : "s",
      count_of(static_cast<std::size_t>(job.global_batch), "sequence"), job.seq);
}

std::string headline_of(const PlanReport& report) {
  const Plan& plan = report.plan;
  const auto& [layout, time, memory, split] = report.best();
  if (!memory.fits()) {
    return fmt::format("{} in GPU memory. {} needs {} on each GPU, but only {} is usable.",
                       plan.tried == 1 ? "This layout does not fit" : "No layout fits",
                       plan.tried == 1 ? "It" : "The smallest", gigabytes(memory.total()),
                       gigabytes(memory.usable));
  }
  return fmt::format(
      "{} is {}. A step should take {}.",
      plan.fitting == 1
          ? "The only layout that fits in memory"
          : fmt::format("Of the {} layouts that fit in memory, the fastest", plan.fitting),
      describe_choice(layout), time_with_range(time.total_us, time.low_us, time.high_us));
}

std::vector<Row> layout_rows(const PlanReport& report) { return rows_of_layouts(report, true); }

std::vector<Row> memory_rows(const LayoutEstimate& estimate) {
  const MemoryUse& use = estimate.memory;
  std::vector<Row> rows{{estimate.layout.pp > 1
                             ? fmt::format("memory of the fullest pipeline stage ({})", use.stage)
                             : "memory",
                         "on each GPU", "what would reduce it"}};
  const ParallelLayout& layout = estimate.layout;
  const auto unless = [](bool is_used, const char* remedy) {
    return is_used ? "" : ", " + std::string(remedy);
  };
  const std::string by_tokens = "TP, CP" +
                                unless(layout.micro_batch == 1, "a smaller micro-batch") +
                                unless(layout.grad_bytes == 2, "--grad-bytes 2");
  for (const auto& [name, bytes, remedy] :
       {std::tuple("weights", use.weights, "TP, PP" + unless(layout.zero == 3, "ZeRO 3")),
        {"gradients", use.gradients,
         "TP, PP" + unless(layout.zero >= 2, "ZeRO 2") +
             unless(layout.grad_bytes == 2, "--grad-bytes 2")},
        {"optimizer", use.optimizer, layout.zero >= 1 ? "more GPUs" : "TP, PP, ZeRO 1"},
        {"activations", use.activations,
         by_tokens + unless(layout.recompute == Recompute::full, "recomputation")},
        {"logits", use.logits, by_tokens}}) {
    if (bytes > 0) rows.push_back({name, gigabytes(bytes), use.fits() ? "" : remedy});
  }
  rows.push_back({"total", gigabytes(use.total()), ""});
  rows.push_back({"usable", gigabytes(use.usable), ""});
  return rows;
}

std::vector<std::string> plan_caveats(const PlanReport& report) {
  std::vector<std::string> caveats;
  std::vector<UncheckedFeature> unchecked;
  for (const LayoutEstimate& estimate : report.plan.layouts) {
    for (const UncheckedFeature feature : unchecked_features(report.plan.job, estimate.layout))
      add_distinct(unchecked, feature);
  }
  if (!unchecked.empty())
    caveats.push_back(
        fmt::format("These parts of the prediction have not been checked against real runs: {}.",
                    fmt::join(describe(unchecked, report.plan.job.gpu), "; ")));
  if (report.best_without_fault) {
    const auto& [layout, time, memory, split] = *report.best_without_fault;
    caveats.push_back(fmt::format(
        "The fault changes the choice. On a healthy network, the fastest layout is {}. Its step "
        "takes {} without the fault, and {} with it.",
        describe_choice(layout), format_time(time.healthy_us.value()), format_time(time.total_us)));
  }
  if (report.calibration_runs == 0 && report.best().layout.grad_bytes == 4) {
    caveats.emplace_back(report.framework.value_or(Framework::nanotron) == Framework::nanotron
                             ? "The memory includes buffers that only Nanotron keeps. Give "
                               "--framework if you use another."
                             : "The memory estimate has been checked only for Nanotron. It assumes "
                               "that this framework does not keep Nanotron's extra buffers.");
  }
  caveats.push_back(report.calibration_runs > 0
                        ? fmt::format("GPU speed and memory use are calibrated on {} of yours.",
                                      count_of(report.calibration_runs, "run"))
                        : "GPU speed and memory use come from published runs. Give --calibrate to "
                          "use runs of your own.");
  return caveats;
}

void print_plan(std::ostream& out, const PlanReport& report, bool is_verbose) {
  const LayoutEstimate& best = report.best();
  const bool fits = best.memory.fits();
  print_answer(out, headline_of(report), fits ? Tone::strong : Tone::bad);
  if (fits) {
    for (const std::string& sentence : describe_what_ifs(best.time))
      print_wrapped(out, "", sentence);
  }
  out << '\n';
  print_layouts(out, report, is_verbose);
  if (fits && is_verbose) {
    out << '\n';
    print_breakdown(out, best.time, is_verbose);
  }
  if (!fits || is_verbose) {
    out << '\n';
    print_columns(out, memory_rows(best), "lrl");
  }
  if (fits) print_flags(out, report, is_verbose);
  out << '\n';
  print_wrapped(out, "", describe_job(report.plan.job));
  for (const std::string& caveat : plan_caveats(report)) print_wrapped(out, "", caveat);
  print_caveats(out, report.warnings);
  if (fits && !is_verbose)
    out << "Add --verbose to see where the time and memory go, and the settings for other "
           "frameworks.\n";
}

std::vector<std::string> describe_score(const Score& score) {
  std::vector<std::string> sentences;
  if (score.median_error) {
    sentences.push_back(fmt::format(
        "Over {}, the predicted step time is off by {:.1f}% at the median and by {:.1f}% at the "
        "90th percentile. {:.0f}% of the runs fall inside the predicted 80% range.",
        count_of(score.timed, "timed run"), 100 * *score.median_error,
        100 * score.p90_error.value_or(0), 100 * score.in_range.value_or(0)));
  }
  if (score.rank_correlation) {
    sentences.push_back(
        fmt::format("The predicted order of the layouts of a job has a rank correlation of {:.2f} "
                    "with the measured order (1 is perfect). Trying the top three suggestions "
                    "finds a layout that takes at most {:.2f} times as long as the best.",
                    *score.rank_correlation, score.worst_of_top_three.value_or(0)));
  }
  if (score.fits_right)
    sentences.push_back(fmt::format(
        "Whether the layout fits in memory is predicted correctly for {:.0f}% of the runs.",
        100 * *score.fits_right));
  if (score.memory_error)
    sentences.push_back(fmt::format("The predicted memory is off by {:.1f}% at the median.",
                                    100 * *score.memory_error));
  return sentences;
}

}  // namespace commgauge

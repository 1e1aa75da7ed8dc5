#include "report/plan.hpp"

#include <fmt/ranges.h>

#include <ostream>
#include <sstream>

#include "analysis/cost/distinct.hpp"
#include "report/framework_flags.hpp"
#include "report/step.hpp"
#include "results/text.hpp"
#include "words/prediction/plan.hpp"

namespace commgauge {
namespace {

std::string gigabytes(double bytes) { return fmt::format("{:.1f} GB", bytes / 1e9); }

std::string in_words(double count) {
  return count >= 1e12  ? fmt::format("{:.3g} trillion", count / 1e12)
         : count >= 1e9 ? fmt::format("{:.3g} billion", count / 1e9)
                        : fmt::format("{:.3g} million", count / 1e6);
}

std::string manner_of(const ParallelLayout& layout) {
  std::vector<std::string> parts;
  if (layout.chunks > 1) parts.push_back(fmt::format("{} chunks", layout.chunks));
  if (layout.recompute != Recompute::none)
    parts.push_back(fmt::format("{} recompute", name_of(layout.recompute)));
  return list_some(parts);
}

}  // namespace

std::string describe_job(const TrainingJob& job) {
  const ModelShape& model = job.model;
  return fmt::format(
      "{} ({} parameters{}) on {} {} in {}; a step is {} sequences of {} tokens.", model.name,
      in_words(parameters_of(model)),
      model.moe_layers > 0 ? fmt::format(", {} active", in_words(active_parameters_of(model))) : "",
      job.gpus(), job.gpu.name, count_of(static_cast<std::size_t>(job.nodes), "node"),
      job.global_batch, job.seq);
}

std::string headline_of(const PlanReport& report) {
  const Plan& plan = report.plan;
  const MemoryUse& memory = report.best().memory;
  if (memory.fits())
    return fmt::format("Of {} that fit, {} the fastest.", count_of(plan.fitting, "layout"),
                       plan.layouts.size() == 1 ? "this is" : "these are");
  return fmt::format("{}: {} needs {} on each GPU, and {} can be used.",
                     plan.tried == 1 ? "It does not fit" : "No layout fits",
                     plan.tried == 1 ? "it" : "the smallest", gigabytes(memory.total()),
                     gigabytes(memory.usable));
}

std::vector<Row> layout_rows(const PlanReport& report) {
  const TrainingJob& job = report.plan.job;
  std::vector<Row> rows{{"DP", "TP", "PP", "CP", "EP", "micro", "ZeRO", "with", "step", "80% range",
                         "tokens/s", "MFU", "memory", "days", "GPU hours"}};
  for (const auto& [layout, time, memory, split] : report.plan.layouts) {
    const double hours = report.tokens.value_or(0) / tokens_per_s(job, time) / 3600;
    const double unit = time.total_us >= 1e6 ? 1e6 : 1e3;
    rows.push_back({fmt::to_string(layout.dp), fmt::to_string(layout.tp), fmt::to_string(layout.pp),
                    fmt::to_string(layout.cp),
                    job.model.moe_layers > 0 ? fmt::to_string(layout.ep) : "",
                    fmt::to_string(layout.micro_batch), fmt::to_string(layout.zero),
                    manner_of(layout), format_time(time.total_us),
                    fmt::format("{} - {}", format_number(time.low_us / unit),
                                format_number(time.high_us / unit)),
                    fmt::format("{:.0f}", tokens_per_s(job, time)),
                    fmt::format("{:.1f}%", 100 * mfu_of(job, time)), gigabytes(memory.total()),
                    report.tokens ? format_number(hours / 24) : "",
                    report.tokens ? fmt::format("{:.0f}", hours * job.gpus()) : ""});
  }
  return rows;
}

std::vector<Row> memory_rows(const LayoutEstimate& estimate) {
  const MemoryUse& use = estimate.memory;
  std::vector<Row> rows{
      {estimate.layout.pp > 1 ? fmt::format("memory of stage {}", use.stage) : "memory", "",
       "what shrinks it"}};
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
  rows[0][1] = "each GPU";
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
    caveats.push_back(fmt::format("In these layouts, no published run has checked: {}.",
                                  fmt::join(describe(unchecked, report.plan.job.gpu), "; ")));
  if (report.best_without_fault) {
    const auto& [layout, time, memory, split] = *report.best_without_fault;
    caveats.push_back(
        fmt::format("The fault changes the choice. Without it, DP {}, TP {}, PP {}, CP {}, "
                    "micro-batch {}, ZeRO {} is best, at {}; with it, that takes {}.",
                    layout.dp, layout.tp, layout.pp, layout.cp, layout.micro_batch, layout.zero,
                    format_time(time.healthy_us.value()), format_time(time.total_us)));
  }
  if (report.calibration_runs == 0 && report.best().layout.grad_bytes == 4) {
    caveats.emplace_back(
        report.framework.value_or(Framework::nanotron) == Framework::nanotron
            ? "The memory has Nanotron's extra copies; --framework megatron or torchtitan leaves "
              "them out."
            : "The memory is without Nanotron's extra copies, which no published run has checked.");
  }
  caveats.push_back(
      report.calibration_runs > 0
          ? fmt::format("It is calibrated on {}.", count_of(report.calibration_runs, "run"))
          : "The kernels' speeds and the memory are those of published runs; --calibrate learns "
            "them from yours.");
  return caveats;
}

void print_plan(std::ostream& out, const PlanReport& report) {
  const LayoutEstimate& best = report.best();
  print_wrapped(out, "", describe_job(report.plan.job));
  out << headline_of(report) << "\n\n";
  print_columns(out, layout_rows(report), layout_alignment);
  out << '\n';
  if (best.memory.fits()) {
    print_step(out, best.time);
    out << '\n';
  }
  print_columns(out, memory_rows(best), "lrl");
  for (const Framework framework :
       {Framework::megatron, Framework::nanotron, Framework::torchtitan}) {
    if (!best.memory.fits()) break;
    const auto [title, flags] = framework_flags(framework, report.plan.job, best);
    out << '\n' << title << '\n';
    std::istringstream lines(flags);
    for (std::string line; std::getline(lines, line);) out << "  " << line << '\n';
  }
  out << '\n';
  for (const std::string& caveat : plan_caveats(report)) print_wrapped(out, "", caveat);
}

std::vector<std::string> describe_score(const Score& score) {
  std::vector<std::string> sentences;
  if (score.median_error) {
    sentences.push_back(
        fmt::format("On {}, the step time is off by {:.1f}% at the median and {:.1f}% at the 90th "
                    "percentile; the 80% range holds {:.0f}%.",
                    count_of(score.timed, "timed run"), 100 * *score.median_error,
                    100 * score.p90_error.value_or(0), 100 * score.in_range.value_or(0)));
  }
  if (score.rank_correlation) {
    sentences.push_back(
        fmt::format("Among the layouts of one job, the rank correlation is {:.2f}, and the best of "
                    "the top three takes at worst {:.2f} times the best time.",
                    *score.rank_correlation, score.worst_of_top_three.value_or(0)));
  }
  if (score.fits_right)
    sentences.push_back(
        fmt::format("Whether a layout fits is right for {:.0f}%.", 100 * *score.fits_right));
  if (score.memory_error)
    sentences.push_back(
        fmt::format("The memory is off by {:.1f}% at the median.", 100 * *score.memory_error));
  return sentences;
}

}  // namespace commgauge

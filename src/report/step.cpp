#include "report/step.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "report/answer.hpp"
#include "report/json.hpp"
#include "results/text.hpp"
#include "words/prediction/step.hpp"
#include "words/prediction/warnings.hpp"

namespace commgauge {
namespace {

constexpr std::size_t most_operations = 8;

std::string percent(double part, double whole) {
  return fmt::format("{:.1f}%", whole > 0 ? 100 * part / whole : 0);
}

std::string describe_layout(const JobLayout& layout) {
  const auto count = [](int number, std::string_view noun) {
    return count_of(static_cast<std::size_t>(number), noun);
  };
  std::string text =
      fmt::format("The job has {} on {}, as DP {}, TP {}, PP {}", count(layout.gpus, "GPU"),
                  count(layout.gpus / layout.gpus_per_server, "node"), layout.dp() / layout.cp,
                  layout.tp, layout.pp);
  if (layout.cp > 1) text += fmt::format(", CP {}", layout.cp);
  if (layout.ep > 1) text += fmt::format(", EP {}", layout.ep);
  if (layout.pp == 1) return text + '.';
  return fmt::format("{}, with {} micro-batch{} in {}.", text, layout.micro_batches,
                     layout.micro_batches == 1 ? "" : "es",
                     layout.chunks == 1
                         ? "a 1F1B schedule"
                         : "an interleaved schedule of " + count(layout.chunks, "chunk"));
}

std::string_view kind_of(Parallelism group) {
  switch (group) {
    case Parallelism::tp:
      return "tensor parallel";
    case Parallelism::dp:
      return "data parallel";
    case Parallelism::ep:
      return "expert parallel";
    case Parallelism::dp_ep:
      return "data parallel, for the experts";
    case Parallelism::pp:
      return "pipeline parallel";
  }
  return {};
}

std::string describe_sources(const StepTime& step) {
  std::vector<std::string> sources;
  for (const OperationCost& cost : step.operations) {
    const PriceSource& source = cost.each.source;
    const bool is_measured =
        !cost.each.is_derived() || std::holds_alternative<price_source::Relative>(source);
    const bool is_usual = std::holds_alternative<price_source::UsualLinks>(source);
    add_once(sources, is_measured ? "the measurements"
                      : is_usual  ? "this GPU's usual link rates"
                                  : describe(source));
  }
  return fmt::format("Communication times are estimated from {}.", list_in_prose(sources));
}

std::string describe_overlap(const StepTime& step) {
  if (step.total_us >= step.no_overlap_us) {
    return fmt::format(
        "No communication is assumed to overlap with computation. With full overlap, a step would "
        "take {}.",
        format_time(step.full_overlap_us));
  }
  return fmt::format(
      "Communication that overlaps with computation is not counted. A step would take {} with no "
      "overlap, and {} with full overlap.",
      format_time(step.no_overlap_us), format_time(step.full_overlap_us));
}

std::string describe_fault_cost(const StepTime& step, const NetworkFault& fault,
                                double healthy_us) {
  const double cost_us = step.total_us - healthy_us;
  const std::string at_worst =
      step.most_fault_us > 1.01 * cost_us
          ? fmt::format(", and at worst {},", format_time(step.most_fault_us.value()))
          : "";
  return fmt::format(
      "This includes a fault that leaves {} with {:.3g}% of the normal bandwidth. The fault adds "
      "about {} ({}){} to a step that would otherwise take {}.",
      list_some(describe_places(fault), 4), 100 * fault.share, format_time(cost_us),
      percent(cost_us, healthy_us), at_worst, format_time(healthy_us));
}

// The layout, the source of the times, and the overlap.
std::vector<std::string> describe_assumptions(const StepTime& step) {
  std::vector<std::string> sentences{describe_layout(step.layout)};
  if (step.operations.empty()) return sentences;
  sentences.push_back(describe_sources(step));
  sentences.push_back(describe_overlap(step));
  return sentences;
}

Json json_of(const OperationCost& cost) {
  return {{"group", name_of(cost.group)},
          {"op", name_of(cost.op)},
          {"bytes", cost.bytes},
          {"calls", cost.calls},
          {"time_us", cost.each.time_us},
          {"time_low_us", cost.each.low_us},
          {"time_high_us", cost.each.high_us},
          {"total_us", cost.total_us()},
          {"basis", name_of(cost.each.basis)},
          {"derived_from", describe(cost.each.source)}};
}

}  // namespace

std::vector<StepPart> parts_of(const StepTime& step) {
  std::vector<StepPart> parts{
      {"computation", step.compute_us, step.rows.empty() ? "" : "taken from the workload file"}};
  if (step.optimizer_us > 0) parts.push_back({"optimizer", step.optimizer_us, ""});
  if (step.host_us > 0.001 * step.total_us)
    parts.push_back(
        {"waiting for the CPU", step.host_us, "the GPU is idle until its next kernel is launched"});
  if (step.context_us > 0)
    parts.push_back({"CP communication", step.context_us, "context parallel"});
  for (const Parallelism group : parallelisms) {
    const bool talks = std::ranges::count(step.operations, group, &OperationCost::group) > 0;
    if (!talks && step.exposed_us[group] == 0) continue;
    parts.push_back(
        {upper_case(name_of(group)) + " communication", step.exposed_us[group],
         fmt::format("{}: {}", kind_of(group), describe(shape_of(step.layout, group)))});
  }
  if (step.bubble_us > 0)
    parts.push_back(
        {"pipeline bubble", step.bubble_us, "GPUs are idle while the pipeline fills and drains"});
  return parts;
}

std::string describe_total(const StepTime& step) {
  const std::string predicted = time_with_range(step.total_us, step.low_us, step.high_us);
  if (!step.measured_us) return fmt::format("A training step should take {}.", predicted);
  const double error = step.total_us / *step.measured_us - 1;
  return fmt::format(
      "A training step took {} in the replay. The prediction was {}, which is {:.1f}% too {}.",
      format_time(*step.measured_us), predicted, 100 * std::abs(error), error < 0 ? "low" : "high");
}

std::vector<std::string> describe_what_ifs(const StepTime& step) {
  std::vector<std::string> sentences;
  if (step.unscaled_us) {
    sentences.push_back(
        fmt::format("This assumes {:g} times the present bandwidth between nodes. On the present "
                    "network, a step would take {}.",
                    step.network_scale, format_time(*step.unscaled_us)));
  }
  if (step.fault && step.healthy_us)
    sentences.push_back(describe_fault_cost(step, *step.fault, *step.healthy_us));
  return sentences;
}

std::vector<std::string> describe_step(const StepTime& step) {
  std::vector<std::string> sentences = describe_what_ifs(step);
  std::ranges::move(describe_assumptions(step), std::back_inserter(sentences));
  return sentences;
}

std::vector<Row> costliest_operations(const StepTime& step) {
  std::vector<Row> rows{
      {"group", "operation", "size", "calls", "time per call", "time per step", "basis"}};
  for (const OperationCost& cost : step.operations) {
    if (rows.size() > most_operations) break;
    rows.push_back({upper_case(name_of(cost.group)), std::string(name_of(cost.op)),
                    format_memory(cost.bytes), fmt::to_string(cost.calls),
                    format_time(cost.each.time_us), format_time(cost.total_us()),
                    cost.each.is_derived() ? "derived from " + describe(cost.each.source)
                                           : std::string(name_of(cost.each.basis))});
  }
  return rows;
}

void print_breakdown(std::ostream& out, const StepTime& step, bool is_verbose) {
  std::vector<Row> rows{{"part of the step", "time", "share", ""}};
  for (const auto& [name, time_us, remark] : parts_of(step)) {
    rows.push_back({name, format_time(time_us), percent(time_us, step.total_us), remark});
  }
  print_columns(out, rows, "lrrl");
  if (is_verbose && !step.operations.empty()) {
    out << "\nThe collectives that take the most time, before any overlap with computation:\n";
    print_columns(out, costliest_operations(step), "llrrrrl");
  }
  out << '\n';
  print_wrapped(out, "", fmt::format("{}", fmt::join(describe_assumptions(step), " ")));
}

void print_step(std::ostream& out, const StepTime& step, const std::vector<std::string>& warnings,
                bool is_verbose) {
  print_answer(out, describe_total(step));
  for (const std::string& sentence : describe_what_ifs(step)) print_wrapped(out, "", sentence);
  out << '\n';
  print_breakdown(out, step, is_verbose);
  print_caveats(out, warnings);
  if (!is_verbose && !step.operations.empty())
    out << "Add --verbose to see the collectives that take the most time.\n";
}

void write_step_csv(std::ostream& out, const Workload& workload, const StepTime& step) {
  out << "row,layer,compute_us,exposed_us";
  for (const char* pass : names_of(Pass{})) {
    out << fmt::format(",{0}_op,{0}_group,{0}_bytes,{0}_time_us", pass);
  }
  out << '\n';
  for (std::size_t i = 0; i < step.rows.size(); ++i) {
    const RowCost& cost = step.rows[i];
    out << fmt::format("{},{},{:.3f},{:.3f}", i, csv_cell(workload.rows[i].name), cost.compute_us,
                       cost.exposed_us);
    for (const Phase& phase : workload.rows[i].phases) {
      out << (!phase.op
                  ? ",,,,"
                  : fmt::format(",{},{},{},{:.3f}", name_of(*phase.op), name_of(phase.group),
                                phase.bytes,
                                cost.communication_us.at(static_cast<std::size_t>(phase.pass))));
    }
    out << '\n';
  }
}

void write_step_json(std::ostream& out, const StepTime& step,
                     const std::vector<std::string>& warnings) {
  const JobLayout& layout = step.layout;
  Json json{{"total_us", step.total_us},
            {"compute_us", step.compute_us},
            {"bubble_us", step.bubble_us},
            {"exposed_us", Json::object()},
            {"total_low_us", step.low_us},
            {"total_high_us", step.high_us},
            {"no_overlap_us", step.no_overlap_us},
            {"full_overlap_us", step.full_overlap_us},
            {"gpus", layout.gpus},
            {"gpus_per_server", layout.gpus_per_server},
            {"micro_batches", layout.micro_batches},
            {"chunks", layout.chunks}};
  for (const Parallelism group : parallelisms) {
    const std::string name(name_of(group));
    const Shape shape = shape_of(layout, group);
    json["exposed_us"][name] = step.exposed_us[group];
    json["groups"][name] = {
        {"ranks", shape.ranks}, {"nodes", shape.nodes}, {"sharing", shape.sharing}};
  }
  if (step.measured_us) json["measured_us"] = *step.measured_us;
  if (step.unscaled_us) json["unscaled_us"] = *step.unscaled_us;
  if (step.fault && step.healthy_us) {
    json["fault"] = {{"hosts", describe_places(*step.fault)},
                     {"share", step.fault->share},
                     {"summary", describe(*step.fault)},
                     {"healthy_us", *step.healthy_us},
                     {"cost_us", step.total_us - *step.healthy_us}};
    if (step.most_fault_us) json["fault"]["most_cost_us"] = *step.most_fault_us;
  }
  json["operations"] = Json::array();
  for (const OperationCost& cost : step.operations) json["operations"].push_back(json_of(cost));
  json["warnings"] = warnings;
  print_json(out, json);
}

}  // namespace commgauge

#include "report/step.hpp"

#include <algorithm>

#include "report/json.hpp"
#include "results/text.hpp"
#include "words/prediction/step.hpp"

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
  std::string text = fmt::format("{} on {}: TP {}, EP {}, DP {}, PP {}", count(layout.gpus, "GPU"),
                                 count(layout.gpus / layout.gpus_per_server, "server"), layout.tp,
                                 layout.ep, layout.dp() / layout.cp, layout.pp);
  if (layout.cp > 1) text += fmt::format(", CP {}", layout.cp);
  if (layout.pp == 1) return text + '.';
  return fmt::format(
      "{}; {} micro-batches, {}.", text, layout.micro_batches,
      layout.chunks == 1 ? "1F1B" : "interleaved in " + count(layout.chunks, "chunk"));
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
      {"compute", step.compute_us, step.rows.empty() ? "" : "as the workload gives it"}};
  if (step.optimizer_us > 0) parts.push_back({"optimizer", step.optimizer_us, ""});
  if (step.host_us > 0.001 * step.total_us)
    parts.push_back({"host", step.host_us, "the GPU waits for its next kernel"});
  if (step.context_us > 0) parts.push_back({"CP exposed", step.context_us, ""});
  for (const Parallelism group : parallelisms) {
    const bool talks = std::ranges::count(step.operations, group, &OperationCost::group) > 0;
    if (!talks && step.exposed_us[group] == 0) continue;
    parts.push_back({upper_case(name_of(group)) + " exposed", step.exposed_us[group],
                     describe(shape_of(step.layout, group))});
  }
  parts.push_back({"bubble", step.bubble_us, ""});
  return parts;
}

std::string describe_total(const StepTime& step) {
  std::string text = "A step takes " + format_time(step.total_us);
  if (step.high_us > step.low_us) {
    text +=
        fmt::format(" (80% range {} to {})", format_time(step.low_us), format_time(step.high_us));
  }
  if (!step.measured_us) return text + '.';
  return fmt::format("{} by prediction, and {} measured in the replay: an error of {:+.1f}%.", text,
                     format_time(*step.measured_us), 100 * (step.total_us / *step.measured_us - 1));
}

std::vector<std::string> describe_step(const StepTime& step) {
  std::vector<std::string> sentences{
      describe_layout(step.layout),
      fmt::format("With no overlap it takes {}, and with full overlap {}.",
                  format_time(step.no_overlap_us), format_time(step.full_overlap_us))};
  if (step.unscaled_us) {
    sentences.push_back(
        fmt::format("The network has {:g} times its bandwidth here; as it is, a step takes {}.",
                    step.network_scale, format_time(*step.unscaled_us)));
  }
  if (step.fault && step.healthy_us) {
    const double cost_us = step.total_us - *step.healthy_us;
    sentences.push_back(fmt::format(
        "The fault on {} ({} of its bandwidth) costs about {} per step: {} more than the {} "
        "without it.",
        list_some(describe_places(*step.fault), 4), percent(step.fault->share, 1),
        format_time(cost_us), percent(cost_us, *step.healthy_us), format_time(*step.healthy_us)));
    if (step.most_fault_us > 1.01 * cost_us)
      sentences.push_back(
          fmt::format("If bandwidth were all that holds the collectives back, it would cost {}.",
                      format_time(step.most_fault_us.value())));
  }
  return sentences;
}

std::vector<Row> costliest_operations(const StepTime& step) {
  std::vector<Row> rows{{"group", "operation", "size", "calls", "each", "in all", "basis"}};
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

void print_step(std::ostream& out, const StepTime& step) {
  out << describe_total(step) << '\n';
  for (const std::string& sentence : describe_step(step)) out << printable(sentence) << '\n';
  std::vector<Row> rows{{"part", "time", "share", ""}};
  for (const auto& [name, time_us, remark] : parts_of(step)) {
    rows.push_back({name, format_time(time_us), percent(time_us, step.total_us), remark});
  }
  rows.push_back({"total", format_time(step.total_us)});
  out << '\n';
  print_columns(out, rows, "lrrl");
  if (step.operations.empty()) return;
  out << "\nThe costliest operations, before overlap\n";
  print_columns(out, costliest_operations(step), "llrrrrl");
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

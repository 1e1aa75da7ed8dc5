#include "cli/flags/step_flags.hpp"

#include <algorithm>
#include <iostream>

#include "report/html/report.hpp"
#include "report/step.hpp"

namespace commgauge::cli {
namespace {

constexpr int most_gpus = 1 << 20;
constexpr int usual_gpus_per_server = 8;

ByGroup<double> overlaps_of(const StepFlags& flags) {
  ByGroup<double> overlap;
  for (const Parallelism group : parallelisms) overlap[group] = flags.overlap[group].value_or(0);
  overlap[Parallelism::dp_ep] = overlap[Parallelism::dp];
  if (flags.model == StepModel::simai) {
    overlap[Parallelism::pp] = flags.overlap[Parallelism::pp].value_or(1);
  }
  return overlap;
}

void predict_as_simai(const StepFlags& flags, StepPrediction& prediction) {
  LayoutOptions options{flags.sizes, flags.gpus_per_server.value_or(usual_gpus_per_server),
                        PipelineSchedule::interleaved, true};
  if (flags.schedule == PipelineSchedule::one_f_one_b) options.sizes.vpp = 1;
  prediction.time = simai_step(prediction.workload, lay_out(prediction.workload, options),
                               read_bus_table(flags.bus_table.value()), overlaps_of(flags));
}

void predict_from_costs(const StepFlags& flags, StepPrediction& prediction) {
  StepOptions options{overlaps_of(flags), flags.costs.network_scale};
  std::vector<std::string> warnings;
  Results results = flags.costs.read();
  options.fault = extract_fault(results, warnings);
  if (!flags.fault_inputs.empty()) {
    Results faulty = read_inputs(flags.fault_inputs, flags.costs.input_options);
    options.fault = extract_fault(faulty, warnings);
    if (!options.fault) warnings.emplace_back("--fault: no host or switch is slow there");
  }
  CostOptions cost_options = flags.costs.options;
  cost_options.ranks_per_node = flags.gpus_per_server.value_or(usual_gpus_per_server);
  const CostModel model(results, cost_options);
  const std::vector<Shape> measured = model.shapes();
  const int per_server = measured.empty()
                             ? usual_gpus_per_server
                             : measured.back().ranks_per_node() * measured.back().sharing;
  const JobLayout layout =
      lay_out(prediction.workload, {flags.sizes, flags.gpus_per_server.value_or(per_server),
                                    flags.schedule.value_or(PipelineSchedule::one_f_one_b)});
  prediction.time = predict_step(
      prediction.workload, layout,
      flags.bus_table ? pricer_of(read_bus_table(*flags.bus_table), cost_options.rates.latency_us)
                      : pricer_of(model),
      options);
  warnings.insert(warnings.end(), model.warnings().begin(), model.warnings().end());
  prediction.time.warnings.insert(prediction.time.warnings.begin(), warnings.begin(),
                                  warnings.end());
  flags.costs.warn_if_unused(std::ranges::any_of(prediction.time.operations, [](const auto& cost) {
    return cost.each.derived_from == from_link_rates;
  }));
  prediction.backend = model.backend();
  prediction.memory = model.memory();
}

}  // namespace

void StepFlags::declare(Flags& flags) {
  flags.positional("WORKLOAD", "A workload file of SimAI or AICB", workload);
  flags.toggle("--replay", "Also run it for real; see step --replay --help", replay);
  flags.choice<StepModel>("--model", "Our model, or SimAI's arithmetic and defaults", model);
  flags.value("--report", "FILE", "Also write the breakdown as an HTML page",
              [&](const std::string& path) { report = path; });

  flags.section("The job (the header gives what is left out)");
  const auto count = [&](const char* name, const char* help, std::optional<int>& target) {
    flags.value(name, "N", help,
                [&target](const std::string& text) { target = parse_count(text, 1, most_gpus); });
  };
  count("--gpus", "GPUs in all", sizes.gpus);
  count("--gpus-per-server", "GPUs of each server (as measured, or 8)", gpus_per_server);
  count("--tp", "The size of a tensor-parallel group", sizes.tp);
  count("--ep", "The size of an expert-parallel group", sizes.ep);
  count("--pp", "Pipeline stages", sizes.pp);
  count("--ga", "The micro-batches that the rows hold", sizes.ga);
  count("--vpp", "Chunks of the model on each rank, if interleaved", sizes.vpp);
  flags.value("--pp-bytes", "SIZE", "One message between stages",
              [&](const std::string& text) { sizes.pp_bytes = parse_size(text); });
  flags.choice<PipelineSchedule>("--schedule", "It sets the bubble (1f1b)", schedule);
  for (const Parallelism group : parallelisms) {
    if (group == Parallelism::dp_ep) continue;
    flags.value(
        fmt::format("--{}-overlap", name_of(group)), "0..1",
        "The share of that group's time that compute may hide (0)",
        [this, group](const std::string& text) { overlap[group] = parse_number(text, 0, 1); });
  }

  costs.declare(flags);
  flags.value("--busbw", "FILE", "SimAI's busbw.yaml, in place of measurements and rates",
              [&](const std::string& path) { bus_table = path; });
  flags.values("--fault", "INPUT", "What if the slow host of these results were in the job",
               fault_inputs);
}

void StepFlags::validate() const {
  if (model == StepModel::simai && (!bus_table || costs.network_scale != 1 ||
                                    costs.options.rates.latency_us || !fault_inputs.empty())) {
    throw InputError(
        "--model simai takes its costs from --busbw FILE alone; show --format busbw writes one");
  }
  if (bus_table && costs.given()) throw InputError("give either --busbw, or --from and link rates");
  if (!bus_table && !costs.given()) {
    throw InputError(
        "give the costs: --from INPUT, link rates (--intra, --inter), or --busbw FILE");
  }
  if (sizes.vpp > 1 && model != StepModel::simai && schedule != PipelineSchedule::interleaved) {
    throw InputError("--vpp needs --schedule interleaved");
  }
}

StepPrediction StepFlags::predict() const {
  if (report) {
    std::vector<std::string> read = costs.inputs;
    read.insert(read.end(), fault_inputs.begin(), fault_inputs.end());
    read.insert(read.end(), {workload, bus_table.value_or(workload)});
    require_output("--report", *report, read);
  }
  StepPrediction prediction{read_workload(workload)};
  (model == StepModel::simai ? predict_as_simai : predict_from_costs)(*this, prediction);
  warn(prediction.time.warnings);
  return prediction;
}

void StepFlags::print(const StepPrediction& prediction, Format format) const {
  if (report) save_text(*report, html::step_page(prediction.workload.name, prediction.time));
  if (format == Format::json) return write_step_json(std::cout, prediction.time);
  if (format == Format::table) return print_step(std::cout, prediction.time);
  write_step_csv(std::cout, prediction.workload, prediction.time);
  say(describe_total(prediction.time));
}

}  // namespace commgauge::cli

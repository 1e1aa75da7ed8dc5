#include "cli/flags/step_flags.hpp"

#include <algorithm>

#include "cli/output/exit_code.hpp"

namespace commgauge::cli {

void StepFlags::declare(Flags& flags) {
  flags.input("WORKLOAD", "A workload file of SimAI or AICB", workload_);
  declare_page_and_replay(flags, "step");
  flags.choice<StepModel>("--model", "Our model, or SimAI's arithmetic and defaults", model_);

  flags.section("The job (the header gives what is left out)");
  declare_count(flags, "--gpus", "GPUs in all", gpus);
  declare_count(flags, "--gpus-per-server", "GPUs of each server (as measured, or 8)",
                gpus_per_server);
  declare_count(flags, "--tp", "The size of a tensor-parallel group", sizes_.tp);
  declare_count(flags, "--ep", "The size of an expert-parallel group", sizes_.ep);
  declare_count(flags, "--pp", "Pipeline stages", sizes_.pp);
  declare_count(flags, "--ga", "The micro-batches that the rows hold", sizes_.ga);
  declare_count(flags, "--vpp", "Chunks of the model on each rank, if interleaved", sizes_.vpp);
  flags.value("--pp-bytes", "SIZE", "One message between stages",
              [&](const std::string& text) { sizes_.pp_bytes = parse_size(text); });
  flags.choice<PipelineSchedule>("--schedule", "It sets the bubble (1f1b)", schedule_);
  declare_network(flags, "0");
  flags.input_file("--busbw", "SimAI's busbw.yaml, in place of measurements and rates", bus_table_);
}

void StepFlags::validate() const {
  if (model_ == StepModel::simai &&
      (!bus_table_ || costs.network_scale != 1 || costs.options.rates.latency_us ||
       !fault_inputs_.empty() || slow_nic_)) {
    throw InputError(
        "--model simai takes its costs from --busbw FILE alone; show --format busbw writes one");
  }
  if (bus_table_ && costs.given())
    throw InputError("give either --busbw, or --from and link rates");
  if (!bus_table_ && !costs.given()) {
    throw InputError(
        "give the costs: --from INPUT, link rates (--intra, --inter), or --busbw FILE");
  }
  if (sizes_.vpp > 1 && model_ != StepModel::simai && schedule_ != PipelineSchedule::interleaved) {
    throw InputError("--vpp needs --schedule interleaved");
  }
}

StepPrediction StepFlags::predict() const {
  StepPrediction prediction{read_workload(workload_)};
  if (model_ == StepModel::simai) {
    predict_as_simai(prediction);
  } else {
    predict_from_costs(prediction);
  }
  warn(prediction.warnings());
  return prediction;
}

int StepFlags::run(Format format) const {
  print(predict(), format);
  return exit_ok;
}

ByGroup<double> StepFlags::overlaps() const {
  ByGroup<double> shares;
  for (const Parallelism group : parallelisms) shares[group] = overlap_[group].value_or(0);
  shares[Parallelism::dp_ep] = shares[Parallelism::dp];
  if (model_ == StepModel::simai) shares[Parallelism::pp] = overlap_[Parallelism::pp].value_or(1);
  return shares;
}

JobSizes StepFlags::sizes() const {
  JobSizes all = sizes_;
  all.gpus = gpus;
  return all;
}

void StepFlags::predict_as_simai(StepPrediction& prediction) const {
  LayoutOptions options{sizes(), gpus_per_server.value_or(usual_gpus_per_server),
                        PipelineSchedule::interleaved, true};
  if (schedule_ == PipelineSchedule::one_f_one_b) options.sizes.vpp = 1;
  prediction.time = simai_step(prediction.workload, lay_out(prediction.workload, options),
                               read_bus_table(bus_table_.value()), overlaps());
}

void StepFlags::predict_from_costs(StepPrediction& prediction) const {
  const Network network = read_network();
  const JobLayout layout =
      lay_out(prediction.workload, {sizes(), network.per_server.value_or(usual_gpus_per_server),
                                    schedule_.value_or(PipelineSchedule::one_f_one_b)});
  prediction.time = predict_step(
      prediction.workload, layout,
      bus_table_ ? pricer_of(read_bus_table(*bus_table_), costs.options.rates.latency_us)
                 : pricer_of(network.model),
      {overlaps(), costs.network_scale, network.fault});
  prediction.input_warnings = network.warnings;
  costs.warn_if_unused(std::ranges::any_of(
      prediction.time.operations, [](const auto& cost) { return cost.each.is_from_link_rates(); }));
  prediction.backend = network.model.backend();
  prediction.memory = network.model.memory();
}

}  // namespace commgauge::cli

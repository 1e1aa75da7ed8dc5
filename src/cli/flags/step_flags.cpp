#include "cli/flags/step_flags.hpp"

#include <algorithm>

#include "cli/output/exit_code.hpp"

namespace commgauge::cli {

void StepFlags::declare(Flags& flags) {
  flags.input("WORKLOAD",
              "A workload file in the format of SimAI and AICB; plan --workload writes one",
              workload_);
  declare_page_and_replay(flags, "step");
  flags.choice<StepModel>(
      "--model", "Use commgauge's model, or reproduce SimAI's calculation (commgauge)", model_);

  flags.section("The job (the defaults come from the workload's header)");
  declare_count(flags, "--gpus", "The total number of GPUs", gpus);
  declare_count(flags, "--gpus-per-server", "The number of GPUs on each node (as measured, or 8)",
                gpus_per_server);
  declare_count(flags, "--tp", "The size of a tensor-parallel group", sizes_.tp);
  declare_count(flags, "--ep", "The size of an expert-parallel group", sizes_.ep);
  declare_count(flags, "--pp", "The number of pipeline stages", sizes_.pp);
  declare_count(flags, "--ga",
                "The number of micro-batches in the workload (gradient accumulation)", sizes_.ga);
  declare_count(flags, "--vpp",
                "The number of model chunks on each GPU, for an interleaved schedule", sizes_.vpp);
  flags.value("--pp-bytes", "SIZE", "The size of one message between pipeline stages",
              [&](const std::string& text) { sizes_.pp_bytes = parse_size(text); });
  flags.choice<PipelineSchedule>("--schedule", "The pipeline schedule (1f1b)", schedule_);
  declare_network(flags, "0");
  flags.input_file("--busbw", "Take the bandwidths from SimAI's busbw.yaml instead of measurements",
                   bus_table_);
}

void StepFlags::validate() const {
  if (model_ == StepModel::simai &&
      (!bus_table_ || costs.network_scale != 1 || costs.options.rates.latency_us ||
       !fault_inputs_.empty() || slow_nic_)) {
    throw InputError(
        "--model simai needs --busbw FILE, and does not work with --network-scale, --latency, "
        "--fault or --slow-nic. To make that file from measurements, run show --format busbw");
  }
  if (bus_table_ && costs.given())
    throw InputError("--busbw cannot be used together with --from, --inter or --intra");
  if (!bus_table_ && !costs.given()) {
    throw InputError(
        "a prediction needs the speed of the network. Give measurements with --from INPUT, link "
        "rates with --inter and --intra, or --busbw FILE");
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
  return prediction;
}

int StepFlags::run(const OutputOptions& output) const {
  print(predict(), output);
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
  costs.add_warning_if_unused(
      std::ranges::any_of(prediction.time.operations,
                          [](const auto& cost) { return cost.each.is_from_link_rates(); }),
      prediction.input_warnings);
  prediction.backend = network.model.backend();
  prediction.memory = network.model.memory();
}

}  // namespace commgauge::cli

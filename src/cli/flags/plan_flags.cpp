#include "cli/flags/plan_flags.hpp"

#include <iostream>
#include <sstream>

#include "analysis/cost/distinct.hpp"
#include "analysis/plan/as_workload.hpp"
#include "analysis/plan/calibration.hpp"
#include "cli/flags/spelling.hpp"
#include "cli/output/exit_code.hpp"
#include "formats/text_file.hpp"
#include "report/html/report.hpp"
#include "results/text.hpp"
#include "words/prediction/plan.hpp"
#include "words/prediction/warnings.hpp"

namespace commgauge::cli {
namespace {

// "15T", "300B", "2e12".
double parse_tokens(const std::string& text) {
  const std::size_t power =
      text.empty() ? std::string::npos : std::string_view("KMBT").find(upper_case(text).back());
  const bool has_suffix = power != std::string::npos;
  const auto number = number_in<double>(text.substr(0, text.size() - (has_suffix ? 1 : 0)));
  if (!(number > 0) || number > 1e18)
    throw InputError(fmt::format("'{}' is not a number of tokens, such as 300B or 15T", text));
  return number.value() * (has_suffix ? std::pow(1000.0, power + 1) : 1);
}

std::vector<std::string> gpu_names() {
  std::vector<std::string> names;
  for (const GpuType& gpu : known_gpus()) names.push_back(gpu.name);
  return names;
}

ModelShape model_called(const std::string& name, std::vector<std::string>& warnings) {
  std::error_code ignored;
  const std::filesystem::path path = std::filesystem::is_directory(name, ignored)
                                         ? std::filesystem::path(name) / "config.json"
                                         : std::filesystem::path(name);
  if (name == "-" || exists(path, ignored))
    return read_text_file(path, [&](std::istream& in, const std::string& file) {
      return read_model_config(in, file, warnings);
    });
  if (auto preset = preset_called(name)) return std::move(*preset);
  const std::string meant = nearest_spelling(name, preset_names());
  throw InputError(fmt::format("{} is neither a file nor a built-in model{}", path.string(),
                               meant.empty()
                                   ? ". The built-in models are " + list_some(preset_names(), 99)
                                   : fmt::format(" (did you mean {}?)", meant)));
}

GpuType gpu_of(const std::string& name) {
  std::error_code ignored;
  if (auto known = gpu_called(name)) return std::move(*known);
  if (std::filesystem::exists(name, ignored)) return read_text_file(name, read_gpu);
  throw InputError(fmt::format(
      R"(--gpu: '{}' is neither a file nor a known GPU. Give one of {}, or a JSON file such as {{"base": "H100-80GB", "memory_GiB": 93}})",
      name, list_some(gpu_names(), 99)));
}

RunTable runs_in(const std::string& path, const std::optional<GpuType>& own) {
  return read_text_file(
      path, [&](std::istream& in, const std::string& name) { return read_runs(in, name, own); });
}

// Adds the warnings of these layouts, each once, until there are `most` in all.
void add_layout_warnings(const std::vector<LayoutEstimate>& estimates,
                         std::vector<std::string>& warnings, std::size_t most = SIZE_MAX) {
  std::vector<StepWarning> distinct;
  for (const LayoutEstimate& estimate : estimates) {
    for (const StepWarning& warning : estimate.time.warnings) {
      if (warnings.size() + distinct.size() < most) add_distinct(distinct, warning);
    }
  }
  std::ranges::move(describe_warnings(distinct), std::back_inserter(warnings));
}

}  // namespace

struct PlanFlags::Inputs {
  Network network;
  Prices prices;
  std::optional<GpuType> gpu;
  Conditions conditions;
  std::size_t calibration_runs = 0;
};

void PlanFlags::declare(Flags& flags) {
  flags.input("MODEL",
              "A Hugging Face config.json, its folder, or one of " + list_some(preset_names(), 99),
              model_, false);
  flags.input_file(
      "--gpu",
      "The GPU model: a JSON file that describes it, or one of " + list_some(gpu_names(), 99), gpu_,
      "NAME");
  declare_count(flags, "--gpus", "The total number of GPUs", gpus);
  declare_count(flags, "--gpus-per-node,--gpus-per-server",
                "The number of GPUs on each node (as measured, or the usual for this GPU)",
                gpus_per_server);
  flags.value("--batch", "N", "The global batch size, in sequences",
              [&](const std::string& text) { batch_ = parse_count(text, 1, 1 << 24); });
  flags.value("--seq", "N", "The sequence length, in tokens",
              [&](const std::string& text) { seq_ = parse_count(text, 1, 1 << 24); });
  flags.value("--tokens", "N",
              "The tokens to train on, as in 15T; shows the days and GPU hours needed",
              [&](const std::string& text) { tokens_ = parse_tokens(text); });
  flags.value("--top", "N", "How many layouts to print (5)",
              [&](const std::string& text) { top_ = parse_count(text, 1, 100'000); });
  flags.output_file("--workload", "Also write the best layout as a workload for step",
                    OutputKind::workload, workload_);
  declare_page_and_replay(flags, "plan");
  flags.section("Your own runs");
  flags.input_file("--calibrate", "Calibrate GPU speed and memory use on these training runs",
                   calibrate_, "RUNS.csv");
  flags.input_file("--score",
                   "Compare the predictions with these training runs, instead of searching", score_,
                   "RUNS.csv");
  declare_pins(flags);
  declare_network(flags, "as in published runs");
}

void PlanFlags::declare_pins(Flags& flags) {
  flags.section("The layout (plan searches for the best value of any that you leave out)");
  declare_count(flags, "--dp", "The number of data-parallel replicas", pins_.dp);
  declare_count(flags, "--tp", "The size of a tensor-parallel group", pins_.tp);
  declare_count(flags, "--pp", "The number of pipeline stages", pins_.pp);
  declare_count(flags, "--cp", "The size of a context-parallel group", pins_.cp);
  declare_count(flags, "--ep", "The size of an expert-parallel group", pins_.ep);
  declare_count(flags, "--micro-batch", "The micro-batch size, in sequences", pins_.micro_batch);
  flags.value("--zero", "0..3",
              "The ZeRO stage: 1 shards the optimizer, 2 also gradients, 3 also weights",
              [&](const std::string& text) { pins_.zero = parse_count(text, 0, 3); });
  flags.choice<Recompute>("--recompute", "Which activations are recomputed in the backward pass",
                          pins_.recompute);
  flags.choice<PipelineSchedule>("--schedule", "The pipeline schedule", pins_.schedule);
  declare_count(flags, "--chunks,--vpp",
                "The number of model chunks on each GPU, for an interleaved schedule",
                pins_.chunks);
  flags.choice<Framework>("--framework", "Consider only the layouts that this framework can run",
                          pins_.framework);
  flags.value("--grad-bytes", "2|4", "The bytes in one gradient value (4)",
              [&](const std::string& text) {
                if (text != "2" && text != "4") throw InputError("give 2 or 4");
                pins_.rest.grad_bytes = text[0] - '0';
              });
  flags.toggle("--no-flash", "Assume that FlashAttention is not used", has_no_flash_);
  flags.toggle("--no-sequence-parallel", "Assume that TP runs without sequence parallelism",
               has_no_sequence_parallel_);
}

void PlanFlags::validate() const {
  if (score_) {
    if (replay || workload_ || report_)
      throw InputError(
          "--score does not choose a layout, so it cannot be used with --replay, --workload or "
          "--report");
    if (!model_.empty() || gpus || batch_ || seq_)
      warn(
          {"--score reads the model and the job from each row of its file, so MODEL, --gpus, "
           "--batch and --seq are ignored."});
    return;
  }
  if (replay && workload_) throw InputError("--workload cannot be used together with --replay");
  if (model_.empty())
    throw InputError(
        "give the MODEL to plan for, such as llama3-8b or a config.json, or give --score RUNS.csv");
  for (const auto& [is_given, flag] :
       {std::pair(gpu_.has_value(), "the GPU model with --gpu NAME, such as H100-80GB"),
        {gpus || replay, "the total number of GPUs with --gpus N"},
        {batch_.has_value(), "the global batch size, in sequences, with --batch N"},
        {seq_.has_value(), "the sequence length with --seq N"}}) {
    if (!is_given) throw InputError(fmt::format("give {}", flag));
  }
}

PlanFlags::Inputs PlanFlags::read() const {
  const Network network = read_network();
  Inputs inputs{network,
                Prices(network.model, costs.options.rates),
                gpu_ ? std::optional(gpu_of(*gpu_)) : std::nullopt,
                {usual_tuning, overlap_, costs.network_scale, network.fault}};
  if (network.is_of_host_memory)
    inputs.network.warnings.emplace_back(
        "The measurements used host memory, and the GPUs may communicate faster than that. For a "
        "better prediction, run check on the GPUs.");
  if (calibrate_) {
    learn(inputs);
  } else if (pins_.framework.value_or(Framework::nanotron) != Framework::nanotron) {
    inputs.conditions.tuning = without_nanotrons_copies(usual_tuning);
  }
  return inputs;
}

void PlanFlags::learn(Inputs& inputs) const {
  const std::string& path = calibrate_.value();
  std::vector<PricedRun> runs;
  const RunTable table = runs_in(path, inputs.gpu);
  for (const TrainingRun& run : table.runs) {
    if (run.step_s || run.memory_GB || run.status) runs.push_back({run, &inputs.prices});
  }
  if (runs.empty())
    throw InputError(path +
                     " has nothing to calibrate on: no row gives step_s, memory_GB or status");
  if (inputs.gpu && std::ranges::none_of(runs, [&](const PricedRun& run) {
        return run.job.gpu.name == inputs.gpu->name;
      }))
    inputs.network.warnings.push_back(
        fmt::format("None of the runs in {} used the {}, so the calibration may not suit that GPU.",
                    path, inputs.gpu->name));
  // The runs were made on the network as it is, and not as the what-ifs have it.
  inputs.conditions.tuning = calibrate(runs, {usual_tuning, overlap_});
  inputs.calibration_runs = runs.size();
  for (const CalibrationWarning& warning :
       check_calibration(runs, {inputs.conditions.tuning, overlap_}))
    inputs.network.warnings.push_back(fmt::format("{}: {}", path, describe(warning)));
}

PlanReport PlanFlags::search(Inputs& inputs) const {
  PlanReport report{.tokens = tokens_,
                    .warnings = inputs.network.warnings,
                    .calibration_runs = inputs.calibration_runs,
                    .framework = pins_.framework};
  const GpuType& gpu = inputs.gpu.value();
  // One rank on each host, as a check without GPUs has, says nothing of a node's GPUs.
  const int measured = inputs.network.per_server.value_or(1);
  const int per_node =
      std::min(gpus_per_server.value_or(
                   measured > 1 && !inputs.network.is_of_host_memory ? measured : gpu.per_node),
               gpus.value());
  if (gpus.value() % per_node != 0)
    throw InputError(
        fmt::format("{} GPUs do not fill a whole number of nodes with {} GPUs each. Change --gpus "
                    "or --gpus-per-node",
                    gpus.value(), per_node));
  const TrainingJob job{model_called(model_, report.warnings),
                        gpu,
                        gpus.value() / per_node,
                        per_node,
                        seq_.value(),
                        batch_.value()};
  Pins pins = pins_;
  pins.rest.flash = !has_no_flash_ && gpu.has_bf16;
  pins.rest.sequence_parallel = !has_no_sequence_parallel_;
  report.plan = search_layouts(job, pins, Estimator(inputs.prices, inputs.conditions),
                               static_cast<std::size_t>(top_.value_or(5)));
  if (inputs.conditions.fault) {
    Conditions healthy = inputs.conditions;
    healthy.fault.reset();
    const ParallelLayout otherwise =
        search_layouts(job, pins, Estimator(inputs.prices, healthy), 1).layouts.at(0).layout;
    if (otherwise != report.best().layout)
      report.best_without_fault =
          Estimator(inputs.prices, inputs.conditions).estimate(job, otherwise);
  }
  add_layout_warnings(report.plan.layouts, report.warnings);
  if (job.model.positions > 0 && job.seq > job.model.positions)
    report.warnings.push_back(
        fmt::format("--seq is longer than the {} positions that this model has embeddings for.",
                    job.model.positions));
  return report;
}

int PlanFlags::run(const OutputOptions& output) const {
  return score_ ? score(output.format) : plan(output);
}

int PlanFlags::plan(const OutputOptions& output) const {
  const Format format = output.format;
  Inputs inputs = read();
  const PlanReport report = search(inputs);
  const bool fits = report.best().memory.fits();
  if (format != Format::table) warn(report.warnings);
  if (report_) report_->save(html::plan_page(report));
  if (workload_) {
    std::ostringstream text;
    write_workload(text, workload_of(report.plan.job, report.best()));
    workload_->save(text.str());
    say(fmt::format("workload saved in {}. When you give it to step, add --gpus-per-server {}{}",
                    workload_->path().string(), report.plan.job.gpus_per_node,
                    report.best().layout.chunks > 1 ? " --schedule interleaved" : ""));
  }
  if (format == Format::table) print_plan(std::cout, report, output.is_verbose);
  if (format == Format::json) write_plan_json(std::cout, report);
  if (format == Format::csv) {
    write_plan_csv(std::cout, report);
    for (const std::string& caveat : plan_caveats(report)) say(caveat);
  }
  if (!fits && format != Format::table) say(headline_of(report));
  return fits ? exit_ok : exit_fault;
}

int PlanFlags::score(Format format) const {
  Inputs inputs = read();
  const RunTable table = runs_in(score_.value(), inputs.gpu);
  const Estimator estimator(inputs.prices, inputs.conditions);
  std::vector<LayoutEstimate> estimates;
  for (const TrainingRun& run : table.runs)
    estimates.push_back(estimator.estimate(run.job, run.layout));
  add_layout_warnings(estimates, inputs.network.warnings, 8);
  std::error_code ignored;
  if (calibrate_ && std::filesystem::equivalent(*calibrate_, *score_, ignored))
    inputs.network.warnings.emplace_back(
        "The same runs were used for --calibrate, so the errors on other runs will be larger.");
  warn(inputs.network.warnings);
  const Score grade = score_of(table.runs, estimates);
  if (format == Format::json) {
    write_scored_json(std::cout, table, estimates, grade);
  } else {
    write_scored_csv(std::cout, table, estimates);
  }
  for (const std::string& sentence : describe_score(grade)) say(sentence);
  return exit_ok;
}

StepPrediction PlanFlags::predict() const {
  Inputs inputs = read();
  const PlanReport report = search(inputs);
  const LayoutEstimate& best = report.best();
  const TrainingJob& job = report.plan.job;
  if (!best.memory.fits()) throw InputError(headline_of(report));
  StepPrediction prediction{workload_of(job, best),
                            {},
                            inputs.network.model.backend(),
                            inputs.network.model.memory(),
                            report.warnings};
  prediction.time = predict_step(
      prediction.workload, best.time.layout,
      [&](Parallelism /*group*/, Operation op, Shape shape, Bytes bytes, double scale) {
        return inputs.prices.of(job.gpu, job.gpus_per_node, op, shape, static_cast<double>(bytes),
                                scale);
      });
  return prediction;
}

}  // namespace commgauge::cli

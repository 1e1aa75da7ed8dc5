#include "cli/flags/job_flags.hpp"

#include <algorithm>
#include <iostream>

#include "analysis/load/overlap.hpp"
#include "report/html/report.hpp"
#include "report/step.hpp"
#include "results/text.hpp"
#include "words/prediction/step.hpp"
#include "words/prediction/warnings.hpp"

namespace commgauge::cli {
namespace {

double measured_overlap(const std::string& path, Parallelism group, CommandFiles& files) {
  files.add_input(path);
  InputOptions options;
  options.ranks = 1;  // OSU's logs do not say, and so their sizes stay as they are printed
  const Results results = read_inputs({path}, options);
  const auto found = overlap_for(results, group);
  if (!found) {
    throw InputError(
        fmt::format("{} has no measurement of overlap for the collectives that this group uses. "
                    "Make one with bench --overlap {}",
                    path, name_of(overlapping_operations(group).front())));
  }
  say(fmt::format(
      "assuming that computation hides {1:.0f}% of {0} communication, as measured for {2}",
      upper_case(name_of(group)), 100 * found->share, describe(*found)));
  return found->share;
}

std::optional<NetworkFault> worst_fault_of(Results& results, std::vector<std::string>& warnings) {
  const ExtractedFaults faults = extract_faults(results);
  std::ranges::move(describe_unpriced(faults), std::back_inserter(warnings));
  return faults.worst;
}

}  // namespace

std::vector<std::string> StepPrediction::warnings() const {
  std::vector<std::string> all = input_warnings;
  for (const std::string& warning : describe_warnings(time.warnings)) add_once(all, warning);
  return all;
}

void JobFlags::declare_count(Flags& flags, const std::string& name, const std::string& help,
                             std::optional<int>& target) {
  flags.value(name, "N", help,
              [&target](const std::string& text) { target = parse_count(text, 1, most_job_gpus); });
}

void JobFlags::declare_page_and_replay(Flags& flags, std::string_view command) {
  flags.toggle(
      "--replay",
      fmt::format("Also run the step's communication on the cluster; see {} --replay --help",
                  command),
      replay);
  flags.output_file("--report", "Also write the breakdown as an HTML page", OutputKind::page,
                    report_);
}

void JobFlags::declare_network(Flags& flags, std::string_view usual_dp_overlap) {
  for (const Parallelism group : parallelisms) {
    if (group == Parallelism::dp_ep) continue;
    flags.value(
        fmt::format("--{}-overlap", name_of(group)), "0..1|FILE",
        fmt::format("The share of {} communication that computation can hide, or a result of bench "
                    "--overlap ({})",
                    upper_case(name_of(group)), group == Parallelism::dp ? usual_dp_overlap : "0"),
        [this, group, &files = flags.files()](const std::string& text) {
          overlap_[group] = number_in<double>(text) || text.ends_with('%')
                                ? parse_number(text, 0, 1)
                                : measured_overlap(text, group, files);
        });
  }
  costs.declare(flags);
  flags.input_files("--fault",
                    "Predict as if the slowest faulty host in these results were in the job",
                    fault_inputs_);
  flags.value("--slow-nic", "PERCENT",
              "Predict as if one NIC ran at this share of its rate, as in 50%",
              [&](const std::string& text) {
                slow_nic_ = parse_share(text);
                if (slow_nic_ >= 1 || slow_nic_ < 0.001)
                  throw InputError("the share must be at least 0.1% and less than 100%");
              });
}

bool JobFlags::asks_what_if() const {
  return std::ranges::any_of(overlap_.values, [](auto one) { return one > 0; }) ||
         costs.network_scale != 1 || !fault_inputs_.empty() || slow_nic_;
}

Network JobFlags::read_network() const {
  if (slow_nic_ && !fault_inputs_.empty())
    throw InputError("--fault and --slow-nic cannot be used together");
  std::vector<std::string> warnings;
  Results results = costs.read();
  std::optional<NetworkFault> fault = worst_fault_of(results, warnings);
  if (!fault_inputs_.empty()) {
    Results faulty = read_inputs(fault_inputs_, costs.input_options);
    fault = worst_fault_of(faulty, warnings);
    if (fault) fault->is_measured = false;
    if (!fault)
      warnings.emplace_back(
          "--fault had no effect, because those results show no slow host or switch.");
  }
  if (slow_nic_ && fault && fault->share < slow_nic_) {
    warnings.push_back(fmt::format(
        "--slow-nic had no effect, because the measurements already have a worse fault: {}.",
        describe(*fault)));
  } else if (slow_nic_) {
    fault = NetworkFault{.share = *slow_nic_};
  }
  CostOptions options = costs.options;
  options.ranks_per_node = gpus_per_server.value_or(usual_gpus_per_server);
  Network network{CostModel(results, options), fault, gpus_per_server, std::move(warnings)};
  if (network.fault) {
    network.fault->links = network.model.rates();
    network.fault->backend = network.model.backend();
  }
  if (const std::vector<Shape> measured = network.model.shapes();
      !measured.empty() && !gpus_per_server)
    network.per_server = measured.back().ranks_per_node() * measured.back().sharing;
  for (const CostWarning& warning : network.model.warnings())
    network.warnings.push_back(describe(warning));
  network.is_of_host_memory = network.model.memory() == MemoryKind::host &&
                              std::ranges::any_of(results.records, [](const Record& record) {
                                return record.method->backend_assumed != true;
                              });
  return network;
}

void JobFlags::print(const StepPrediction& prediction, const OutputOptions& output) const {
  const std::vector<std::string> warnings = prediction.warnings();
  if (report_) report_->save(html::step_page(prediction.workload.name, prediction.time, warnings));
  if (output.format == Format::table)
    return print_step(std::cout, prediction.time, warnings, output.is_verbose);
  warn(warnings);
  if (output.format == Format::json) return write_step_json(std::cout, prediction.time, warnings);
  write_step_csv(std::cout, prediction.workload, prediction.time);
  say(describe_total(prediction.time));
}

}  // namespace commgauge::cli

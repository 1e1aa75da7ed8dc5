#include "cli/flags/job_flags.hpp"

#include <algorithm>
#include <iostream>

#include "analysis/load/overlap.hpp"
#include "report/html/report.hpp"
#include "report/step.hpp"

namespace commgauge::cli {
namespace {

double measured_overlap(const std::string& path, Parallelism group, CommandFiles& files) {
  files.add_input(path);
  InputOptions options;
  options.ranks = 1;  // OSU's logs do not say, and so their sizes stay as they are printed
  const auto found = overlap_for(read_inputs({path}, options), group);
  if (!found) {
    throw InputError(
        fmt::format("{} has no overlap of what that group runs; measure it with bench --overlap {}",
                    path, name_of(overlapping_operations(group).front())));
  }
  say(fmt::format("{} overlaps by {:.0f}%, as measured for {}", name_of(group), 100 * found->share,
                  found->basis));
  return found->share;
}

}  // namespace

void JobFlags::declare_count(Flags& flags, const std::string& name, const std::string& help,
                             std::optional<int>& target) {
  flags.value(name, "N", help,
              [&target](const std::string& text) { target = parse_count(text, 1, most_job_gpus); });
}

void JobFlags::declare_page_and_replay(Flags& flags, std::string_view command) {
  flags.toggle("--replay", fmt::format("Also run it for real; see {} --replay --help", command),
               replay);
  flags.output_file("--report", "Also write the breakdown as an HTML page", OutputKind::page,
                    report_);
}

void JobFlags::declare_network(Flags& flags, std::string_view usual_dp_overlap) {
  for (const Parallelism group : parallelisms) {
    if (group == Parallelism::dp_ep) continue;
    flags.value(fmt::format("--{}-overlap", name_of(group)), "0..1|FILE",
                fmt::format("The share of that group's time that compute may hide ({}), or results "
                            "of bench --overlap",
                            group == Parallelism::dp ? usual_dp_overlap : "0"),
                [this, group, &files = flags.files()](const std::string& text) {
                  overlap_[group] = number_in<double>(text) || text.ends_with('%')
                                        ? parse_number(text, 0, 1)
                                        : measured_overlap(text, group, files);
                });
  }
  costs.declare(flags);
  flags.input_files("--fault", "What if the slow host of these results were in the job",
                    fault_inputs_);
  flags.value("--slow-nic", "PERCENT", "What if one NIC had this share of its rate, as in 50%",
              [&](const std::string& text) {
                slow_nic_ = parse_share(text);
                if (slow_nic_ >= 1 || slow_nic_ < 0.001)
                  throw InputError("it must be from 0.1% to under 100%");
              });
}

bool JobFlags::asks_what_if() const {
  return std::ranges::any_of(overlap_.values, [](auto one) { return one > 0; }) ||
         costs.network_scale != 1 || !fault_inputs_.empty() || slow_nic_;
}

Network JobFlags::read_network() const {
  if (slow_nic_ && !fault_inputs_.empty()) throw InputError("give either --fault or --slow-nic");
  std::vector<std::string> warnings;
  Results results = costs.read();
  std::optional<NetworkFault> fault = extract_fault(results, warnings);
  if (!fault_inputs_.empty()) {
    Results faulty = read_inputs(fault_inputs_, costs.input_options);
    fault = extract_fault(faulty, warnings);
    if (fault) fault->is_measured = false;
    if (!fault) warnings.emplace_back("--fault: no host or switch is slow there");
  }
  if (slow_nic_ && fault && fault->share < slow_nic_) {
    warnings.push_back("--slow-nic changes nothing, as the measurements have a worse fault: " +
                       fault->summary);
  } else if (slow_nic_) {
    fault = {{"one NIC"}, *slow_nic_, "one NIC is slow"};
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
  std::ranges::copy(network.model.warnings(), std::back_inserter(network.warnings));
  network.is_of_host_memory = network.model.memory() == MemoryKind::host &&
                              std::ranges::any_of(results.records, [](const Record& record) {
                                return record.backend_assumed != true;
                              });
  return network;
}

void JobFlags::print(const StepPrediction& prediction, Format format) const {
  if (report_) report_->save(html::step_page(prediction.workload.name, prediction.time));
  if (format == Format::json) return write_step_json(std::cout, prediction.time);
  if (format == Format::table) return print_step(std::cout, prediction.time);
  write_step_csv(std::cout, prediction.workload, prediction.time);
  say(describe_total(prediction.time));
}

}  // namespace commgauge::cli

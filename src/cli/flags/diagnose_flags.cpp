#include "cli/flags/diagnose_flags.hpp"

#include <ctime>
#include <iostream>

#include "analysis/history/recent_runs.hpp"
#include "cli/output/exit_code.hpp"
#include "commgauge/formats.hpp"
#include "formats/redaction.hpp"
#include "formats/run_shelf.hpp"
#include "formats/text/harmless.hpp"
#include "formats/yaml/topology_yaml.hpp"
#include "report/coverage.hpp"
#include "report/drain_commands.hpp"
#include "report/prometheus.hpp"
#include "report/verdict.hpp"

namespace commgauge::cli {

void declare_since_flag(Flags& flags, std::optional<double>& since_s) {
  flags.value("--since", "WHEN", "Only the runs from then on: 2026-01-05 (UTC), 12h, 7d or 2w",
              [&](const std::string& text) {
                since_s = parse_since(text, static_cast<double>(std::time(nullptr)));
              });
}

void declare_sysfs_flag(Flags& flags, std::filesystem::path& sysfs) {
  flags.value("--sysfs", "DIR", "Where the host's /sys is mounted, as in a container (/sys)",
              [&](const std::string& path) { sysfs = path; });
}

void declare_strict_flag(Flags& flags, bool& strict) {
  flags.toggle("--strict", "Fail on warnings too; no host is drained for a warning", strict);
}

void declare_node_name_flag(Flags& flags, std::optional<std::string>& name) {
  flags.value("--node-name", "NAME", "What to call this host, as in a pod (COMMGAUGE_NODE_NAME)",
              [&](const std::string& text) { name = text; });
}

std::optional<std::string> node_name(const std::optional<std::string>& flag) {
  const char* const set = std::getenv("COMMGAUGE_NODE_NAME");
  if (!flag && (set == nullptr || *set == 0)) return std::nullopt;
  std::string name = flag ? *flag : set;
  if (is_host_name(name) && name.size() <= 253) return name;
  throw InputError(
      fmt::format("{}: '{:.80}' is not a host's name; give up to 253 letters, digits, dots, dashes "
                  "and underscores",
                  flag ? "--node-name" : "COMMGAUGE_NODE_NAME", name));
}

void require_sysfs(const std::filesystem::path& sysfs) {
  std::error_code ignored;
  if (!is_directory(sysfs, ignored))
    throw InputError(fmt::format("--sysfs: {} is no folder that can be read", sysfs.string()));
  if (!exists(sysfs / "class", ignored) && exists(sysfs / "sys/class", ignored)) {
    throw InputError(
        fmt::format("--sysfs stands for /sys itself; give {}", (sysfs / "sys").string()));
  }
}

void print_findings_csv(const Diagnosis& diagnosis) {
  write_findings_csv(std::cout, diagnosis);
  say(fmt::format("verdict: {}. {}", name_of(diagnosis.verdict), diagnosis.basis));
  print_unresolved(std::cerr, diagnosis.coverage, most_in_one_screen);
  print_limits(std::cerr, diagnosis.coverage, Detail::brief);
  warn(diagnosis.warnings);
}

void print_verdict_aside(const Diagnosis& diagnosis) {
  print_verdict(std::cerr, diagnosis, most_in_one_screen);
  print_limits(std::cerr, diagnosis.coverage, Detail::brief);
}

bool print_for_operators(Format format, std::string_view command, const Diagnosis& diagnosis,
                         const Results& results) {
  if (std::ranges::count(diagnosis_formats, format) == 0) return false;
  if (format == Format::prometheus) {
    write_prometheus(std::cout, command, diagnosis, results);
  } else {
    write_drain_commands(std::cout, diagnosis,
                         format == Format::scontrol ? Scheduler::slurm : Scheduler::kubernetes);
  }
  print_verdict_aside(diagnosis);
  return true;
}

int exit_code_of(Trend trend) {
  return trend == Trend::slower         ? exit_fault
         : trend == Trend::inconclusive ? exit_no_answer
                                        : exit_ok;
}

int exit_code_of(Verdict verdict) {
  return verdict == Verdict::pass   ? exit_ok
         : verdict == Verdict::fail ? exit_fault
                                    : exit_no_answer;
}

void DiagnoseFlags::declare_criteria(Flags& flags, bool reads_logs) {
  flags.section("The verdict");
  flags.line_rate(
      "--expect",
      "The line rate of a NIC, such as 400Gb/s. Fail if the links reach under 80% of it",
      options_.expected_GBps);
  flags.line_rate(
      "--expect-across",
      "The rate that each host must get across switches while all send. Fail under 80% of it",
      options_.expected_across_GBps);
  if (reads_logs) {
    flags.value("--nics", "N",
                "The number of NICs in each host, to compare a log of collectives with --expect",
                [&](const std::string& text) { options_.nics = parse_count(text, 1, 1024); });
  }
  flags.value("--tolerance", "PERCENT",
              "How much slower than the others a NIC must be to fail (9%)",
              [&](const std::string& text) {
                options_.tolerance = parse_share(text);
                if (options_.tolerance > 0.9) throw InputError("it must be at most 90%, as in 4%");
              });
  declare_strict_flag(flags, options_.strict);
  flags.topology_file(
      "--topology",
      "Slurm's topology.conf or topology.yaml. Without it, switches are worked out from the rates",
      topology_);
}

void DiagnoseFlags::declare(Flags& flags, bool reads_logs) {
  declare_criteria(flags, reads_logs);
  flags.output_file("--healthy-hosts",
                    "Write the hosts that were tested and found healthy, as a host file for mpirun",
                    OutputKind::host_list, healthy_hosts_);
}

void DiagnoseFlags::declare_runs(Flags& flags) {
  flags.toggle("--all-runs", "Judge all runs together, instead of each host by its latest run",
               takes_all_runs_);
  declare_since_flag(flags, since_s_);
}

RecentRuns DiagnoseFlags::assess_inputs(const std::vector<std::string>& inputs,
                                        const InputOptions& options) const {
  return recent_runs(shelve_inputs(inputs, options), options_, {takes_all_runs_, since_s_});
}

RecentRuns DiagnoseFlags::assess_for_page(Results results) const {
  remove_input_folders(results);
  std::vector<std::string*> paths;
  for (Provenance& launch : results.provenance) paths.push_back(&launch.source.path);
  shorten_paths(paths);
  return recent_runs(shelve(std::move(results)), options_, {takes_all_runs_, since_s_});
}

bool DiagnoseFlags::has_criteria() const {
  return options_.expected_GBps || options_.expected_across_GBps || options_.tolerance ||
         options_.strict || !options_.topology.empty();
}

void DiagnoseFlags::prepare(RateUnit unit) {
  options_.unit = unit;
  if (topology_ && options_.topology.empty()) options_.topology = read_slurm_topology(*topology_);
}

void DiagnoseFlags::withdraw_list(const std::vector<std::string>& hosts) const {
  if (!healthy_hosts_) return;
  healthy_hosts_->require_names_like(hosts);
  healthy_hosts_->remove();
}

int DiagnoseFlags::conclude(const Diagnosis& diagnosis) const {
  std::vector<std::string> hosts = diagnosis.healthy_hosts;
  for (const auto* others : {&diagnosis.excluded_hosts, &diagnosis.uncleared_hosts})
    hosts.insert(hosts.end(), others->begin(), others->end());
  if (healthy_hosts_ && diagnosis.verdict == Verdict::unknown) {
    std::error_code ignored;
    const bool was_there = exists(healthy_hosts_->path(), ignored);
    withdraw_list(hosts);
    say(fmt::format("{} was not written, since there is no verdict{}",
                    healthy_hosts_->path().string(),
                    was_there ? "; the earlier list was removed" : ""));
  } else if (healthy_hosts_) {
    std::string text;
    for (const std::string& host : diagnosis.healthy_hosts) {
      if (is_host_name(host)) text += host + '\n';
      if (!is_host_name(host))
        say(fmt::format("{} leaves out \"{}\", which is no host's name",
                        healthy_hosts_->path().string(), host));
    }
    healthy_hosts_->require_names_like(hosts);
    healthy_hosts_->save(text);
  }
  return exit_code_of(diagnosis.verdict);
}

}  // namespace commgauge::cli

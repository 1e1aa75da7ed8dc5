#include <iostream>

#include "cli/commands.hpp"
#include "cli/flags/diagnose_flags.hpp"
#include "cli/output/exit_code.hpp"
#include "commgauge/formats.hpp"
#include "formats/descriptions/host_lists.hpp"
#include "report/coverage.hpp"
#include "report/placement.hpp"
#include "report/verdict.hpp"
#include "words/history/overtaken_runs.hpp"

namespace commgauge::cli {
namespace {

constexpr int most_nodes = 1'000'000;

// A name that a launcher would take for several hosts, or for a flag, is never printed.
void set_aside_odd_names(Assessment& assessment) {
  for (auto* hosts : {&assessment.decisions.cleared, &assessment.decisions.uncleared}) {
    const auto odd = std::ranges::stable_partition(*hosts, is_host_name).begin();
    for (auto host = odd; host != hosts->end(); ++host) {
      say(fmt::format("\"{}\" was left out, because it is not a valid host name.", *host));
      assessment.decisions.excluded.push_back(*host);
    }
    hosts->erase(odd, hosts->end());
  }
}

// Returns whether there was anything to write.
bool save_topology(const OutputFile& file, const Assessment& assessment) {
  if (assessment.leaves.empty()) {
    say(file.path().string() +
        " was not written, because the results show no separate leaf switches. Switches show only "
        "where traffic between them is slower.");
    return false;
  }
  file.save(topology_conf(rail_maps(assessment)));
  return true;
}

class Place final : public Command {
 public:
  void declare(Flags& flags) override {
    flags.inputs(inputs_);
    flags.value("--nodes", "N", "How many hosts the job needs", [&](const std::string& text) {
      count_ = static_cast<std::size_t>(parse_count(text, 1, most_nodes));
    });
    flags.toggle("--hostlist",
                 "Print one Slurm host list, such as gpu[01-08,17], instead of one host a line",
                 as_list_);
    flags.output_file(
        "--write-topology",
        "Write the switches that the results show, in the format of Slurm's topology.conf",
        OutputKind::topology, topology_);
    flags.toggle("-v,--verbose", "Also say which earlier runs were not used", output_.is_verbose);
    flags.input_options(input_options_, "--from-");
    verdict_.declare_criteria(flags);
    verdict_.declare_runs(flags);
  }

  void validate() override {
    if (count_ == 0 && !topology_)
      throw InputError("--nodes is missing; say how many hosts the job needs");
  }

  int run() override {
    verdict_.prepare(output_.unit);
    RecentRuns recent = verdict_.assess_inputs(inputs_, input_options_);
    Assessment& assessment = recent.assessment;
    if (recent.before_since > 0 && recent.results.provenance.empty()) {
      say("No hosts were chosen, because --since left out every run. Give it an earlier time.");
      return exit_no_answer;
    }
    set_aside_odd_names(assessment);
    const Placement placement = place(assessment, count_);
    const bool has_topology = topology_ && save_topology(*topology_, assessment);
    if (count_ > 0) print(placement, assessment);
    warn(warnings_of(placement, output_.unit_for(recent.results)));
    say_which_runs(recent);
    return (count_ == 0 ? has_topology : !placement.hosts.empty()) ? exit_ok : exit_no_answer;
  }

 private:
  void print(const Placement& placement, const Assessment& assessment) const {
    if (placement.hosts.empty()) return say(describe_lack(placement, assessment, count_));
    for (const std::string& line :
         as_list_ ? std::vector{fold_hosts(placement.hosts)} : placement.hosts)
      std::cout << line << '\n';
    flush_output();
    say(describe_gain(placement, assessment));
  }

  void say_which_runs(const RecentRuns& recent) const {
    if (const std::string latest = describe_latest_night(recent); !latest.empty()) say(latest);
    const auto say_each = [&](const std::vector<Coverage>& entries) {
      for (const CoverageLine& line : coverage_lines(entries, output_.is_verbose ? SIZE_MAX : 5))
        say(line.text);
    };
    say_each(describe_earlier_nights(recent));
    const std::vector<Coverage> unused = describe_unused_runs(recent);
    if (output_.is_verbose) {
      say_each(unused);
    } else if (!unused.empty()) {
      say("Add --verbose to see which earlier runs were not used.");
    }
  }

  std::vector<std::string> inputs_;
  InputOptions input_options_;
  OutputOptions output_;
  DiagnoseFlags verdict_;
  std::size_t count_ = 0;
  bool as_list_ = false;
  std::optional<OutputFile> topology_;
};

}  // namespace

std::unique_ptr<Command> place_command() { return std::make_unique<Place>(); }

}  // namespace commgauge::cli

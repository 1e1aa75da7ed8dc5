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
      say(fmt::format("\"{}\" is left out, since it is no host's name", *host));
      assessment.decisions.excluded.push_back(*host);
    }
    hosts->erase(odd, hosts->end());
  }
}

class Place final : public Command {
 public:
  void declare(Flags& flags) override {
    flags.inputs(inputs_);
    flags.value("--nodes", "N", "How many hosts the job needs", [&](const std::string& text) {
      count_ = static_cast<std::size_t>(parse_count(text, 1, most_nodes));
    });
    flags.toggle("--hostlist", "Print one Slurm host list, such as gpu[01-08,17]", as_list_);
    flags.output_file("--write-topology", "Write the switches as Slurm's topology.conf",
                      OutputKind::topology, topology_);
    flags.input_options(input_options_, "--from-");
    verdict_.declare_criteria(flags);
    verdict_.declare_runs(flags);
  }

  void validate() override {
    if (count_ == 0 && !topology_)
      throw InputError("--nodes is missing; say how many hosts the job needs");
  }

  int run() override {
    verdict_.prepare(RateUnit::gigabytes);
    RecentRuns recent = verdict_.assess_inputs(inputs_, input_options_);
    if (const std::string latest = describe_latest_night(recent); !latest.empty()) say(latest);
    print_coverage(std::cerr, describe_earlier_runs(recent), 5);
    Assessment& assessment = recent.assessment;
    set_aside_odd_names(assessment);
    const bool has_switches = !assessment.leaves.empty();
    if (topology_ && has_switches) topology_->save(topology_conf(rail_maps(assessment)));
    if (topology_ && !has_switches)
      say(topology_->path().string() + " was not written, since no switches show in the data");
    const Placement placement = place(assessment, count_);
    warn(warnings_of(placement));
    if (count_ == 0) return has_switches ? exit_ok : exit_no_answer;
    if (placement.hosts.empty()) {
      say(describe_lack(placement, assessment, count_));
      return exit_no_answer;
    }
    for (const std::string& line :
         as_list_ ? std::vector{fold_hosts(placement.hosts)} : placement.hosts)
      std::cout << line << '\n';
    flush_output();
    say(describe_gain(placement, assessment));
    return exit_ok;
  }

 private:
  std::vector<std::string> inputs_;
  InputOptions input_options_;
  DiagnoseFlags verdict_;
  std::size_t count_ = 0;
  bool as_list_ = false;
  std::optional<OutputFile> topology_;
};

}  // namespace

std::unique_ptr<Command> place_command() { return std::make_unique<Place>(); }

}  // namespace commgauge::cli

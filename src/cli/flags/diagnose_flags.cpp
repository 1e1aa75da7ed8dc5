#include "cli/flags/diagnose_flags.hpp"

#include "cli/output/exit_code.hpp"
#include "commgauge/formats.hpp"
#include "commgauge/text.hpp"

namespace commgauge::cli {

void DiagnoseFlags::declare(Flags& flags) {
  flags.section("The verdict");
  flags.value("--expect", "RATE",
              "The line rate between hosts, as in 400Gb/s; under 80% of it fails",
              [&](const std::string& text) { options_.expected_GBps = parse_rate(text); });
  flags.value("--topology", "FILE", "Slurm's topology.conf (switches are learnt from the data)",
              [&](const std::string& path) { topology_ = path; });
  flags.value("--healthy-hosts", "FILE", "Write the hosts that no finding blames, for mpirun",
              [&](const std::string& path) { healthy_hosts_ = path; });
}

void DiagnoseFlags::prepare(RateUnit unit, std::vector<std::string> other_files) {
  options_.unit = unit;
  if (topology_) options_.topology = read_topology(*topology_);
  if (!healthy_hosts_) return;
  if (topology_) other_files.push_back(*topology_);
  require_output("--healthy-hosts", *healthy_hosts_, other_files);
}

int DiagnoseFlags::conclude(const Diagnosis& diagnosis) const {
  if (healthy_hosts_ && diagnosis.verdict == Verdict::unknown) {
    say(healthy_hosts_->string() + " was not written, since there is no verdict");
  } else if (healthy_hosts_) {
    std::string text;
    for (const std::string& host : diagnosis.healthy_hosts) text += printable(host) + '\n';
    save_text(*healthy_hosts_, text);
  }
  return diagnosis.verdict == Verdict::pass   ? exit_ok
         : diagnosis.verdict == Verdict::fail ? exit_fault
                                              : exit_no_answer;
}

}  // namespace commgauge::cli

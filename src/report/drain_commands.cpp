#include "report/drain_commands.hpp"

#include <ostream>
#include <set>

#include "report/verdict.hpp"
#include "results/text.hpp"

namespace commgauge {
namespace {

constexpr std::size_t longest_reason = 200;

// It is safe between single quotes, and scontrol would drop a double one.
std::string reason_of(const Finding& finding) {
  std::string text = "commgauge: " + finding.summary;
  if (finding.measured > 0 && finding.expected > 0) {
    text += fmt::format(", at {:.0f}% of the expected {}",
                        100 * finding.measured.value() / finding.expected.value(),
                        name_of(finding.metric));
  }
  std::erase_if(text, [](char c) { return c == '\'' || c == '"' || c == '\\'; });
  return printable(text.substr(0, longest_reason));
}

}  // namespace

void write_drain_commands(std::ostream& out, const Diagnosis& diagnosis, Scheduler scheduler) {
  std::set<std::string_view> drained;
  for (const Finding& finding : diagnosis.findings) {
    const bool is_one_host = finding.action != Action::look_further;
    // To scontrol, ALL is every node.
    const bool can_be_named =
        is_one_host && is_host_name(finding.hosts[0]) && lower_case(finding.hosts[0]) != "all";
    if (!can_be_named || finding.action != Action::drain) {
      out << fmt::format("# Left to you, since {}: {}\n",
                         !is_one_host    ? "it is not one host's fault"
                         : !can_be_named ? "that is no node's name"
                                         : "something else could explain it",
                         printable(finding.summary));
      continue;
    }
    const std::string& host = finding.hosts[0];
    if (!drained.insert(host).second) continue;
    out << (scheduler == Scheduler::slurm
                ? fmt::format("scontrol update NodeName={} State=DRAIN Reason='{}'\n", host,
                              reason_of(finding))
                : fmt::format("kubectl cordon {0} && kubectl annotate --overwrite node {0} "
                              "commgauge/reason='{1}'\n",
                              host, reason_of(finding)));
  }
}

}  // namespace commgauge

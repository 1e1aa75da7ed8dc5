#include "analysis/diagnose/inspect/inspection.hpp"

#include "results/text.hpp"

namespace commgauge {

HardwareFault& Inspection::blame(const std::string& device, std::string summary,
                                 std::string evidence, std::string next_step) {
  return faults.emplace_back(HardwareFault{{.hosts = {host},
                                            .endpoints = {host},
                                            .symptom = Symptom::hardware,
                                            .layer = Layer::hardware,
                                            .summary = std::move(summary),
                                            .evidence = std::move(evidence),
                                            .next_step = std::move(next_step),
                                            .device = device}});
}

void Inspection::cover(const std::string& subject, std::size_t read,
                       const std::vector<std::string>& unread, std::string_view why) {
  if (read > 0)
    coverage.push_back({subject, CoverageStatus::tested, fmt::format("{} read.", read)});
  if (unread.empty()) return;
  coverage.push_back({subject, CoverageStatus::absent,
                      fmt::format("Not checked for {}. {}.", list_some(unread, 4), why)});
}

Inspection inspect_host(const std::string& host, const HostMap& map,
                        const InspectOptions& options) {
  Inspection inspection{host, map, options};
  inspect_gpus(inspection);
  inspect_pcie(inspection);
  inspect_ports(inspection);
  inspect_outages(inspection);
  raise_cautions(inspection);
  return inspection;
}

Diagnosis inspect(const std::string& host, const Hardware& hardware,
                  const InspectOptions& options) {
  const HostMap map(hardware);
  Inspection inspection = inspect_host(host, map, options);
  Diagnosis diagnosis{.coverage = std::move(inspection.coverage)};
  for (HardwareFault& fault : inspection.faults) {
    fault.finding.evidence += '.';
    diagnosis.findings.push_back(std::move(fault.finding));
  }
  for (Caution& caution : inspection.cautions)
    diagnosis.warnings.push_back(std::move(caution.text));
  if (map.ports().empty() && hardware.gpus.empty() && diagnosis.findings.empty()) {
    diagnosis.coverage.push_back({"the host", CoverageStatus::untested,
                                  "No GPU and no NIC was found; in a container, give --sysfs."});
  }
  for (const Coverage& entry : diagnosis.coverage) {
    if (entry.status == CoverageStatus::untested) diagnosis.unknowns.push_back(entry.reason);
  }
  diagnosis.verdict = verdict_of(diagnosis);
  (diagnosis.verdict == Verdict::pass   ? diagnosis.healthy_hosts
   : diagnosis.verdict == Verdict::fail ? diagnosis.excluded_hosts
                                        : diagnosis.uncleared_hosts) = {host};
  diagnosis.basis = fmt::format(
      "What the kernel of {} says of {} and {}. No traffic was sent, so only check shows that they "
      "carry any.",
      host, count_of(hardware.gpus.size(), "GPU"), count_of(map.ports().size(), "port"));
  return diagnosis;
}

}  // namespace commgauge

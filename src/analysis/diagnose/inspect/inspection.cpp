#include "analysis/diagnose/inspect/inspection.hpp"

#include "analysis/diagnose/inspect/rail_cards.hpp"
#include "results/text.hpp"

namespace commgauge {
namespace {

std::string how_to_settle(const HostMap& map, const UnclearRails& unclear) {
  const auto up = static_cast<int>(map.layout().up.size());
  if (up == 0 || unclear.reason == UnclearRails::Reason::no_rdma)
    return "If the host is meant to be so, name the ports that jobs use with --rails, or give "
           "--nics 0.";
  std::optional<int> nics = unclear.settling_nics;
  if (!nics && unclear.reason != UnclearRails::Reason::stand_ins &&
      unclear.reason != UnclearRails::Reason::slow &&
      !is_even_count(up, static_cast<int>(map.gpus().size())))
    nics = up;
  return nics ? fmt::format(
                    "If the host is meant to be so, give --nics {}, or name its rails with "
                    "--rails.",
                    *nics)
              : "To settle it, name the host's rails with --rails.";
}

}  // namespace

std::string describe_unclear(const HostMap& map, const UnclearRails& unclear) {
  std::vector<std::string> names = names_of_ports(unclear.ports);
  std::ranges::sort(names, natural_less);
  const std::string ports = list_some(names, 16);
  const bool is_one = names.size() == 1;
  switch (unclear.reason) {
    case UnclearRails::Reason::idle:
      return fmt::format(
          "{} {} {}. The host's layout does not show whether {}.", ports, is_one ? "is" : "are",
          std::ranges::any_of(unclear.ports, &NicPort::is_active) ? "down or unlike the other rails"
          : std::ranges::all_of(unclear.ports, &NicPort::has_lost_a_link)
              ? "down, after being up since the host started"
              : "down",
          is_one ? "it is a dead rail or a spare port" : "they are dead rails or spare ports");
    case UnclearRails::Reason::hidden:
      return fmt::format(
          "{} may be {}, but {} no RDMA device. Load the RDMA driver, or give the container the "
          "devices.",
          ports, is_one ? "a rail" : "rails", is_one ? "has" : "have");
    case UnclearRails::Reason::uneven:
      return fmt::format(
          "The rails that are up ({}) do not divide evenly among {}, so a card may be missing. "
          "Compare lspci with a healthy host's.",
          ports, count_of(map.gpus().size(), "GPU"));
    case UnclearRails::Reason::stand_ins:
      return fmt::format(
          "There are enough active ports only if {} {}, and {} for storage or management.", ports,
          is_one ? "counts" : "count", is_one ? "it seems to be" : "they seem to be");
    case UnclearRails::Reason::slow:
      return fmt::format(
          "{} {} slower than --expect. The host's layout does not show whether {} for storage.",
          ports, is_one ? "is" : "are", is_one ? "it is a rail or" : "they are rails or");
    case UnclearRails::Reason::no_rdma:
      return fmt::format(
          "{} are built like rails, but have no RDMA device, so NCCL will use sockets. Load "
          "mlx5_ib, or give the container the devices.",
          ports);
  }
  return "";
}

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
  const HostMap map(hardware, options.rails);
  Inspection inspection = inspect_host(host, map, options);
  Diagnosis diagnosis{.coverage = std::move(inspection.coverage)};
  for (HardwareFault& fault : inspection.faults) {
    fault.finding.evidence += '.';
    diagnosis.findings.push_back(std::move(fault.finding));
  }
  for (const UnclearRails& unclear : inspection.unclear) {
    diagnosis.coverage.push_back(
        {unclear_rails, CoverageStatus::untested,
         describe_unclear(map, unclear) + ' ' + how_to_settle(map, unclear)});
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

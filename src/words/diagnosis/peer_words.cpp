#include "words/diagnosis/peer_words.hpp"

#include "words/diagnosis/phrases.hpp"

namespace commgauge {
namespace {

std::string describe_open_fleet(const reason::FleetOpen& fact, const Names& hosts) {
  using Kind = reason::FleetOpen::Kind;
  const std::string names = list_some(hosts);
  switch (fact.kind) {
    case Kind::no_peer:
      return fmt::format(
          "No other host ran the same collective as {}, with the same sizes, number of ranks and "
          "GPU model.",
          names);
    case Kind::small_sizes:
      return fmt::format(
          "The messages on {} are too small to show bandwidth. Run the test up to 1 GiB.", names);
    case Kind::stops_short:
      return fmt::format(
          "The test on {} stops at a smaller size than on most hosts, as if it hung. Run it again.",
          names);
    case Kind::unsteady:
      return fmt::format(
          "The test on {} was slow in one run or at one size, but not in the others. Run it again.",
          names);
    case Kind::scattered:
      return fmt::format(
          "The test was slow on {}, but the hosts differ too much to be sure of a fault. Run it "
          "again on idle hosts.",
          names);
    case Kind::few_are_faster:
      break;
  }
  return fmt::format(
      "The test ran far faster on {} than on {}. Either those are all slow, or they are set up "
      "differently. Compare their settings, and test more hosts.",
      list_some(fact.faster), names);
}

struct PeerReasonWords {
  const Names& hosts;
  RateUnit unit;

  std::string operator()(const reason::FleetJudged& fact) const {
    return fmt::format("Compared {} that each ran the same test alone.",
                       count_of(fact.hosts, "host"));
  }
  std::string operator()(const reason::FleetOpen& fact) const {
    return describe_open_fleet(fact, hosts);
  }
  std::string operator()(const reason::NamelessHost& /*fact*/) const {
    return "A test of one host that does not name the host, or calls it localhost, cannot be "
           "compared with the others.";
  }
  std::string operator()(const reason::HostsRanAlone& /*fact*/) const {
    return "Each host ran alone, so no NIC, cable or switch was tested. Run commgauge check to "
           "test those.";
  }
  std::string operator()(const reason::SlowOnlyInCompany& fact) const {
    return fmt::format(
        "Copies were slow on {} while all GPUs copied at once, which may only mean that they "
        "shared the bandwidth unevenly. Run nvbandwidth's host_to_device_memcpy_ce and "
        "device_to_host_memcpy_ce to test each GPU alone.",
        list_some(fact.endpoints));
  }
  std::string operator()(const reason::RateWithoutLoad& fact) const {
    return fmt::format(
        "A typical pair{} gets only {:.0f}% of the required {}, even without the load test.{}",
        fact.knows_switches ? " across switches" : "", 100 * fact.share,
        format_rate(fact.expected_GBps, unit),
        fact.knows_switches ? ""
                            : " The switches are not known, so this counts all pairs. Give "
                              "--topology to count only those that cross switches.");
  }
};

struct PeerWarningWords {
  std::string operator()(const warning::FasterThanFleet& fact) const {
    return fmt::format(
        "{} ran up to {:.0f}% faster than the other hosts. Compare their settings: the others may "
        "be able to do the same.",
        list_some(fact.hosts), 100 * (fact.factor - 1));
  }
  std::string operator()(const warning::SlowerInSlowCluster& fact) const {
    return fmt::format(
        "Traffic with {} is up to {:.0f}% slower than the rest. No link reaches its line rate, so "
        "this does not prove a bad NIC or cable. Test again once the cluster is up to speed.",
        list_some(fact.hosts), 100 * (1 - fact.worst_share));
  }
  std::string operator()(const warning::LaggingOperation& fact) const {
    return fmt::format(
        "The NICs reach {:.0f}% of the line rate in {}, but only {:.0f}% in {}. The links can "
        "carry it, so check the library's algorithm for that operation (NCCL_ALGO, NCCL_PROTO and "
        "the number of channels).",
        100 * fact.faster_share, title_of(fact.faster_test), 100 * fact.share, title_of(fact.test));
  }
};

}  // namespace

std::string summary_of(const pattern::SlowerThanFleet& pattern, const Fault& fault) {
  return fmt::format("{} is slower than {} that ran the same single-host test", fault.hosts.at(0),
                     count_of(pattern.fast_hosts, "other host"));
}

std::string next_step_of(const pattern::SlowerThanFleet& /*pattern*/, const Fault& fault) {
  const char* const checks =
      fault.layer == Layer::gpu_local
          ? "nvidia-smi nvlink -s, nvidia-smi topo -m, the GPUs' clocks and the fabric manager"
          : "the ranks' binding, other load and the memory modules";
  if (fault.action == Action::drain) return fmt::format("Check {}.", checks);
  return fmt::format(
      "Run the test again on {} and on a fast host, with the same software and settings. If it "
      "stays slow, check {}.",
      fault.hosts.at(0), checks);
}

std::string describe_alternative(const alternative::UnlikeConditions& alternative) {
  using Kind = alternative::UnlikeConditions::Kind;
  switch (alternative.kind) {
    case Kind::other_software:
      return "It ran other library versions than the fast hosts, which may be the cause.";
    case Kind::most_are_slow:
      return "Most hosts are slow, so the fast ones may be built or set up differently.";
    case Kind::fast_in_other_tests:
      break;
  }
  return "It is as fast as the others in its other tests, so this run may have been disturbed.";
}

std::string describe_reason(const PeerReason& reason, const Names& hosts, RateUnit unit) {
  return std::visit(PeerReasonWords{hosts, unit}, reason);
}

std::string describe_warning(const PeerWarning& warning) {
  return std::visit(PeerWarningWords{}, warning);
}

std::string describe_basis_without_pairs(const Assessment& assessment) {
  reason::FleetJudged all;
  for (const CoverageItem& item : assessment.coverage) {
    if (const auto* const fleet = fact_in<reason::FleetJudged>(item.reason))
      all = {std::max(all.hosts, fleet->hosts), std::max(all.smallest_loss, fleet->smallest_loss)};
  }
  if (all.hosts == 0) return "The input has no rates that can be compared.";
  return fmt::format(
      "Compared {} that each ran alone. One that is {:.0f}% slower than the fast hosts of its kind "
      "would not have passed. The network was not tested.",
      count_of(all.hosts, "host"), 100 * all.smallest_loss);
}

}  // namespace commgauge

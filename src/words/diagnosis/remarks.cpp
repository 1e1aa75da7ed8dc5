// Warnings, and what the fabric is like.
#include <cmath>

#include "words/diagnosis/host_words.hpp"
#include "words/diagnosis/peer_words.hpp"
#include "words/diagnosis/phrases.hpp"
#include "words/diagnosis/soak_words.hpp"
#include "words/diagnosis/words.hpp"

namespace commgauge {
namespace {

struct WarningWords {
  RateUnit unit;

  std::string operator()(const warning::SlightLosses& fact) const {
    Names names;
    for (const auto& [endpoint, direction, share] : fact.losses) {
      names.push_back(fmt::format(
          "{} ({:.1f}%{})", endpoint, 100 * share,
          direction == Direction::both ? "" : fmt::format(" to {}", name_of(direction))));
    }
    return fmt::format(
        "{} {} slightly slower than the others in the test of {}. That is more than noise, but too "
        "little to fail. With --tolerance {:.0f}% it would.",
        list_some(names), names.size() == 1 ? "is" : "are", title_of(fact.links),
        std::max(std::floor(100 * fact.losses.back().share - 0.5), 1.0));
  }
  std::string operator()(const warning::UnbridgedGpus& fact) const {
    return fmt::format(
        "Other GPUs of the same host have a fast link that {} lack. If they should have one, check "
        "nvidia-smi nvlink -s.",
        list_some(fact.endpoints, 4));
  }
  std::string operator()(const warning::RailsUnlikeTopology& fact) const {
    return fmt::format(
        "The rates on rail {} do not fit the leaf switches in the topology, so its switches were "
        "worked out from the measurements. Check the cabling, or list each rail's leaf switches in "
        "the topology.",
        list_some(fact.rails));
  }
  std::string operator()(const warning::NotInTopology& fact) const {
    return fmt::format(
        "The topology does not list {}, so the switches were worked out from the measurements.",
        list_some(fact.hosts));
  }
  std::string operator()(const warning::LaggingAllreduce& fact) const {
    return fmt::format(
        "NCCL's all-reduce on {} hosts reaches {:.0f}% of what their rails and NVLink allow. Run "
        "with NCCL_DEBUG=INFO to see whether NCCL uses every NIC.",
        fact.nodes, 100 * fact.share);
  }
  std::string operator()(const warning::FarAboveLineRate& fact) const {
    return fmt::format(
        "Links reach {:.1f} times --expect, so its unit may be wrong: Gb/s is gigabits, and GB/s "
        "gigabytes.",
        fact.factor);
  }
  std::string operator()(const warning::RareSoakEvents& fact) const {
    return describe_warning(fact);
  }
  std::string operator()(const PeerWarning& fact) const { return describe_warning(fact); }
  std::string operator()(const HostWarning& fact) const { return describe_warning(fact, unit); }
};

struct PropertyWords {
  std::string operator()(const property::SlowerAcrossSwitches& fact) const {
    const std::optional<double>& far = fact.share_between_pods;
    return fmt::format(
        "{} are on {}{} switches. Pairs on different switches get {:.0f}% of the rate of pairs on "
        "the same switch{}{}.{}{}",
        fact.has_rails ? "The NICs of a rail" : "The hosts", fact.may_be_fewer ? "at most " : "",
        fact.switches, 100 * fact.share,
        far ? fmt::format(", or {:.0f}% between groups of switches (pods)", 100 * *far) : "",
        fact.is_oversubscribed ? ", so the fabric is oversubscribed" : "",
        fact.share_under_load
            ? fmt::format(" When all hosts send across them at once, the slowest gets {:.0f}%, an "
                          "oversubscription of {:.2g}:1.",
                          100 * *fact.share_under_load, 1 / *fact.share_under_load)
            : "",
        fact.may_be_slow_uplink ? " With only two switches, a slow uplink would look the same. Run "
                                  "commgauge links --serial to tell them apart."
                                : "");
  }
  std::string operator()(const property::RarelyBadPairs& fact) const {
    return fmt::format(
        "{} had poor {} now and then, too rarely to call it a fault: {}. Run a longer --soak to "
        "see whether it comes back.",
        count_of(fact.pairs.count, "pair"), name_of(fact.metric), list_of(fact.pairs));
  }
  std::string operator()(const property::RecoveredPairs& fact) const {
    return fmt::format(
        "{} had poor {} at first, but not in a retest. That was congestion or noise.",
        count_of(fact.count, "pair"), name_of(fact.metric));
  }
  std::string operator()(const property::Collisions& fact) const {
    return fmt::format(
        "{:.2g}% of the pairs that may share an uplink got about {:.0f}% of the full rate, and the "
        "worst got {:.0f}%. They have no host in common, so this is congestion on the uplinks and "
        "not a fault. It can still slow a job, since an all-reduce runs at the pace of its slowest "
        "pair.",
        100 * fact.part, 100 * fact.usual_share, 100 * fact.worst_share);
  }
  std::string operator()(const HostProperty& fact) const { return describe_property(fact); }
};

}  // namespace

std::string describe(const Warning& warning, RateUnit unit) {
  return std::visit(WarningWords{unit}, warning);
}

std::string describe(const Property& property) {
  return std::visit(PropertyWords{}, property.fact) +
         (property.test.is_plain() ? ""
                                   : fmt::format(" This is seen in {}.", title_of(property.test)));
}

}  // namespace commgauge

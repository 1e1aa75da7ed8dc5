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
        "{} {} slower than the others in {}, by more than noise; --tolerance {:.0f}% makes that a "
        "finding.",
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
        "The speeds of rail {} show other leaves than the topology, so those were learnt from the "
        "data. Check the cabling, or list each rail's leaves.",
        list_some(fact.rails));
  }
  std::string operator()(const warning::NotInTopology& fact) const {
    return fmt::format("The topology does not list {}, so the switches were learnt from the data.",
                       list_some(fact.hosts));
  }
  std::string operator()(const warning::LaggingAllreduce& fact) const {
    return fmt::format(
        "NCCL's all-reduce on {} hosts reaches {:.0f}% of what their rails and NVLink allow; "
        "NCCL_DEBUG=INFO shows whether its rings use every NIC.",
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
        "{} lie on {}{} switches, and pairs across them get {:.0f}% of what pairs on one "
        "get{}{}.{}{}",
        fact.has_rails ? "The NICs of a rail" : "The hosts", fact.may_be_fewer ? "at most " : "",
        fact.switches, 100 * fact.share,
        far ? fmt::format(", or {:.0f}% between pods", 100 * *far) : "",
        fact.is_oversubscribed ? ": the fabric is oversubscribed" : "",
        fact.share_under_load
            ? fmt::format(" When all hosts send across them at once, the slowest gets {:.0f}%, or "
                          "1 in {:.2g}.",
                          100 * *fact.share_under_load, 1 / *fact.share_under_load)
            : "",
        fact.may_be_slow_uplink ? " With two switches a slow uplink would look the same; links "
                                  "--serial tells them apart."
                                : "");
  }
  std::string operator()(const property::RarelyBadPairs& fact) const {
    return fmt::format(
        "{} had poor {} too rarely to blame; a longer --soak would show whether it recurs: {}.",
        count_of(fact.pairs.count, "pair"), name_of(fact.metric), list_of(fact.pairs));
  }
  std::string operator()(const property::RecoveredPairs& fact) const {
    return fmt::format(
        "{} looked poor in {} but recovered when measured again: congestion or a blip.",
        count_of(fact.count, "pair"), name_of(fact.metric));
  }
  std::string operator()(const property::Collisions& fact) const {
    return fmt::format(
        "{:.2g}% of the pairs that may share an uplink read about {:.0f}% of their rate, and the "
        "worst {:.0f}%, with no host in common. "
        "That is what flows do when they meet on an uplink. A ring runs at the pace of its slowest "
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

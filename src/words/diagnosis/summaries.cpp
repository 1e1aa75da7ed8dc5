// What is wrong, and where.
#include "words/diagnosis/host_words.hpp"
#include "words/diagnosis/peer_words.hpp"
#include "words/diagnosis/phrases.hpp"
#include "words/diagnosis/words.hpp"

namespace commgauge {
namespace {

const char* by_direction(const Fault& fault, const std::array<const char*, 3>& choices) {
  return choices.at(static_cast<std::size_t>(fault.direction));
}

std::string place_at_fault(const Fault& fault) {
  const std::vector<std::string>& names = fault.endpoints;
  if (fault.kind == FindingKind::group && !fault.switch_name.empty()) {
    return fmt::format("{} {} ({})", fault.is_whole_switch ? "Switch" : "The uplink of switch",
                       fault.switch_name, list_some(names));
  }
  if (fault.kind == FindingKind::group)
    return (fault.is_whole_switch ? "The switch of " : "The uplink of ") + list_some(names);
  if (fault.kind == FindingKind::host) return names.size() == 1 ? names[0] : fault.hosts[0];
  return fmt::format(fmt::runtime(fault.direction == Direction::both ? "The path between {} and {}"
                                                                     : "The path from {} to {}"),
                     names[0], names[1]);
}

std::string predicate_of(const Fault& fault) {
  const bool pair = fault.kind == FindingKind::pair;
  const std::string ways =
      pair ? "" : by_direction(fault, {" to send", " to receive", " to send and to receive"});
  const std::string when =
      pair ? "" : by_direction(fault, {" when sending", " when receiving", ""});
  switch (fault.symptom) {
    case Symptom::slow:
      return "is slow" + ways;
    case Symptom::latency:
      return "has high latency" + when;
    case Symptom::unreachable:
      return fault.kind == FindingKind::host
                 ? by_direction(fault, {"cannot send", "cannot receive", "is unreachable"})
                 : "carries no traffic";
    case Symptom::corrupt:
      return pair ? "corrupts data"
                  : by_direction(fault,
                                 {"sends corrupt data", "receives corrupt data", "corrupts data"});
    default:
      if (has_fact<sign::OfCause>(fault.signs)) return "stalls or slows down at times";
      return (fault.measured ? "is slow at times" : "fails at times") + when;
  }
}

struct SummaryWords {
  const Fault& fault;

  std::string operator()(pattern::Plain /*fact*/) const {
    // Only a known cause joins some rails of a host, and leaves the others out.
    if (fault.cause && fault.kind == FindingKind::host && fault.endpoints.size() > 1)
      return list_some(fault.endpoints, 4) + " are slow";
    if (fault.kind == FindingKind::host && fault.endpoints.size() > 1 && fault.nics.size() == 1 &&
        !fault.nics_of_endpoints.empty())
      return fmt::format("{} on {} {}", fault.nics[0], fault.hosts[0], predicate_of(fault));
    return plain();
  }
  std::string operator()(pattern::DropsLargeMessages /*fact*/) const {
    const Names& ends = fault.endpoints;
    return (fault.kind == FindingKind::host ? list_some(ends)
            : fault.kind == FindingKind::pair
                ? fmt::format("The path between {} and {}", ends[0], ends[1])
                : "The uplink of " + list_some(ends)) +
           " drops large messages";
  }
  std::string operator()(pattern::NoPairWorks /*fact*/) const {
    return "No pair works among " + list_some(fault.endpoints, 4);
  }
  std::string operator()(pattern::ManyPaths /*fact*/) const {
    const char* const what = fault.symptom == Symptom::corrupt      ? "corrupt data"
                             : has_fact<sign::OfCause>(fault.signs) ? "stall or slow down at times"
                             : !fault.measured                      ? "fail"
                             : fault.metric == Metric::latency      ? "have high latency"
                                                                    : "are slow";
    return fmt::format(
        "Many paths through the fabric {}, with no host or leaf switch in common ({})", what,
        list_some(fault.endpoints, 3));
  }
  std::string operator()(pattern::WentSilent /*fact*/) const {
    return fault.hosts[0] + " went silent";
  }
  std::string operator()(pattern::EveryRunCrashed /*fact*/) const {
    return fmt::format("Every run with {} crashed", fault.hosts[0]);
  }
  std::string operator()(pattern::CorruptionInUnknownPlace /*fact*/) const {
    return "Data was corrupted";
  }
  std::string operator()(pattern::SlowAtOneSize fact) const {
    return fmt::format("{} at {}", plain(), format_memory(fact.bytes));
  }
  std::string operator()(pattern::FellDuringRun /*fact*/) const { return plain(); }
  std::string operator()(pattern::AllLinksFell /*fact*/) const {
    return "Nearly every link became slow during the run";
  }
  std::string operator()(pattern::SlowRail /*fact*/) const {
    return fmt::format("The rail of {} is slower than the other rails on every host",
                       list_some(fault.endpoints, 3));
  }
  std::string operator()(pattern::BelowLineRate /*fact*/) const {
    return "The whole cluster is slower than its line rate";
  }
  std::string operator()(pattern::WeakAcrossSwitches /*fact*/) const {
    return "The fabric carries less between its switches than --expect-across asks for";
  }
  std::string operator()(pattern::SlowCollectives fact) const {
    return fact.backend == BackendKind::nccl && fact.is_only_allreduce
               ? "NCCL's all-reduce is far slower than the links allow"
               : "Collectives are far slower than the links allow";
  }
  std::string operator()(pattern::SlowTogetherInSoak /*fact*/) const {
    return fmt::format("The traffic of {} stalls or slows down at the same times",
                       list_some(fault.endpoints, 4));
  }
  std::string operator()(pattern::SlowerThanFleet fact) const { return summary_of(fact, fault); }
  std::string operator()(const HostPattern& fact) const { return summary_of(fact, fault); }

  [[nodiscard]] std::string plain() const {
    return place_at_fault(fault) + " " + predicate_of(fault);
  }
};

// The end of `name`, where it stands in `text` as a whole word.
std::size_t end_of_word(const std::string& text, const std::string& name) {
  for (std::size_t at = 0; (at = text.find(name, at)) != std::string::npos; ++at) {
    const std::size_t end = at + name.size();
    if ((at == 0 || text[at - 1] == ' ') &&
        (end == text.size() || text[end] == ' ' || text[end] == ','))
      return end;
  }
  return std::string::npos;
}

}  // namespace

// "h1:3" becomes "h1:3 (mlx5_3)".
std::string summary_of(const Fault& fault) {
  std::string summary = std::visit(SummaryWords{fault}, fault.pattern);
  for (const auto& [endpoint, nics] : fault.nics_of_endpoints) {
    if (const std::size_t end = end_of_word(summary, endpoint); end != std::string::npos)
      summary.insert(end, fmt::format(" ({})", list_some(nics)));
  }
  return summary;
}

}  // namespace commgauge

// Why we think that something is at fault, and what else it could be.
#include <fmt/ranges.h>

#include "words/diagnosis/fault_words.hpp"
#include "words/diagnosis/host_words.hpp"
#include "words/diagnosis/peer_words.hpp"
#include "words/diagnosis/phrases.hpp"

namespace commgauge {
namespace {

// Each gives a clause that can stand as a sentence.
struct SignWords {
  RateUnit unit;

  std::string operator()(const sign::RecordedReason& fact) const {
    return fmt::format("the test reported: {}", fact.reason);
  }
  std::string operator()(const sign::SomePairsAreBad& fact) const {
    return fmt::format("{} of the {} pairs that were measured are bad", fact.bad, fact.tried);
  }
  std::string operator()(const sign::BadRepeats& fact) const {
    return fmt::format("it was bad in {} of {} measurements", fact.bad, fact.repeats);
  }
  std::string operator()(const sign::CorruptRecord& fact) const {
    return fmt::format("wrong data arrived in {} of {} bytes{}{}", name_of(fact.op), fact.bytes,
                       fact.reason.empty() ? "" : ": ", fact.reason);
  }
  std::string operator()(const sign::OthersWaited& /*fact*/) const {
    return "it stopped answering during the run, while the other ranks waited for it";
  }
  std::string operator()(const sign::NamedInErrors& fact) const {
    return fmt::format("{} name it in their errors ({}), and no log has a result for it",
                       count_of(fact.logs.size(), "log"), list_some(fact.logs, 2));
  }
  std::string operator()(const sign::AlsoSlowPaths& fact) const {
    return fmt::format("other pairs work, but get only {:.0f}% of their rate", 100 * fact.share);
  }
  std::string operator()(const sign::MostlyWith& fact) const {
    return fmt::format("unusually many of the bad pairs include {}", fact.host);
  }
  std::string operator()(const sign::FasterAtFirst& /*fact*/) const {
    return "it was fast at first, and became slow during the run";
  }
  std::string operator()(const sign::ThroughNics& fact) const {
    return fmt::format("that is the rate through {} in {}",
                       fact.nics == 1 ? "one NIC" : fmt::format("each of {} NICs", fact.nics),
                       title_of(fact.test));
  }
  std::string operator()(const sign::InCollectives& fact) const {
    return fmt::format("this was measured in {} on {}{}{}", list_of(fact.ops),
                       count_of(static_cast<std::size_t>(fact.nodes), "host"),
                       fact.slowest_group.empty() ? "" : ", and the slowest group was ",
                       fact.slowest_group);
  }
  std::string operator()(const sign::InTest& fact) const {
    return "this was measured in " + title_of(fact.test);
  }
  std::string operator()(const sign::AlsoInLayer& fact) const {
    return fmt::format("it also shows in the test of {}", name_of(fact.layer));
  }
  std::string operator()(const sign::AlsoInMetric& fact) const {
    return fmt::format("its {} is bad too", name_of(fact.metric));
  }
  std::string operator()(const HostSign& fact) const { return describe_sign(fact, unit); }
};

std::string test_that_tells(const alternative::AnEnd& fact, std::string_view noun) {
  const std::string third = fmt::format("a third {}", noun);
  using Test = alternative::AnEnd::Test;
  switch (fact.test) {
    case Test::more_repeats:
      return "measure all their pairs more often";
    case Test::third_host:
      return "run again with " + third;
    case Test::both_with_third_host:
      return "measure both with " + third;
    case Test::soak_with_third_host:
      return "run commgauge check --soak with " + third;
    case Test::longer_soak:
      return "run a longer --soak";
    case Test::these_pairs:
      break;
  }
  const auto name = [&](const auto& end) { return end.empty() ? third : end.str(); };
  Names pairs;
  for (const auto& [src, dst] : fact.pairs) pairs.push_back(name(src) + " to " + name(dst));
  return fmt::format("measure {}", fmt::join(pairs, " and "));
}

struct AlternativeWords {
  const Fault& fault;

  std::string operator()(const alternative::AnEnd& fact) const {
    const bool is_inside_a_host = fault.hosts.front() == fault.hosts.back();
    const std::string noun = !is_inside_a_host                   ? "host"
                             : fault.layer == Layer::host_memory ? "rank"
                                                                 : "GPU";
    return fmt::format("The fault may be in {} instead of the path. To find out, {}.",
                       fact.end.empty() ? "either " + noun : fact.end, test_that_tells(fact, noun));
  }
  std::string operator()(const alternative::AnEndOneWay& /*fact*/) const {
    return "Few pairs were measured, so either host may instead be slow in one direction. To find "
           "out, measure both of them with other hosts, in both directions.";
  }
  std::string operator()(const alternative::EndOfStalledRun& /*fact*/) const {
    return "The run stopped at this pair, so either host may be at fault. To find out, run "
           "commgauge check on the same hosts.";
  }
  std::string operator()(const alternative::AnyRankOfOperation& /*fact*/) const {
    return "Any rank in that operation may have caused it. Run commgauge check --soak to test each "
           "pair.";
  }
  std::string operator()(const alternative::Congestion& /*fact*/) const {
    return "Other pairs ran at the same time, so this may be congestion. Run commgauge links "
           "--serial to test one pair at a time.";
  }
  std::string operator()(const alternative::Collision& /*fact*/) const {
    return "If other pairs ran at the same time, this may be congestion. Measure this pair alone "
           "to be sure.";
  }
  std::string operator()(const alternative::HostAloneOnSwitch& /*fact*/) const {
    return "A healthy host that is alone on its leaf switch would look the same. Give --topology "
           "to rule that out.";
  }
  std::string operator()(const alternative::SlowPeers& /*fact*/) const {
    return "Its partners in these pairs look just as slow, so the fault may be theirs. Measure "
           "each of them with another host to find out.";
  }
  std::string operator()(const alternative::FastOtherPair& /*fact*/) const {
    return "Only three were compared, so the other two may instead be an unusually fast pair.";
  }
  std::string operator()(const alternative::SharedUplink& /*fact*/) const {
    return "A bad uplink between the switches would look the same.";
  }
  std::string operator()(const alternative::UplinkCapacity& /*fact*/) const {
    return "One pair at a time reaches full speed, so the uplink may only be too small for several "
           "at once.";
  }
  std::string operator()(const alternative::EitherOfTwoSwitches& /*fact*/) const {
    return "There are two switches, so either end of the link between them may be at fault.";
  }
  std::string operator()(const alternative::Oversubscription& /*fact*/) const {
    return "If all the other hosts share one switch, this may be ordinary oversubscription. Give "
           "--topology to find out.";
  }
  std::string operator()(const alternative::OneUplinkOfSeveral& /*fact*/) const {
    return "Only some routes from this switch are bad, so probably just one of its uplinks is.";
  }
  std::string operator()(const alternative::OneLeaf& /*fact*/) const {
    return "Several NICs are bad in the same way, so they may share one bad leaf switch. Give "
           "--topology to find out.";
  }
  std::string operator()(const alternative::SeparateNics& /*fact*/) const {
    return "These NICs are all bad in the same way, so a shared leaf switch is the likely cause, "
           "but each may have a fault of its own. Give --topology to find out.";
  }
  std::string operator()(const alternative::LaterSlowHost& /*fact*/) const {
    return "A host may have become slow after the links were measured.";
  }
  std::string operator()(const alternative::PassingDisturbance& /*fact*/) const {
    return "It happened only a few times, and may have been a passing disturbance. Run a longer "
           "--soak to see whether it comes back.";
  }
  std::string operator()(alternative::UnlikeConditions fact) const {
    return describe_alternative(fact);
  }
  std::string operator()(const HostAlternative& fact) const { return describe_alternative(fact); }
};

// Whose figure the expected one is.
std::string_view source_of_standard(const Fault& fault) {
  using namespace pattern;
  const FaultPattern& is = fault.pattern;
  if (fact_in<BelowLineRate>(is) != nullptr || fact_in<WeakAcrossSwitches>(is) != nullptr ||
      fact_in<BelowPortRate>(is) != nullptr || fact_in<CauseAlone>(is) != nullptr ||
      fact_in<SlowLoadedRails>(is) != nullptr || fact_in<SlowBetweenRails>(is) != nullptr ||
      fact_in<SlowNvlinkDomain>(is) != nullptr)
    return "that is expected";
  if (fact_in<SlowCollectives>(is) != nullptr) return "that the links allow";
  if (fact_in<FellDuringRun>(is) != nullptr || fact_in<AllLinksFell>(is) != nullptr)
    return "from earlier in the run";
  if (fact_in<SlowRail>(is) != nullptr) return "that the other rails reach";
  if (fact_in<SlowCopies>(is) != nullptr) return "that the other GPUs reach";
  if (fact_in<SlowerThanFleet>(is) != nullptr) return "that the other hosts reach";
  return "that healthy pairs reach";
}

std::string figures_of(const Fault& fault, double measured, double expected, RateUnit unit) {
  const char* const lead = fault.symptom == Symptom::intermittent ? "at those times, " : "";
  if (fault.metric == Metric::latency) {
    return fmt::format("{}the latency is {} us, {:.1f} times the {} us of healthy pairs", lead,
                       format_rounded(measured), measured / expected, format_rounded(expected));
  }
  return fmt::format("{}the rate is {}, {:.0f}% of the {} {}", lead, format_rate(measured, unit),
                     100 * (measured / expected), format_rate(expected, unit),
                     source_of_standard(fault));
}

}  // namespace

std::string evidence_of(const Fault& fault, RateUnit unit) {
  Names clauses;
  if (fault.measured && fault.expected)
    clauses.push_back(figures_of(fault, *fault.measured, *fault.expected, unit));
  for (const Sign& one : fault.signs) clauses.push_back(std::visit(SignWords{unit}, one));
  if (fault.kind != FindingKind::pair && fault.pair_count > 0) {
    SomePairs pairs{fault.pairs, fault.pair_count};
    pairs.first.resize(std::min<std::size_t>(pairs.first.size(), 2));
    clauses.push_back(
        has_fact<sign::SomePairsAreBad>(fault.signs)
            ? "the bad pairs include " + list_of(SomePairs{pairs.first, pairs.first.size()})
            : fmt::format("this shows on {} ({})", count_of(pairs.count, "pair"), list_of(pairs)));
  }
  if (fault.remeasured) clauses.emplace_back("a retest with no other traffic confirmed it");
  if (clauses.empty()) {
    clauses.emplace_back(fault.symptom == Symptom::corrupt ? "wrong data arrived"
                                                           : "the measurement did not complete");
  }
  for (std::string& clause : clauses) clause = as_sentence(clause);
  return fmt::to_string(fmt::join(clauses, " "));
}

std::string caveats_of(const Fault& fault) {
  Names sentences;
  if (fault.alternative)
    sentences.push_back(std::visit(AlternativeWords{fault}, *fault.alternative));
  for (const Hint& hint : fault.hints) sentences.push_back(describe_hint(hint));
  return fmt::to_string(fmt::join(sentences, " "));
}

}  // namespace commgauge

// Why we think that something is at fault, and what else it could be.
#include <fmt/ranges.h>

#include "words/diagnosis/fault_words.hpp"
#include "words/diagnosis/host_words.hpp"
#include "words/diagnosis/peer_words.hpp"
#include "words/diagnosis/phrases.hpp"

namespace commgauge {
namespace {

struct SignWords {
  RateUnit unit;

  std::string operator()(const sign::RecordedReason& fact) const { return fact.reason.str(); }
  std::string operator()(const sign::SomePairsAreBad& fact) const {
    return fmt::format("{} of {} pairs are bad", fact.bad, fact.tried);
  }
  std::string operator()(const sign::BadRepeats& fact) const {
    return fmt::format("bad in {} of {} measurements", fact.bad, fact.repeats);
  }
  std::string operator()(const sign::CorruptRecord& fact) const {
    return fmt::format("{} of {} bytes: {}", name_of(fact.op), fact.bytes,
                       fact.reason.empty() ? "wrong data" : fact.reason.view());
  }
  std::string operator()(const sign::OthersWaited& /*fact*/) const {
    return "it stopped during the run, while the other ranks waited";
  }
  std::string operator()(const sign::NamedInErrors& fact) const {
    return fmt::format("{} name it in their errors ({}), and none has a result for it",
                       count_of(fact.logs.size(), "log"), list_some(fact.logs, 2));
  }
  std::string operator()(const sign::AlsoSlowPaths& fact) const {
    return fmt::format("other pairs get only {:.0f}% of their rate", 100 * fact.share);
  }
  std::string operator()(const sign::MostlyWith& fact) const {
    return fmt::format("{} is in more than its share of them", fact.host);
  }
  std::string operator()(const sign::FasterAtFirst& /*fact*/) const {
    return "it fell during the run";
  }
  std::string operator()(const sign::ThroughNics& fact) const {
    return fmt::format("through {} in {}",
                       fact.nics == 1 ? "one NIC" : fmt::format("each of {} NICs", fact.nics),
                       title_of(fact.test));
  }
  std::string operator()(const sign::InCollectives& fact) const {
    return fmt::format("in {} on {}{}{}", list_of(fact.ops),
                       count_of(static_cast<std::size_t>(fact.nodes), "host"),
                       fact.slowest_group.empty() ? "" : "; the slowest group was ",
                       fact.slowest_group);
  }
  std::string operator()(const sign::InTest& fact) const { return "in " + title_of(fact.test); }
  std::string operator()(const sign::AlsoInLayer& fact) const {
    return fmt::format("it also shows in {}", name_of(fact.layer));
  }
  std::string operator()(const sign::AlsoInMetric& fact) const {
    return fmt::format("{} suffers too", name_of(fact.metric));
  }
  std::string operator()(const HostSign& fact) const { return describe_sign(fact, unit); }
};

std::string test_that_tells(const alternative::AnEnd& fact) {
  using Test = alternative::AnEnd::Test;
  switch (fact.test) {
    case Test::more_repeats:
      return "more repeats of all their pairs";
    case Test::third_host:
      return "a third host";
    case Test::both_with_third_host:
      return "measuring both with a third host";
    case Test::soak_with_third_host:
      return "a soak with a third host";
    case Test::longer_soak:
      return "a longer --soak";
    case Test::these_pairs:
      break;
  }
  const auto name = [](const auto& end) { return end.empty() ? "a third host" : end.str(); };
  Names pairs;
  for (const auto& [src, dst] : fact.pairs) pairs.push_back(name(src) + " to " + name(dst));
  return fmt::format("measuring {}", fmt::join(pairs, " and "));
}

struct AlternativeWords {
  std::string operator()(const alternative::AnEnd& fact) const {
    return fmt::format("The data cannot tell the path from {}; {} would.",
                       fact.end.empty() ? "either end" : fact.end, test_that_tells(fact));
  }
  std::string operator()(const alternative::AnEndOneWay& /*fact*/) const {
    return "With so few pairs, either end may instead be slow one way; measure both ways with "
           "other hosts.";
  }
  std::string operator()(const alternative::EndOfStalledRun& /*fact*/) const {
    return "The run stopped there, so either end may be at fault; check on the same hosts would "
           "tell.";
  }
  std::string operator()(const alternative::AnyRankOfOperation& /*fact*/) const {
    return "Any rank of the operation may have caused it; check --soak tests each pair.";
  }
  std::string operator()(const alternative::Congestion& /*fact*/) const {
    return "It ran beside other pairs; links --serial would rule out congestion.";
  }
  std::string operator()(const alternative::Collision& /*fact*/) const {
    return "If other pairs ran beside it, it may have collided with one; measure it alone.";
  }
  std::string operator()(const alternative::HostAloneOnSwitch& /*fact*/) const {
    return "A healthy host alone on its switch would look the same; --topology settles it.";
  }
  std::string operator()(const alternative::SlowPeers& /*fact*/) const {
    return "The other ends of all these pairs look as slow; pairs with a further host would tell "
           "which is.";
  }
  std::string operator()(const alternative::FastOtherPair& /*fact*/) const {
    return "With three endpoints, the other two may instead be an unusually fast pair.";
  }
  std::string operator()(const alternative::SharedUplink& /*fact*/) const {
    return "A bad uplink between the switches would look the same.";
  }
  std::string operator()(const alternative::UplinkCapacity& /*fact*/) const {
    return "Single pairs reach full speed, so the uplink is short of capacity under load.";
  }
  std::string operator()(const alternative::EitherOfTwoSwitches& /*fact*/) const {
    return "There are two switches, so either end of the link between them may be at fault.";
  }
  std::string operator()(const alternative::Oversubscription& /*fact*/) const {
    return "If all the other hosts share one switch, this is oversubscription; --topology settles "
           "it.";
  }
  std::string operator()(const alternative::OneUplinkOfSeveral& /*fact*/) const {
    return "Only some of its routes are bad, which points to one uplink of several.";
  }
  std::string operator()(const alternative::OneLeaf& /*fact*/) const {
    return "Several NICs are bad in the same way, so they may share one bad leaf switch; "
           "--topology settles it.";
  }
  std::string operator()(const alternative::SeparateNics& /*fact*/) const {
    return "They are alike, so one leaf is the likely cause; --topology settles it.";
  }
  std::string operator()(const alternative::LaterSlowHost& /*fact*/) const {
    return "A host may have become slow after the links were measured.";
  }
  std::string operator()(const alternative::PassingDisturbance& /*fact*/) const {
    return "So few events may have been a passing disturbance; a longer --soak shows whether they "
           "recur.";
  }
  std::string operator()(alternative::UnlikeConditions fact) const {
    return describe_alternative(fact);
  }
  std::string operator()(const HostAlternative& fact) const { return describe_alternative(fact); }
};

std::string figures_of(const Fault& fault, double measured, double expected, RateUnit unit) {
  if (fault.metric == Metric::latency) {
    return fmt::format("{} us where {} us is expected ({:.1f} times)", format_number(measured),
                       format_number(expected), measured / expected);
  }
  return fmt::format("{} where {} is expected ({:.0f}%)", format_rate(measured, unit),
                     format_rate(expected, unit), 100 * (measured / expected));
}

}  // namespace

std::string evidence_of(const Fault& fault, RateUnit unit) {
  Names parts;
  if (fault.measured && fault.expected)
    parts.push_back(figures_of(fault, *fault.measured, *fault.expected, unit));
  for (const Sign& one : fault.signs) parts.push_back(std::visit(SignWords{unit}, one));
  if (fault.kind != FindingKind::pair && fault.pair_count > 0) {
    SomePairs pairs{fault.pairs, fault.pair_count};
    pairs.first.resize(std::min<std::size_t>(pairs.first.size(), 2));
    parts.push_back(
        has_fact<sign::SomePairsAreBad>(fault.signs)
            ? "they include " + list_of(SomePairs{pairs.first, pairs.first.size()})
            : fmt::format("seen on {} ({})", count_of(pairs.count, "pair"), list_of(pairs)));
  }
  if (fault.remeasured) parts.emplace_back("confirmed by measuring alone");
  if (parts.empty())
    return fault.symptom == Symptom::corrupt ? "wrong data arrived."
                                             : "the measurement did not complete.";
  return fmt::format("{}{}", fmt::join(parts, "; "), parts.back().ends_with('.') ? "" : ".");
}

std::string caveats_of(const Fault& fault) {
  Names sentences;
  if (fault.alternative) sentences.push_back(std::visit(AlternativeWords{}, *fault.alternative));
  for (const Hint& hint : fault.hints) sentences.push_back(describe_hint(hint));
  return fmt::to_string(fmt::join(sentences, " "));
}

}  // namespace commgauge

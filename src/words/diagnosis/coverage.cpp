// What was tested, what was not, and why.
#include "words/diagnosis/host_words.hpp"
#include "words/diagnosis/peer_words.hpp"
#include "words/diagnosis/phrases.hpp"
#include "words/diagnosis/soak_words.hpp"
#include "words/diagnosis/words.hpp"

namespace commgauge {
namespace {

template <class Item, class Words>
std::string list_each(const std::vector<Item>& items, std::size_t most, Words words) {
  Names texts(items.size());
  for (std::size_t i = 0; i < std::min(items.size(), most); ++i) texts[i] = words(items[i]);
  return list_some(texts, most);
}

struct SubjectWords {
  std::string operator()(const subject::Links& /*fact*/) const { return "links"; }
  std::string operator()(const subject::Network& /*fact*/) const { return "the network"; }
  std::string operator()(const subject::RateAcrossSwitches& /*fact*/) const {
    return "the rate across switches";
  }
  std::string operator()(const subject::LineRate& fact) const {
    if (fact.nodes == 0) return "the line rate";
    return "the line rate of " + (fact.hosts.empty()
                                      ? count_of(static_cast<std::size_t>(fact.nodes), "host")
                                      : list_some(fact.hosts, 3));
  }
  std::string operator()(const subject::Named& fact) const { return list_some(fact.names); }
  std::string operator()(const subject::Measurements& fact) const {
    return count_of(fact.count, "measurement");
  }
  std::string operator()(const subject::Stages& fact) const {
    if (fact.stages.empty()) return "the rest of the run";
    return list_each(fact.stages, 8,
                     [&](const subject::Stage& one) { return std::visit(*this, one); });
  }
  std::string operator()(const subject::SoakOf& fact) const {
    return "a soak of the " + title_of(fact.links);
  }
  std::string operator()(const LinkSet& fact) const { return title_of(fact); }
  std::string operator()(const CollectiveSet& fact) const { return title_of(fact); }
  std::string operator()(const RailSet& fact) const { return title_of(fact); }
  std::string operator()(const Layer& fact) const { return std::string(name_of(fact)); }
  std::string operator()(const Operation& fact) const { return std::string(name_of(fact)); }
  std::string operator()(const HostSubject& fact) const { return describe_subject(fact); }
};

std::string describe_oddity(const reason::OddSweep& sweep) {
  using Kind = reason::OddSweep::Kind;
  const std::string_view op = name_of(sweep.op);
  if (sweep.kind == Kind::slow)
    return fmt::format("{} takes {:.0f} times what the links allow", op, sweep.factor);
  if (sweep.kind == Kind::too_small)
    return fmt::format("{} stops at {}", op, format_memory(sweep.bytes));
  return fmt::format("{} of {} took {:.0f} times as long as a larger size", op,
                     format_memory(sweep.bytes), sweep.factor);
}

std::string describe_limit(const NicRate& rate) {
  switch (rate.limit) {
    case NicRate::Limit::unknown_nics:
      return " (if each rank has one; give --nics)";
    case NicRate::Limit::host_library:
      return fmt::format(" ({}'s collectives need not fill a link; run check)",
                         title_of(rate.backend));
    case NicRate::Limit::small_sizes:
      return fmt::format(" (the rate still rises at {}; measure larger sizes)",
                         format_memory(rate.bytes));
    case NicRate::Limit::none:
      break;
  }
  return "";
}

std::string describe_shape(const reason::AmbiguousShape& shape) {
  using Kind = reason::AmbiguousShape::Kind;
  switch (shape.kind) {
    case Kind::fast_pairs:
      return fmt::format(
          "Either these pairs are unusually fast in {}, or all the others are slow: {}; --expect "
          "settles it.",
          name_of(shape.metric), list_of(shape.pairs));
    case Kind::deep_gap:
      return "Pairs between the two switches are too slow for oversubscription alone; links "
             "--serial tells whether the uplink is at fault.";
    case Kind::uneven_leaves:
      return fmt::format(
          "{} reach the full rate with each other, and less with the rest. That is either a second "
          "leaf switch of an oversubscribed fabric, or a slow uplink; --topology or check settles "
          "it.",
          list_some(shape.hosts, 4));
    case Kind::lone_hosts:
      break;
  }
  return fmt::format(
      "Either {} each have a switch to themselves, or they are slow; --topology settles it.",
      list_some(shape.hosts));
}

struct ReasonWords {
  const CoverageItem& item;
  RateUnit unit;

  [[nodiscard]] std::string subject() const { return std::visit(SubjectWords{}, item.subject); }

  std::string operator()(const reason::PairsJudged& fact) const {
    std::string text = fmt::format("{} of {}.", fact.judged, count_of(fact.possible, "pair"));
    if (fact.missing.count > 0)
      text +=
          fmt::format(" A fault in one path alone would be missed in {}.", list_of(fact.missing));
    if (fact.without_latency.count > 0)
      text += fmt::format(" No latency was measured for {}.", list_of(fact.without_latency));
    if (fact.has_only_latency)
      text += " This test measured only latency, so slow bandwidth would not show in it.";
    return text;
  }
  std::string operator()(const reason::LonePair& /*fact*/) const {
    return "One pair has no other to be held against.";
  }
  std::string operator()(const reason::NoPairs& fact) const {
    return fact.has_collectives
               ? "No pair was measured. A collective runs at the pace of its slowest NIC, but "
                 "cannot name it."
               : "No pair was measured; run check or links, or give rows with src and dst.";
  }
  std::string operator()(const reason::HostsWithoutPairs& /*fact*/) const {
    return fmt::format("No pair covers {}.", subject());
  }
  std::string operator()(const reason::MissingRails& /*fact*/) const {
    return fmt::format("No pair covers {}, though the other hosts have that rail.", subject());
  }
  std::string operator()(const reason::SkippedPairs& fact) const {
    return fmt::format("{} not measured ({}){}{}.", count_of(fact.pairs.count, "pair"),
                       list_of(fact.pairs), fact.recorded_reason.empty() ? "" : ": ",
                       fact.recorded_reason);
  }
  std::string operator()(const reason::TooFewPeers& fact) const {
    const std::string pairs = list_each(fact.pairs_to_add, 8, [](const NamedPair& pair) {
      return fmt::format("{} with {}", pair.src, pair.dst);
    });
    return fmt::format("Too few pairs cover {} to clear them; measure {}{}.", list_some(item.hosts),
                       pairs.empty() ? "them with a third host" : pairs + ", both ways",
                       fact.line_rate_would_do ? ", or give --expect" : "");
  }
  std::string operator()(const reason::UnjoinedParts& fact) const {
    return fmt::format(
        "The pairs fall into {} parts, and none joins {} with {}; measure {} with {}.", fact.parts,
        list_some(fact.hosts[0]), list_some(fact.hosts[1]), fact.pair_to_add.src,
        fact.pair_to_add.dst);
  }
  std::string operator()(const reason::UnlikeParts& fact) const {
    return fmt::format(
        "The pairs fall into {} parts that share no host, and {} of them are worse in {}; measure "
        "pairs between the parts.",
        fact.parts, fact.worse, name_of(fact.metric));
  }
  std::string operator()(const reason::SmallerMessages& fact) const {
    return fmt::format("These pairs used smaller messages than the rest; measure them at {}: {}.",
                       format_size(fact.usual), list_of(fact.pairs));
  }
  std::string operator()(const reason::ShortSweeps& fact) const {
    return fmt::format("These pairs stop short of {}, as if their runs hung; run them again: {}.",
                       format_size(fact.longest), list_of(fact.pairs));
  }
  std::string operator()(const reason::SlowRows& fact) const {
    const auto words = [](const reason::SlowRows::Row& row) {
      return fmt::format("{} at {} ({:.0f} times)",
                         row.pair ? list_of(SomePairs{{*row.pair}, 1}) : "most pairs",
                         format_memory(row.bytes), row.factor);
    };
    return fmt::format("Single rows are slow, which may be blips: {}.",
                       list_each(fact.rows, 4, words));
  }
  std::string operator()(const reason::ClosingLook& fact) const {
    return fmt::format(
        "{}{}; the test would have caught a fall of {:.0f}%.", count_of(fact.pairs, "pair"),
        fact.hosts_left_out.empty() ? "" : ", which leave out " + list_some(fact.hosts_left_out),
        100 * fact.smallest_fall);
  }
  std::string operator()(const reason::FellButNotRetested& fact) const {
    return fmt::format(
        "These pairs were slow after the collectives, and were not measured again alone: {}.",
        list_of(fact.pairs));
  }
  std::string operator()(const reason::SlowUnderLightLoad& /*fact*/) const {
    return fmt::format(
        "These fell short under a light load, and were not measured alone: {}; raise --budget.",
        list_some(item.hosts));
  }
  std::string operator()(const reason::HiddenByUplinks& fact) const {
    return fmt::format(
        "No pair of {} reached the full rate, which may be only because they crossed switches. A "
        "port that still carries {:.0f}% of that rate may not show there.",
        list_some(fact.hosts), 100 * fact.share);
  }
  std::string operator()(const reason::TooFewRepeats& fact) const {
    return fmt::format(
        "Too few repeats tell a blip from an intermittent fault in {}; measure again: {}.",
        name_of(fact.metric), list_of(fact.pairs));
  }
  std::string operator()(const reason::ScatteredSlowPairs& fact) const {
    return fmt::format(
        "{} had {} {}, which may be {} or noise; measure again alone, with links --serial or with "
        "check and a larger --budget: {}.",
        count_of(fact.pairs.count, "pair"), fact.is_deep ? "under a fifth of the usual" : "poor",
        name_of(fact.metric), fact.is_deep ? "a fault" : "congestion", list_of(fact.pairs));
  }
  std::string operator()(const reason::HiddenByCollisions& fact) const {
    return fmt::format(
        "{} only ran slowly, as they do when flows meet on an uplink, so a slow path among them "
        "would be missed: {}. links --serial measures each alone.",
        count_of(fact.pairs.count, "pair"), list_of(fact.pairs));
  }
  std::string operator()(const reason::OneWayOnly& fact) const {
    Names gaps;
    if (!fact.never_sent.empty()) gaps.push_back(list_some(fact.never_sent) + " never sent");
    if (!fact.never_received.empty())
      gaps.push_back(list_some(fact.never_received) + " never received");
    return fmt::format("Each pair was measured one way only, so {}. Measure both ways.",
                       fmt::join(gaps, ", and "));
  }
  std::string operator()(const reason::AmbiguousShape& fact) const { return describe_shape(fact); }
  std::string operator()(const reason::SweepsJudged& fact) const {
    const auto words = [](const reason::SweepEnd& sweep) {
      return fmt::format("{} in {} up to {}", name_of(sweep.op), count_of(sweep.rows, "row"),
                         format_memory(sweep.bytes));
    };
    return fmt::format("Held against what the links allow: {}.", list_each(fact.sweeps, 12, words));
  }
  std::string operator()(const reason::OddSweeps& fact) const {
    return fmt::format("No finding, but {}.", list_each(fact.sweeps, 6, describe_oddity));
  }
  std::string operator()(const reason::SweepsTooSmall& fact) const {
    return fmt::format("Their sizes are too small to show bandwidth: {}.",
                       list_each(fact.sweeps, 2, describe_oddity));
  }
  std::string operator()(const reason::SizesLeftOut& /*fact*/) const {
    return "--largest left out the sizes that show bandwidth.";
  }
  std::string operator()(const reason::UnknownNodes& /*fact*/) const {
    return "The input does not say on how many hosts they ran; give --nodes.";
  }
  std::string operator()(const reason::NoLinksBeneath& /*fact*/) const {
    return "No links were measured to hold them against.";
  }
  std::string operator()(const reason::LinksSlowerThanRing& /*fact*/) const {
    return "The links read far slower than the collectives over them, so something held them back; "
           "run check again.";
  }
  std::string operator()(const reason::NothingToJudge& /*fact*/) const {
    return "It names no pair or group to judge; compare holds it against another run.";
  }
  std::string operator()(const reason::LineRateReached& fact) const {
    return describe(fact, unit) + '.';
  }
  std::string operator()(const reason::LineRateOpen& fact) const {
    Names tests;
    for (const NicRate& rate : fact.tests) {
      add_once(tests,
               fmt::format("{:.0f}% in {} on {} ranks{}", 100 * rate.GBps / fact.expected_GBps,
                           name_of(rate.test.op), rate.test.ranks, describe_limit(rate)));
    }
    return fmt::format("Of {}, a NIC carries {}.", format_rate(fact.expected_GBps, unit),
                       list_some(tests, 3));
  }
  std::string operator()(const reason::NoBandwidthBetweenHosts& /*fact*/) const {
    return "No bandwidth between hosts was measured to hold against --expect.";
  }
  std::string operator()(const reason::OneSwitch& /*fact*/) const {
    return "The hosts all lie on one switch.";
  }
  std::string operator()(const reason::NeverLoaded& /*fact*/) const {
    return "The hosts never all sent across the switches at once; check --expect-across does that.";
  }
  std::string operator()(const reason::RateUnderLoad& fact) const {
    return fmt::format("Under load, the slowest host gets {:.0f}% of the required {}.{}",
                       100 * fact.share, format_rate(fact.expected_GBps, unit),
                       fact.knows_switches
                           ? ""
                           : " No switches show, so the first half of the hosts sent to the "
                             "second; give --topology to be sure that they crossed.");
  }
  std::string operator()(const reason::PlannedButMissing& fact) const {
    return fact.ops.empty()
               ? "The run planned this, and the results lack it."
               : fmt::format("The run planned {}, which the results lack.", list_of(fact.ops));
  }
  std::string operator()(const reason::Unfinished& fact) const {
    const std::string_view why = first_line(fact.recorded_detail);
    return fmt::format("The run did not finish: {}.",
                       why.empty() ? "it was killed, or is still going" : why);
  }
  std::string operator()(const reason::WithoutResult& fact) const {
    const auto words = [](const reason::WithoutResult::Row& row) {
      return fmt::format("{} of {} bytes ({})", name_of(row.op), row.bytes, name_of(row.status));
    };
    return fmt::format("No result for {}.", list_each(fact.rows, 3, words));
  }
  std::string operator()(const reason::NamelessPair& fact) const {
    return fmt::format("The {} of two hosts is given without their names.", name_of(fact.op));
  }
  std::string operator()(const reason::OneHost& /*fact*/) const {
    return "The ranks were all on one host.";
  }
  std::string operator()(const reason::Unread& fact) const { return fact.as_read.reason; }
  std::string operator()(const reason::OutsideTheJob& fact) const {
    return fact.knows_the_job ? "They are in the topology, but were outside the job."
                              : "They are in the topology, on switches that no pair touches.";
  }
  std::string operator()(const reason::OnMeasuredSwitch& /*fact*/) const {
    return fmt::format(
        "No pair covers {}, though the topology has {} on a switch that was measured.", subject(),
        item.hosts.size() == 1 ? "it" : "them");
  }
  std::string operator()(const reason::Soaked& fact) const { return describe_soak(fact); }
  std::string operator()(const PeerReason& fact) const {
    return describe_reason(fact, item.hosts, unit);
  }
  std::string operator()(const HostReason& fact) const {
    return describe_reason(fact, item.hosts, unit);
  }
};

}  // namespace

Coverage describe(const CoverageItem& item, RateUnit unit) {
  if (const auto* const unread = std::get_if<reason::Unread>(&item.reason)) return unread->as_read;
  const ReasonWords words{item, unit};
  return {words.subject(), item.status, std::visit(words, item.reason), item.hosts};
}

}  // namespace commgauge

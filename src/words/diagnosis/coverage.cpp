// What was tested, what was not, and why.
#include <fmt/ranges.h>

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
    return fmt::format("{} is {:.0f} times slower than the links allow", op, sweep.factor);
  if (sweep.kind == Kind::too_small)
    return fmt::format("{} was measured only up to {}", op, format_memory(sweep.bytes));
  return fmt::format("{} of {} took {:.0f} times as long as a larger size", op,
                     format_memory(sweep.bytes), sweep.factor);
}

std::string describe_limit(const NicRate& rate) {
  switch (rate.limit) {
    case NicRate::Limit::unknown_nics:
      return " (assuming one NIC for each rank; give the true number with --nics)";
    case NicRate::Limit::host_library:
      return fmt::format(
          " ({}'s collectives often do not fill a link; run commgauge check to measure the links)",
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
          "These pairs have far better {} than all the others: {}. Either they are unusually fast "
          "or the others are slow. Give the line rate with --expect to find out.",
          name_of(shape.metric), list_of(shape.pairs));
    case Kind::deep_gap:
      return "Pairs between the two switches are slower than oversubscription would explain. Run "
             "commgauge links --serial to see whether the uplink is at fault.";
    case Kind::uneven_leaves:
      return fmt::format(
          "{} reach the full rate with each other, and less with the rest. Either they are on "
          "another leaf switch of an oversubscribed fabric, or their uplink is slow. Give "
          "--topology or run commgauge check to find out.",
          list_some(shape.hosts, 4));
    case Kind::lone_hosts:
      break;
  }
  return fmt::format(
      "Either {} are each alone on a leaf switch, or they are slow. Give --topology to find out.",
      list_some(shape.hosts));
}

struct ReasonWords {
  const CoverageItem& item;
  RateUnit unit;

  [[nodiscard]] std::string subject() const { return std::visit(SubjectWords{}, item.subject); }

  std::string operator()(const reason::PairsJudged& fact) const {
    std::string text =
        fmt::format("Measured {} of {}.", fact.judged, count_of(fact.possible, "pair"));
    if (fact.missing.count > 0)
      text += fmt::format(" A fault in just one of the other paths would be missed: {}.",
                          list_of(fact.missing));
    if (fact.without_latency.count > 0)
      text += fmt::format(" No latency was measured for {}.", list_of(fact.without_latency));
    if (fact.has_only_latency)
      text += " This test measured only latency, so slow bandwidth would not show in it.";
    return text;
  }
  std::string operator()(const reason::LonePair& /*fact*/) const {
    return "Only one pair was measured, so there is nothing to compare it with.";
  }
  std::string operator()(const reason::NoPairs& fact) const {
    return fact.has_collectives ? "No pair of hosts was measured. A slow NIC would slow the "
                                  "collectives down, but they cannot show which NIC it is."
                                : "No pair of hosts was measured. Run commgauge check, or give a "
                                  "table that has src and dst columns.";
  }
  std::string operator()(const reason::HostsWithoutPairs& /*fact*/) const {
    return fmt::format("No measured pair includes {}. Run commgauge check on all the hosts.",
                       subject());
  }
  std::string operator()(const reason::MissingRails& /*fact*/) const {
    return fmt::format("No measured pair includes {}, though the other hosts have that rail.",
                       subject());
  }
  std::string operator()(const reason::SkippedPairs& fact) const {
    return fmt::format("Skipped {} ({}){}{}.", count_of(fact.pairs.count, "pair"),
                       list_of(fact.pairs), fact.recorded_reason.empty() ? "" : ": ",
                       fact.recorded_reason);
  }
  std::string operator()(const reason::TooFewPeers& fact) const {
    const std::string pairs = list_each(fact.pairs_to_add, 8, [](const NamedPair& pair) {
      return fmt::format("{} with {}", pair.src, pair.dst);
    });
    return fmt::format("Too few measured pairs include {} to call them healthy. Measure {}{}.",
                       list_some(item.hosts),
                       pairs.empty() ? "them with a third host" : pairs + ", in both directions",
                       fact.line_rate_would_do ? ", or give --expect" : "");
  }
  std::string operator()(const reason::UnjoinedParts& fact) const {
    return fmt::format(
        "The hosts were measured in {} separate groups, so {} cannot be compared with {}. Measure "
        "{} with {}.",
        fact.parts, list_some(fact.hosts[0]), list_some(fact.hosts[1]), fact.pair_to_add.src,
        fact.pair_to_add.dst);
  }
  std::string operator()(const reason::UnlikeParts& fact) const {
    return fmt::format(
        "The hosts were measured in {} separate groups, and {} of those have worse {}. Measure "
        "some pairs between the groups.",
        fact.parts, fact.worse, name_of(fact.metric));
  }
  std::string operator()(const reason::SmallerMessages& fact) const {
    return fmt::format(
        "Some pairs used smaller messages than the rest, and cannot be compared. Measure these at "
        "{}: {}.",
        format_size(fact.usual), list_of(fact.pairs));
  }
  std::string operator()(const reason::ShortSweeps& fact) const {
    return fmt::format(
        "Some pairs stop before the size {}, as if their runs hung. Run these again: {}.",
        format_size(fact.longest), list_of(fact.pairs));
  }
  std::string operator()(const reason::SlowRows& fact) const {
    const auto words = [](const reason::SlowRows::Row& row) {
      return fmt::format("{} at {} ({:.0f} times slower)",
                         row.pair ? list_of(SomePairs{{*row.pair}, 1}) : "most pairs",
                         format_memory(row.bytes), row.factor);
    };
    return fmt::format("Some results are slow at just one size, which may be noise: {}.",
                       list_each(fact.rows, 4, words));
  }
  std::string operator()(const reason::ClosingLook& fact) const {
    return fmt::format(
        "Measured {} again at the end{}. A slowdown of {:.0f}% would have been found.",
        count_of(fact.pairs, "pair"),
        fact.hosts_left_out.empty() ? "" : ", but not those of " + list_some(fact.hosts_left_out),
        100 * fact.smallest_fall);
  }
  std::string operator()(const reason::FellButNotRetested& fact) const {
    return fmt::format(
        "These pairs were slow at the end of the run, with no time left to retest them: {}. Run "
        "again with a larger --budget.",
        list_of(fact.pairs));
  }
  std::string operator()(const reason::SlowUnderLightLoad& /*fact*/) const {
    return fmt::format(
        "These hosts were slow even with little other traffic, and there was no time to retest "
        "them alone: {}. Run again with a larger --budget.",
        list_some(item.hosts));
  }
  std::string operator()(const reason::HiddenByUplinks& fact) const {
    return fmt::format(
        "No pair of {} reached the full rate, which may be only because they crossed switches. A "
        "slow port that still carries {:.0f}% of that rate could be missed on these hosts.",
        list_some(fact.hosts), 100 * fact.share);
  }
  std::string operator()(const reason::TooFewRepeats& fact) const {
    return fmt::format(
        "Some pairs had bad {} only some of the time, and there are too few repeats to tell noise "
        "from a fault. Measure these again: {}.",
        name_of(fact.metric), list_of(fact.pairs));
  }
  std::string operator()(const reason::ScatteredSlowPairs& fact) const {
    return fmt::format(
        "{} had {} {}, which may be {} or noise: {}. Retest them one at a time, with commgauge "
        "links --serial or with commgauge check and a larger --budget.",
        count_of(fact.pairs.count, "pair"), fact.is_deep ? "under a fifth of the usual" : "poor",
        name_of(fact.metric), fact.is_deep ? "a fault" : "congestion", list_of(fact.pairs));
  }
  std::string operator()(const reason::HiddenByCollisions& fact) const {
    return fmt::format(
        "{} never ran at full speed: {}. That is normal when several pairs share an uplink, but it "
        "could hide a slow path. Run commgauge links --serial to test one pair at a time.",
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
    return fmt::format("Compared with what the links allow: {}.",
                       list_each(fact.sweeps, 12, words));
  }
  std::string operator()(const reason::OddSweeps& fact) const {
    return fmt::format("This is not counted as a fault, but {}.",
                       list_each(fact.sweeps, 6, describe_oddity));
  }
  std::string operator()(const reason::SweepsTooSmall& fact) const {
    return fmt::format(
        "Some stopped at {}, which is too small to show bandwidth. Measure larger sizes; for "
        "check, raise --budget.",
        format_memory(fact.sweeps.empty() ? 0 : fact.sweeps[0].bytes));
  }
  std::string operator()(const reason::SizesLeftOut& /*fact*/) const {
    return "With this --largest, the messages were too small to show bandwidth.";
  }
  std::string operator()(const reason::UnknownNodes& /*fact*/) const {
    return "The input does not say on how many hosts they ran. Give the number with --nodes.";
  }
  std::string operator()(const reason::NoLinksBeneath& /*fact*/) const {
    return "No pairs were measured, so there is nothing to compare them with.";
  }
  std::string operator()(const reason::LinksSlowerThanRing& /*fact*/) const {
    return "The pairs measured far slower than the collectives that use the same links, so "
           "something disturbed the test of the pairs. Run commgauge check again.";
  }
  std::string operator()(const reason::NothingToJudge& /*fact*/) const {
    return "These results name no hosts, so they get no verdict. Use commgauge compare to compare "
           "them with another run.";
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
    return fmt::format(
        "The tests do not show whether the links reach {}. Of that rate, each NIC carried {}.",
        format_rate(fact.expected_GBps, unit), list_some(tests, 3));
  }
  std::string operator()(const reason::NoBandwidthBetweenHosts& /*fact*/) const {
    return "No bandwidth between hosts was measured, so there is nothing to compare with --expect.";
  }
  std::string operator()(const reason::OneSwitch& /*fact*/) const {
    return "The hosts are all on one switch.";
  }
  std::string operator()(const reason::NeverLoaded& /*fact*/) const {
    return "The hosts never all sent across the switches at once. Run commgauge check with "
           "--expect-across to test that.";
  }
  std::string operator()(const reason::RateUnderLoad& fact) const {
    return fmt::format(
        "While all hosts send across the switches, the slowest gets {:.0f}% of the required {}.{}",
        100 * fact.share, format_rate(fact.expected_GBps, unit),
        fact.knows_switches
            ? ""
            : " The switches are not known, so the first half of the hosts sent to the second "
              "half. Give --topology to be sure that this traffic crossed switches.");
  }
  std::string operator()(const reason::PlannedButMissing& fact) const {
    return fact.ops.empty()
               ? "This part of the run has no results. Run it again, once any finding is repaired."
               : fmt::format(
                     "The run should have measured {}, but has no results for that. Run it again.",
                     list_of(fact.ops));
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
    return fmt::format("It gives the {} of two hosts, but not their names.", name_of(fact.op));
  }
  std::string operator()(const reason::OneHost& /*fact*/) const {
    return "The ranks were all on one host.";
  }
  std::string operator()(const reason::Unread& fact) const { return fact.as_read.reason; }
  std::string operator()(const reason::OutsideTheJob& fact) const {
    return fact.knows_the_job
               ? "They are in the topology, but were outside the job."
               : "They are in the topology, but on switches where no host was measured.";
  }
  std::string operator()(const reason::OnMeasuredSwitch& /*fact*/) const {
    return fmt::format(
        "No measured pair includes {}, though the topology has {} on a switch whose other hosts "
        "were measured.",
        subject(), item.hosts.size() == 1 ? "it" : "them");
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

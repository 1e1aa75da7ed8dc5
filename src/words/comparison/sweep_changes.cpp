// A sweep's name, and how it changed.
#include <cmath>

#include "results/text.hpp"
#include "words/comparison/comparison_words.hpp"

namespace commgauge {
namespace {

// What follows the name of the sweep.
struct ChangeScopeWords {
  std::string operator()(change_scope::WholeSweep /*scope*/) const { return ""; }
  std::string operator()(const change_scope::OnePair& pair) const {
    return fmt::format(" {} to {}", pair.src, pair.dst);
  }
  std::string operator()(const change_scope::PairsOfHost& own) const {
    return fmt::format(" {} {} ({} pairs)", preposition_before_host(own.direction), own.host,
                       own.pairs);
  }
  std::string operator()(const change_scope::AcrossGroup& group) const {
    const char* const others = group.direction == Direction::send      ? "to"
                               : group.direction == Direction::receive ? "from"
                                                                       : "and";
    return fmt::format(
        " {} the group {} {} the other hosts ({} pairs)",
        group.direction == Direction::both ? "between" : preposition_before_host(group.direction),
        list_some(group.endpoints, 6), others, group.pairs);
  }
  std::string operator()(const change_scope::MostPairs& most) const {
    return fmt::format(" on {} of {} pairs{}", most.pairs, most.all_pairs,
                       most.rail.empty() ? "" : " of rail " + most.rail);
  }
};

std::string amount_of_change(const Change& change) {
  const bool is_slower = change.time_ratio > 1;
  const auto factor = [&](double ratio) { return is_slower ? ratio : 1 / ratio; };
  const bool is_multiple = factor(change.time_ratio) >= 1.5;
  const auto figure = [&](double ratio) {
    return is_multiple ? fmt::format("{:.1f}", factor(ratio))
                       : fmt::to_string(std::lround(100 * (factor(ratio) - 1)));
  };
  std::string text = fmt::format("{}{} {}", figure(change.time_ratio), is_multiple ? " times" : "%",
                                 is_slower ? "slower" : "faster");
  if (change.interval) {
    const auto [low, high] = *change.interval;
    text += fmt::format(" ({} to {}{})", figure(is_slower ? low : high),
                        figure(is_slower ? high : low), is_multiple ? "" : "%");
  }
  // The figures above are of time. Of large messages, people think in rates.
  if (change.min_bytes >= 64 * kibibyte)
    text += fmt::format(", at {:.0f}% of the rate", 100 / change.time_ratio);
  return text;
}

}  // namespace

std::string_view preposition_before_host(Direction direction) {
  switch (direction) {
    case Direction::send:
      return "from";
    case Direction::receive:
      return "to";
    case Direction::both:
      return "with";
  }
  return {};
}

std::string describe(const SweepKey& sweep) {
  std::string text(name_of(sweep.op));
  if (sweep.payload) text += fmt::format(" of {}", name_of(*sweep.payload));
  if (sweep.ranks) text += fmt::format(" on {} ranks", *sweep.ranks);
  if (sweep.nodes) text += " of " + count_of(static_cast<std::size_t>(*sweep.nodes), "node");
  std::vector<std::string> details;
  if (!sweep.test.empty()) details.push_back(sweep.test);
  for (const NamedTrait& trait : sweep.traits) details.push_back(describe(trait));
  return details.empty() ? text : fmt::format("{} ({})", text, list_some(details));
}

Change describe_change(const SweepChange& change) {
  return {.example = change.example,
          .subject = describe(change.sweep) + std::visit(ChangeScopeWords(), change.scope),
          .hosts = change.hosts,
          .min_bytes = change.min_bytes,
          .max_bytes = change.max_bytes,
          .time_ratio = change.time_ratio,
          .interval = change.interval};
}

std::string describe(const Change& change) {
  std::string text = change.subject;
  if (!has(change.example.op, trait::sizeless)) text += ", " + format_memory(change.min_bytes);
  if (change.max_bytes > change.min_bytes) text += " to " + format_memory(change.max_bytes);
  if (change.time_ratio != 1) return text + ": " + amount_of_change(change);
  const Record& record = change.example;
  return fmt::format("{}: {}{}", text, name_of(record.status),
                     record.reason.empty() ? "" : fmt::format(" ({})", record.reason));
}

}  // namespace commgauge

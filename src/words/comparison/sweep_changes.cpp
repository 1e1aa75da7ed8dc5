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
    return fmt::format(" from {} to {}", pair.src, pair.dst);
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

bool is_told_as_multiple(double time_ratio) { return std::max(time_ratio, 1 / time_ratio) >= 1.5; }

// `ratio` as a figure of the same kind and direction as that of `time_ratio`.
std::string figure_like(double time_ratio, double ratio) {
  const double factor = time_ratio > 1 ? ratio : 1 / ratio;
  return is_told_as_multiple(time_ratio) ? fmt::format("{:.1f}", factor)
                                         : fmt::to_string(std::lround(100 * (factor - 1)));
}

std::string_view unit_like(double time_ratio) {
  return is_told_as_multiple(time_ratio) ? " times" : "%";
}

std::string amount_of_change(const Change& change) {
  const double ratio = change.time_ratio;
  std::string text = describe_time_ratio(ratio);
  if (change.interval) {
    const auto [low, high] = *change.interval;
    text += fmt::format(" ({} to {}{}, with 95% confidence)",
                        figure_like(ratio, ratio > 1 ? low : high),
                        figure_like(ratio, ratio > 1 ? high : low), unit_like(ratio));
  }
  // The figures above are of time. Of large messages, people think in rates.
  if (change.min_bytes >= 64 * kibibyte && ratio > 1)
    text += fmt::format(", at {:.0f}% of its old rate", 100 / ratio);
  return text;
}

std::string describe_sweep_trait(const NamedTrait& trait) {
  if (trait.first == "groups") return trait.second + " groups at once";
  return trait.first == "stride" ? fmt::format("ranks {} apart", trait.second) : describe(trait);
}

}  // namespace

std::string describe_time_ratio(double time_ratio) {
  return fmt::format("{}{} {}", figure_like(time_ratio, time_ratio), unit_like(time_ratio),
                     time_ratio > 1 ? "slower" : "faster");
}

std::string describe_failure(Status status, Label reason) {
  const std::string_view what = status == Status::corrupt   ? "delivered corrupt data"
                                : status == Status::timeout ? "timed out"
                                                            : name_of(status);
  return reason.empty() ? std::string(what) : fmt::format("{} ({})", what, reason);
}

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
  const std::string hosts = count_of(static_cast<std::size_t>(sweep.nodes.value_or(0)), "host");
  if (sweep.nodes && sweep.ranks == sweep.nodes) {
    text += " on " + hosts;
  } else if (sweep.ranks) {
    text += fmt::format(" on {} ranks{}", *sweep.ranks, sweep.nodes ? " of " + hosts : "");
  }
  std::vector<std::string> details;
  if (!sweep.test.empty()) details.push_back(sweep.test);
  for (const NamedTrait& trait : sweep.traits) details.push_back(describe_sweep_trait(trait));
  return details.empty() ? text : fmt::format("{} ({})", text, list_some(details));
}

std::string describe(const MainFigure& figure) {
  std::string text = describe(figure.sweep);
  if (!has(figure.sweep.op, trait::sizeless)) text += ", " + format_memory(figure.bytes);
  return figure.pairs > 0 ? fmt::format("{}, median of {} pairs", text, figure.pairs) : text;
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
  return text + ": " + describe_failure(change.example.status, change.example.reason);
}

}  // namespace commgauge

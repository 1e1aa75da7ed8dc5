#include "words/diagnosis/phrases.hpp"

namespace commgauge {

std::string as_sentence(std::string clause) {
  clause.replace(0, 1, upper_case(clause.substr(0, 1)));
  return clause.ends_with('.') ? clause : clause + '.';
}

std::string list_of(const SomePairs& pairs) {
  Names names;
  for (const auto& [src, dst] : pairs.first) names.push_back(fmt::format("{} to {}", src, dst));
  const std::size_t more = pairs.count - names.size();
  return list_some(names, names.size()) + (more > 0 ? fmt::format(" and {} more", more) : "");
}

std::string list_of(const std::vector<Operation>& ops) {
  Names names;
  for (const Operation op : ops) names.emplace_back(name_of(op));
  return list_some(names);
}

std::string title_of(const PairTest& test) {
  if (test.op == Operation::bandwidth) return test.label.str();
  return fmt::format("{} on {} ranks{}{}", name_of(test.op), test.ranks,
                     test.label.empty() ? "" : ", ", test.label);
}

std::string title_of(const LinkSet& links) {
  if (links.test.label.view() == nvlink_domain_test)
    return std::string(name_of(Layer::gpu_nvlink_domain));
  std::string text(links.on_gpus ? name_of(links.local ? Layer::gpu_local : Layer::gpu_network)
                   : links.local ? "links inside a host"
                                 : "links across hosts");
  if (!links.test.is_plain()) text += fmt::format(" ({})", title_of(links.test));
  return links.is_after_collectives ? text + " after the collectives" : text;
}

std::string title_of(const CollectiveSet& collectives) {
  const auto nodes = static_cast<std::size_t>(collectives.nodes);
  return (collectives.on_gpus ? "GPU collectives" : "collectives") +
         (nodes == 0 ? "" : " on " + count_of(nodes, "host"));
}

std::string title_of(const RailSet& rails) {
  if (rails.phase == CheckPhase::across_rails) return "GPU to GPU across rails";
  return rails.on_gpus ? "all GPU rails at once" : "all rails at once";
}

std::string title_of(const Tier& tier) {
  constexpr std::array titles{
      "inside a host",      "inside a host, far", "across hosts",
      "same switch",        "across switches",    "across switches, the slowest under load",
      "under a light load", "all rails at once",  "across rails",
      "to the GPU",         "from the GPU"};
  static_assert(titles.size() == static_cast<std::size_t>(TierKind::from_gpu) + 1);
  return titles.at(static_cast<std::size_t>(tier.kind)) +
         (tier.test.is_plain() ? "" : ", " + title_of(tier.test));
}

std::string describe(const reason::LineRateReached& reached, RateUnit unit) {
  return fmt::format("Links reach {:.0f}% of the expected {}", 100 * reached.share,
                     format_rate(reached.expected_GBps, unit));
}

}  // namespace commgauge

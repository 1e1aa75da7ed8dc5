// What a verdict rests on, and what its many findings have in common.
#include "words/diagnosis/host_words.hpp"
#include "words/diagnosis/peer_words.hpp"
#include "words/diagnosis/phrases.hpp"
#include "words/diagnosis/soak_words.hpp"
#include "words/diagnosis/words.hpp"

namespace commgauge {
namespace {

std::string describe_pairs(const Assessment& assessment) {
  const VerdictBasis& basis = assessment.basis;
  std::size_t possible = 0;
  for (const CoverageItem& item : assessment.coverage) {
    if (const auto* const pairs = fact_in<reason::PairsJudged>(item.reason))
      possible += pairs->possible;
  }
  const std::string hosts = count_of(basis.hosts, "host");
  if (possible > basis.pairs)
    return fmt::format("Measured {} of the {} pairs on {}.", basis.pairs, possible, hosts);
  return fmt::format("Measured {}{} on {}.",
                     possible == basis.pairs && basis.pairs > 2 ? "all " : "",
                     count_of(basis.pairs, "pair"), hosts);
}

std::string describe_sensitivity(const Assessment& assessment) {
  const auto [endpoint, pair] = assessment.sensitivity;
  const char* const noun = assessment.basis.has_network ? "NIC" : "rank";
  if (endpoint) {
    return fmt::format(
        "The test would have found a {} that is {:.0f}% slower than the others{}.", noun,
        100 * *endpoint,
        pair ? fmt::format(", or any one path that is {:.0f}% slower", 100 * *pair) : "");
  }
  if (pair)
    return fmt::format("The test would have found a pair that is {:.0f}% slower one way.",
                       100 * *pair);
  return assessment.basis.has_bandwidth
             ? fmt::format("That is too few to be sure of finding a slow {}.", noun)
             : "Only latency was measured, so low bandwidth would not have been found.";
}

std::string describe_line_rate_reached(const Assessment& assessment, RateUnit unit) {
  const VerdictBasis& basis = assessment.basis;
  std::string text = basis.line_rate   ? describe(*basis.line_rate, unit)
                     : basis.port_rate ? describe(*basis.port_rate, unit)
                                       : "";
  const auto across = std::ranges::find_if(assessment.tiers, [](const Tier& tier) {
    return tier.kind == TierKind::across_switches && tier.test.is_plain();
  });
  if (!text.empty() && across != assessment.tiers.end() && across->share_of_expected)
    text +=
        fmt::format(", and {:.0f}% across switches", 100 * across->share_of_expected.value_or(0));
  return text;
}

// Such as "29 of them concern single paths (19 slow, at 6 to 17% of their rate)".
std::string describe_singles(const CommonCause& cause, const char* noun) {
  std::string text = fmt::format("{} of them concern single {}", cause.count, noun);
  if (cause.shares.size() < 2) return text;
  const auto [low, high] = std::ranges::minmax(cause.shares);
  return text +
         fmt::format(
             " ({} slow, at {:.0f}{}% of their rate)",
             cause.shares.size() == cause.count ? "all" : fmt::to_string(cause.shares.size()),
             100 * low, high - low < 0.01 ? "" : fmt::format(" to {:.0f}", 100 * high));
}

// That of the highest layer, which had most of the time. A partial one is told with the coverage.
std::string describe_longest_soak(const Assessment& assessment) {
  std::string text;
  for (const CoverageItem& item : assessment.coverage) {
    const auto* const soaked = fact_in<reason::Soaked>(item.reason);
    if (soaked != nullptr && item.status == CoverageStatus::tested)
      text = ' ' + describe_soak(*soaked);
  }
  return text;
}

}  // namespace

std::string describe_basis(const Assessment& assessment, RateUnit unit) {
  const VerdictBasis& basis = assessment.basis;
  const std::string reached = describe_line_rate_reached(assessment, unit);
  if (basis.pairs == 0)
    return reached.empty() ? describe_basis_without_pairs(assessment) : reached + '.';
  std::string text = describe_pairs(assessment) + ' ' + describe_sensitivity(assessment);
  const auto says_one_host = [](const CoverageItem& item) {
    return fact_in<reason::OneHost>(item.reason) != nullptr;
  };
  if (!reached.empty()) {
    text += ' ' + reached + '.';
  } else if (basis.has_network) {
    text += " To check the line rate, give --expect RATE.";
  } else if (std::ranges::none_of(assessment.coverage, says_one_host)) {
    text += " No network was tested.";
  }
  for (const CoverageItem& item : assessment.coverage) {
    if (fact_in<reason::RateUnderLoad>(item.reason) != nullptr &&
        item.status == CoverageStatus::tested)
      text += ' ' + describe(item, unit).reason;
  }
  return text + describe_longest_soak(assessment);
}

std::string describe_common_cause(const Assessment& assessment) {
  if (!assessment.common_cause) return "";
  const CommonCause& cause = *assessment.common_cause;
  switch (cause.kind) {
    case CommonCause::Kind::host:
      return fmt::format("{} of them name {}, so start there.", cause.count, cause.name);
    case CommonCause::Kind::leaf:
      return fmt::format("{} of them involve {}, so start there.", cause.count,
                         cause.name.empty() ? "the switch of " + list_some(cause.members, 3)
                                            : "switch " + cause.name);
    case CommonCause::Kind::rail:
      return fmt::format("{} of them lie on rail {}, so start with its switches.", cause.count,
                         cause.name);
    case CommonCause::Kind::paths:
      return fmt::format(
          "{}, spread over {}. So the cause is more likely in the fabric than in any host. Check "
          "the spine switches, the routing and the flow control.",
          describe_singles(cause, "paths"), count_of(assessment.faults_by_host.size(), "host"));
    case CommonCause::Kind::hosts:
      return describe_singles(cause, "hosts or NICs") +
             ". Look for a setting, firmware or part that they share" +
             (assessment.switches.empty() ? ". Give --topology to see whether they share a switch."
                                          : ".");
    case CommonCause::Kind::none:
      break;
  }
  return "The measurements show no single cause for them.";
}

}  // namespace commgauge

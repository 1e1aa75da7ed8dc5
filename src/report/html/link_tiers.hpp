// Healthy pairs differ by where their ends are, so a page shows each against those of its own kind.
#pragma once

#include "analysis/matrix/link_matrix.hpp"
#include "commgauge/diagnosis.hpp"

namespace commgauge::html {

enum class LinkTier : std::uint8_t {
  local,
  local_far,
  near,
  across_switches,
  across_pods,
  across_rails
};
constexpr auto names_of(LinkTier /*tag*/) {
  return std::array{"inside a host",   "far inside a host", "between hosts",
                    "across switches", "across pods",       "across rails"};
}

// The figures of one tier. All are 0 if it has no pair.
struct TierSpan {
  double least = 0;
  double typical = 0;
  double most = 0;
};
using TierSpans = std::array<TierSpan, names_of(LinkTier{}).size()>;

class LinkTiers {
 public:
  LinkTiers(const LinkMatrix& matrix, const Diagnosis& diagnosis);

  // As an index into TierSpans.
  [[nodiscard]] std::size_t of(const Link& link) const;
  [[nodiscard]] TierSpans spans(Metric metric) const;

 private:
  const LinkMatrix& matrix_;
  std::vector<const Leaf*> leaves_;  // of each endpoint, or null
  std::vector<Label> rails_;
  double far_GBps_ =
      0;  // a pair inside a host that is no faster has the slower way, if there are two
};

}  // namespace commgauge::html

#include "analysis/diagnose/faults/likeness.hpp"

#include <set>

#include "analysis/matrix/thresholds.hpp"
#include "results/statistics.hpp"

namespace commgauge {
namespace {

// The lower quartile of each endpoint's bandwidths to sound hosts. Whichever pairs were measured,
// that is its farthest tier.
std::vector<double> floors_of(const LinkMatrix& matrix, const std::vector<Fault>& faults) {
  std::set<std::string_view> names;
  for (const Fault& fault : faults) {
    if (fault.kind != FindingKind::pair)
      names.insert(fault.endpoints.begin(), fault.endpoints.end());
  }
  std::vector<bool> blamed;
  blamed.reserve(matrix.endpoints.size());
  for (const Label endpoint : matrix.endpoints) blamed.push_back(names.contains(endpoint.view()));
  std::vector<std::vector<double>> rates(matrix.endpoints.size());
  for (const Link& link : matrix.links) {
    const double rate = link.reading(Metric::bandwidth).first;
    if (rate <= 0 || matrix.is_local(link)) continue;
    if (!blamed[link.dst]) rates[link.src].push_back(rate);
    if (!blamed[link.src]) rates[link.dst].push_back(rate);
  }
  std::vector<double> floors;
  floors.reserve(rates.size());
  for (const std::vector<double>& own : rates)
    floors.push_back(own.empty() ? 0 : order_statistic(own, 0.25));
  return floors;
}

bool is_near(double a, double b) {
  return std::abs(std::log(a / b)) < thresholds.tiers.same_level.log();
}

}  // namespace

Likeness::Likeness(const LinkMatrix& matrix, const std::vector<Fault>& faults)
    : floors_(floors_of(matrix, faults)), usual_floor_(median(floors_)) {}

bool Likeness::is_low(std::size_t endpoint) const {
  return floors_[endpoint] > 0 &&
         floors_[endpoint] < usual_floor_ * thresholds.bandwidth.uplink.share();
}

bool Likeness::are_low_alike(std::size_t a, std::size_t b) const {
  return is_low(a) && is_near(floors_[a], floors_[b]);
}

bool Likeness::are_alike(const Fault& a, std::size_t of_a, const Fault& b, std::size_t of_b) const {
  if (a.symptom != b.symptom || a.layer != b.layer || a.direction != b.direction) return false;
  if (!a.measured || !a.expected || !b.measured || !b.expected) return !a.measured && !b.measured;
  // One fault either caps its pairs or scales them.
  return is_near(*a.measured, *b.measured) ||
         is_near(*a.measured / *a.expected, *b.measured / *b.expected) || are_low_alike(of_a, of_b);
}

}  // namespace commgauge

// A fault also moves the standard, the noise and the switches that it is judged by. So in a small
// matrix, only planting it shows how large it must be.
#include <algorithm>

#include "analysis/diagnose/examinations.hpp"

namespace commgauge {
namespace {

// In a larger matrix, one endpoint hardly moves anything.
constexpr std::size_t most_records_to_plant_in = 4000;
constexpr double allowance_without_planting = 1.1;
constexpr int largest_percent = 95;

int percent_of(double gap) { return static_cast<int>(100 * (1 - std::exp(-gap))) + 1; }

class Planter {
 public:
  explicit Planter(const MatrixDiagnosis& diagnosis) : diagnosis_(diagnosis) {}

  [[nodiscard]] std::optional<double> smallest_found(const std::vector<BlindSpot>& spots,
                                                     double least_gap) const {
    if (spots.empty()) return std::nullopt;
    // Beside faults, a planted fault could not be told from them.
    const bool plants =
        diagnosis_.faults.empty() && diagnosis_.matrix.records.size() <= most_records_to_plant_in;
    const double gap = std::max(spots[0].gap, 0.0) * (plants ? 1 : allowance_without_planting);
    int percent = percent_of(std::max(gap, least_gap));
    // What a smaller fault showed, a larger one can hide, by passing for another switch.
    for (bool has_grown = plants; std::exchange(has_grown, false);) {
      for (const BlindSpot& spot : spots) {
        for (; percent <= largest_percent && !is_found(spot, percent); has_grown = true)
          percent += 1 + percent / 12;
      }
    }
    return percent <= largest_percent ? std::optional(percent / 100.0) : std::nullopt;
  }

 private:
  [[nodiscard]] bool is_found(const BlindSpot& spot, int percent) const {
    const bool is_pair = !spot.src.empty() && !spot.dst.empty();
    const Label endpoint = spot.src.empty() ? spot.dst : spot.src;
    const auto one_way = [&](Label src, Label dst) {
      return (spot.src.empty() || src == spot.src) && (spot.dst.empty() || dst == spot.dst);
    };
    const auto both_ways = [&](Label src, Label dst) {
      return one_way(src, dst) || one_way(dst, src);
    };
    if (!diagnosis_.matrix.is_directed()) return names(endpoint, planted(both_ways, percent));
    return names(endpoint, planted(one_way, percent)) &&
           (is_pair || names(endpoint, planted(both_ways, percent)));
  }

  template <class Hits>
  [[nodiscard]] Results planted(Hits hits, int percent) const {
    Results results;
    results.records.reserve(diagnosis_.matrix.records.size());
    for (const Record* record : diagnosis_.matrix.records) {
      Record& copy = results.records.emplace_back(*record);
      if (figure_of(copy, Metric::bandwidth) && hits(copy.src, copy.dst))
        copy.time_us = copy.time_us.value() * 100 / (100 - percent);
    }
    return results;
  }

  [[nodiscard]] bool names(Label endpoint, const Results& results) const {
    const std::vector<LinkMatrix> matrices = link_matrices(results);
    Assessment scratch;
    MatrixDiagnosis trial{matrices.at(0), diagnosis_.options, scratch};
    examine_speeds(trial);
    return std::ranges::any_of(trial.faults, [&](const Fault& fault) {
      return std::ranges::count(fault.endpoints, endpoint.view()) > 0;
    });
  }

  const MatrixDiagnosis& diagnosis_;
};

}  // namespace

Sensitivity sensitivity_of(const MatrixDiagnosis& diagnosis, const BlindSpots& spots) {
  const Planter planter(diagnosis);
  return {spots.cap.covers_all ? percent_of(spots.cap.gap) / 100.0
                               : planter.smallest_found(spots.endpoints, spots.cap.gap),
          planter.smallest_found(spots.pairs, 0)};
}

}  // namespace commgauge

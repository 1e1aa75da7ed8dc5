// The model judges a sweep by one size. This holds every other size against that one.
#include <algorithm>
#include <map>

#include "analysis/diagnose/examinations.hpp"
#include "analysis/diagnose/faults/culprits.hpp"
#include "analysis/matrix/thresholds.hpp"
#include "results/statistics.hpp"

namespace commgauge {
namespace {

// Speeds, so that more is better for latency too.
struct SizeRow {
  const Link* link;
  double best;
  double worst;
  double usual;  // at the size that the model judges
};

class SizeExamination {
 public:
  SizeExamination(MatrixDiagnosis& diagnosis, Metric metric, bool local)
      : diagnosis_(diagnosis), matrix_(diagnosis.matrix), metric_(metric), local_(local) {}

  void run() {
    for (const auto& [bytes, rows] : rows_by_size()) examine(bytes, rows);
    if (!oddities_.rows.empty()) diagnosis_.cover(local_, CoverageStatus::partial, oddities_);
  }

 private:
  // Also the other way round.
  [[nodiscard]] double speed_of(double figure) const {
    return metric_ == Metric::latency ? 1 / figure : figure;
  }

  [[nodiscard]] std::map<Bytes, std::vector<SizeRow>> rows_by_size() const {
    const Bytes reference = matrix_.sizes.at(static_cast<std::size_t>(metric_)).reference;
    std::map<Bytes, std::vector<SizeRow>> sizes;
    for (const Link& link : matrix_.links) {
      const double usual = link.reading(metric_).first;
      if (usual == 0 || !link.has_more_records() || matrix_.is_local(link) != local_) continue;
      const auto counts = [&](const Record* record) {
        return !is_recheck(*record) && figure_of(*record, metric_);
      };
      // `links` gives a slow link a smaller size instead, which the model has judged.
      const auto first = std::ranges::find_if(link.records, counts);
      if (std::ranges::none_of(link.records, [&](const Record* record) {
            return counts(record) && record->bytes != (*first)->bytes;
          }))
        continue;
      for (const Record* record : link.records) {
        const auto figure = figure_of(*record, metric_);
        if (!figure || !counts(record) || record->bytes == reference) continue;
        std::vector<SizeRow>& rows = sizes[record->bytes];
        const double speed = speed_of(*figure);
        if (rows.empty() || rows.back().link != &link)
          rows.push_back({&link, speed, speed, speed_of(usual)});
        rows.back().best = std::max(rows.back().best, speed);
        rows.back().worst = std::min(rows.back().worst, speed);
      }
    }
    return sizes;
  }

  void examine(Bytes bytes, const std::vector<SizeRow>& rows) {
    std::vector<double> speeds;
    std::vector<double> shares;
    for (const SizeRow& row : rows) {
      speeds.push_back(row.best);
      shares.push_back(row.best / row.usual);
    }
    const double typical = order_statistic(speeds, 0.5);
    const double share = order_statistic(shares, 0.5);
    examine_all_links(bytes, share);

    std::vector<Observation> observations;
    for (const SizeRow& row : rows) {
      // A link that is slow at every size is the model's to explain.
      const double expected = std::min(typical, share * row.usual);
      const double limit = thresholds.other_sizes.host.share() * expected;
      observations.push_back({row.link, row.best < limit, static_cast<float>(speed_of(row.best)),
                              static_cast<float>(speed_of(expected))});
      if (row.worst < limit && row.best >= limit) mention(*row.link, bytes, expected / row.worst);
    }
    const bool directed = metric_ == Metric::bandwidth && matrix_.is_directed();
    for (const Culprit& culprit : find_culprits(diagnosis_, observations, directed)) {
      const Observation& first = culprit.evidence[0];
      const double factor = speed_of(first.expected) / speed_of(first.measured);
      const bool is_of_paths =
          culprit.place == Culprit::Place::pair || culprit.place == Culprit::Place::many_paths;
      if (is_of_paths && factor < thresholds.other_sizes.pair.ratio) {
        for (const Observation& one : culprit.evidence)
          mention(*one.link, bytes, speed_of(one.expected) / speed_of(one.measured));
        continue;
      }
      Fault& fault = blame_slow_culprit(diagnosis_, culprit, metric_);
      if (!fault.is_of_many_paths()) fault.pattern = pattern::SlowAtOneSize{bytes};
      fault.is_constant = false;
    }
  }

  // A message never takes much longer than a larger one, on any link.
  void examine_all_links(Bytes bytes, double share) {
    const Bytes reference = matrix_.sizes.at(static_cast<std::size_t>(metric_)).reference;
    const double volume = static_cast<double>(std::max<Bytes>(bytes, 1)) /
                          static_cast<double>(std::max<Bytes>(reference, 1));
    const double factor =
        (metric_ == Metric::latency ? 1 / std::max(volume, 1.0) : std::min(volume, 1.0)) / share;
    if (factor < thresholds.other_sizes.host.ratio) return;
    oddities_.rows.push_back({std::nullopt, bytes, factor});
  }

  void mention(const Link& link, Bytes bytes, double factor) {
    oddities_.rows.push_back({matrix_.pair_of(link), bytes, factor});
  }

  MatrixDiagnosis& diagnosis_;
  const LinkMatrix& matrix_;
  Metric metric_;
  bool local_;
  reason::SlowRows oddities_;
};

}  // namespace

void examine_other_sizes(MatrixDiagnosis& diagnosis) {
  if (std::ranges::none_of(diagnosis.matrix.links, &Link::has_more_records)) return;
  for (const Metric metric : {Metric::bandwidth, Metric::latency}) {
    for (const bool local : {false, true}) SizeExamination(diagnosis, metric, local).run();
  }
}

}  // namespace commgauge

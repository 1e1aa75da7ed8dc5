// What the pages say about results. Each gives nothing if the results have nothing of its kind.
#pragma once

#include "report/html/markup.hpp"
#include "report/html/report.hpp"

namespace commgauge::html {

using Datasets = std::vector<Dataset>;

Html incomplete_runs(const Datasets& datasets);
Html coverage_list(const std::vector<Coverage>& coverage,
                   const std::vector<std::string>& notes = {});
Html verdicts(const Datasets& datasets);
Html host_tables(const Datasets& datasets, RateUnit unit);
Html link_maps(const Datasets& datasets, RateUnit unit);
Html size_charts(const Datasets& datasets, RateUnit unit);
// The second dataset's times over the first's.
Html ratio_charts(const Datasets& sides, double threshold);
Html scaling_charts(const Datasets& datasets);
Html mailbox_rates(const Datasets& datasets, RateUnit unit);
Html congestion_section(const Datasets& datasets, RateUnit unit);
Html overlap_section(const Datasets& datasets);
Html missing_measurements(const Datasets& datasets);
Html provenance(const Datasets& datasets, RateUnit unit);

inline Tone tone_of(Trend trend) {
  return trend == Trend::slower         ? Tone::bad
         : trend == Trend::inconclusive ? Tone::doubtful
                                        : Tone::good;
}

// "name: " if there are several datasets.
inline std::string prefix_of(const Dataset& dataset, const Datasets& all) {
  return all.size() > 1 ? dataset.name + ": " : "";
}

}  // namespace commgauge::html

#include "analysis/load/congestion.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "results/congestion_roles.hpp"

namespace commgauge {
namespace {

struct Figure {
  double value;
  std::optional<double> low;
  std::optional<double> high;
};

Figure time_figure(const Record& record) {
  return {record.time_us.value_or(0), record.details->time_low_us, record.details->time_high_us};
}
Figure tail_figure(const Record& record) {
  return {record.details->p99_us.value_or(0), record.details->p99_low_us,
          record.details->p99_high_us};
}

// The two errors are independent, so their logarithms add as squares.
Ratio ratio_of(const Figure& above, const Figure& below) {
  Ratio ratio{above.value / below.value};
  if (!(above.low > 0 && above.high > 0 && below.low > 0 && below.high > 0)) return ratio;
  const auto factor = [&](std::optional<double> upper, std::optional<double> lower) {
    return std::exp(std::hypot(std::log(upper.value_or(0) / above.value),
                               std::log(lower.value_or(0) / below.value)));
  };
  ratio.interval = {ratio.value / factor(above.low, below.high),
                    ratio.value * factor(above.high, below.low)};
  return ratio;
}

Impact impact_of(const Record& quiet, const Record& loaded, const std::vector<const Record*>& all) {
  Impact impact{&quiet, &loaded, ratio_of(time_figure(loaded), time_figure(quiet))};
  if (quiet.details->p99_us > 0 && loaded.details->p99_us > 0)
    impact.p99 = ratio_of(tail_figure(loaded), tail_figure(quiet));
  if (quiet.details->mean_us > 0 && loaded.details->mean_us > 0)
    impact.mean = *loaded.details->mean_us / *quiet.details->mean_us;
  Record wanted;
  set_role(wanted, CongestionRole::load, quiet.op);
  for (const Record* record : all) {
    if (record->method->test != wanted.method->test) continue;
    impact.loads.push_back(record);
    impact.load_GBps = impact.load_GBps.value_or(0) + total_GBps(*record);
  }
  return impact;
}

std::optional<double> load_share_of(const CongestionSummary& summary, const Provenance& run) {
  if (summary.lone_pair == nullptr || summary.impacts.empty()) return std::nullopt;
  const Impact& first = summary.impacts.front();
  const int loading = static_cast<int>(run.ranks.size()) -
                      first.quiet->ranks * first.quiet->method->concurrent.value_or(1);
  if (!first.load_GBps || loading <= 0) return std::nullopt;
  return *first.load_GBps / loading / algbw_GBps(*summary.lone_pair).value_or(1);
}

void fill_in(CongestionSummary& summary, const std::vector<const Record*>& timed) {
  const auto with_role = [&](CongestionRole role, const Record* like = nullptr) -> const Record* {
    const auto found = std::ranges::find_if(timed, [&](const Record* one) {
      return one->method->congestion == role &&
             (like == nullptr || (one->op == like->op && one->bytes == like->bytes));
    });
    return found == timed.end() ? nullptr : *found;
  };
  for (const Record* record : timed) {
    if (record->method->congestion > CongestionRole::loaded) continue;
    const Record* const quiet = with_role(CongestionRole::quiet, record);
    const Record* const loaded = with_role(CongestionRole::loaded, record);
    if (quiet == nullptr || loaded == nullptr) {
      summary.others.push_back(record);
    } else if (record == quiet) {
      summary.impacts.push_back(impact_of(*quiet, *loaded, timed));
    }
  }
  summary.bisection = with_role(CongestionRole::bisection);
  summary.random_pairs = with_role(CongestionRole::random_pairs);
  summary.lone_pair = with_role(CongestionRole::lone_pair);
  if (summary.bisection != nullptr && summary.lone_pair != nullptr)
    summary.oversubscription =
        ratio_of(time_figure(*summary.bisection), time_figure(*summary.lone_pair));
}

}  // namespace

double total_GBps(const Record& record) {
  const bool to_all = record.op == Operation::alltoall || record.op == Operation::broadcast;
  return algbw_GBps(record).value_or(0) * record.method->concurrent.value_or(1) *
         (to_all ? record.ranks - 1 : 1);
}

std::vector<CongestionSummary> summarize_congestion(const Results& results) {
  // More than any launch writes, and few enough to match each with each.
  constexpr std::size_t most_in_launch = 200;
  std::map<int, std::pair<CongestionSummary, std::vector<const Record*>>> runs;
  for (const Record& record : results.records) {
    if (!record.method->congestion) continue;
    auto& [summary, timed] = runs[record.run];
    summary.run = record.run;
    (record.time_us > 0 && timed.size() < most_in_launch ? timed : summary.others)
        .push_back(&record);
  }
  std::vector<CongestionSummary> summaries;
  for (auto& [run, found] : runs) {
    fill_in(found.first, found.second);
    found.first.load_share = load_share_of(found.first, run_of(results, run));
    summaries.push_back(std::move(found.first));
  }
  return summaries;
}

}  // namespace commgauge

#include "results/typical_rate.hpp"

#include <algorithm>

#include "results/statistics.hpp"

namespace commgauge {

double typical_rate_GBps(const Results& results) {
  // Smaller messages are bound by latency, and say nothing of the unit that the links are sold in.
  constexpr Bytes large = 256 * kibibyte;
  constexpr std::size_t enough = 4096;
  std::vector<double> across;
  std::vector<double> inside;
  for (const Record& record : results.records) {
    const bool fills_links = record.op == Operation::messages || record.method->congestion;
    if (record.bytes < (fills_links ? Bytes{1} : large)) continue;
    const bool is_across = record.src.view().empty() ? record.nodes.value_or(2) > 1
                                                     : record.src.host() != record.dst.host();
    std::vector<double>& rates = is_across ? across : inside;
    if (rates.size() == enough) continue;
    if (const auto rate = busbw_GBps(record)) rates.push_back(*rate);
    if (across.size() == enough) break;
  }
  const std::vector<double>& rates = across.empty() ? inside : across;
  return rates.empty() ? 0 : order_statistic(rates, 0.75);
}

}  // namespace commgauge

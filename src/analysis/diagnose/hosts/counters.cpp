#include "analysis/diagnose/hosts/counters.hpp"

#include "analysis/matrix/thresholds.hpp"
#include "results/counters.hpp"
#include "results/numbers.hpp"
#include "results/statistics.hpp"

namespace commgauge {
namespace {

constexpr double least_retransmitted = 10;

// Leaves out the hosts and counters that are `told` of already.
void report_counters(const Provenance& run,
                     const std::set<std::pair<std::string, std::string>>& told,
                     std::vector<Warning>& warnings) {
  using Rise = warning::CounterRose::Rise;
  std::map<std::string, std::vector<Rise>> risen;
  for (const RankInfo& rank : run.ranks) {
    for (const auto& [name, text] : rank.counters) {
      if (is_tcp_counter(name) || rise_of(rank, name) <= 0 || told.contains({rank.host, name}))
        continue;
      risen[name].push_back({rank.host, rise_of(rank, name)});
    }
  }
  for (auto& [name, rises] : risen) {
    const PortCounter* const known =
        port_counter(std::string_view(name).substr(name.rfind(' ') + 1));
    if (known != nullptr && known->kind == CounterKind::congestion) {
      std::vector<double> all(std::max(run.hosts.size(), rises.size()));
      std::ranges::transform(rises, all.begin(), &Rise::count);
      const double limit = std::max(thresholds.congestion.least,
                                    thresholds.congestion.above_usual.ratio * median(all));
      std::erase_if(rises, [&](const auto& rise) { return rise.count < limit; });
    }
    if (rises.empty()) continue;
    std::ranges::stable_sort(rises, std::greater(), &Rise::count);
    warnings.emplace_back(warning::CounterRose{name, rises});
  }
}

// It is the senders that retransmit. The host that loses their packets gets the rest out of order,
// and is the only one that need not retransmit.
const RankInfo* host_that_loses(const std::vector<const RankInfo*>& hosts) {
  const auto count = [](const char* name) {
    return [name](const RankInfo* host) { return rise_of(*host, name); };
  };
  std::vector<double> repeats(hosts.size());
  std::ranges::transform(hosts, repeats.begin(), count(tcp_retransmitted));
  std::ranges::sort(repeats, std::greater());
  if (hosts.size() < 3 || repeats[1] < repeats[0] / 10 || repeats[1] == 0) return nullptr;
  double disorder = 0;
  for (const RankInfo* host : hosts) disorder += rise_of(*host, tcp_out_of_order);
  if (disorder > 0) {
    const RankInfo* const worst = std::ranges::max(hosts, {}, count(tcp_out_of_order));
    return rise_of(*worst, tcp_out_of_order) > thresholds.host.least_bad_share * disorder ? worst
                                                                                          : nullptr;
  }
  return repeats.back() < repeats[repeats.size() - 2] / 4
             ? std::ranges::min(hosts, {}, count(tcp_retransmitted))
             : nullptr;
}

void report_loss(const Provenance& run, std::vector<Warning>& warnings) {
  std::vector<const RankInfo*> hosts;
  std::vector<warning::Retransmissions::Sender> lossy;
  double total = 0;
  double most_sent = 0;
  for (const RankInfo& rank : run.ranks) {
    if (rank.counters.empty()) continue;
    hosts.push_back(&rank);
    const double rise = rise_of(rank, tcp_retransmitted);
    const double sent = std::max(rise_of(rank, tcp_sent), rise);
    total += rise;
    most_sent = std::max(most_sent, sent);
    if (rise > least_retransmitted && rise > thresholds.retransmitted_share * sent)
      lossy.push_back({rank.host, rise, sent});
  }
  // Towards one host of many, each sender loses only a little.
  const RankInfo* const receiver = host_that_loses(hosts);
  if (receiver != nullptr &&
      total > std::max(6 * least_retransmitted, thresholds.lost_share * most_sent)) {
    warnings.emplace_back(warning::LossTowardsHost{receiver->host, total});
  } else if (!lossy.empty()) {
    std::ranges::stable_sort(lossy, std::greater(),
                             [](const auto& one) { return one.retransmitted / one.sent; });
    warnings.emplace_back(warning::Retransmissions{lossy});
  }
}

}  // namespace

double rise_of(const RankInfo& rank, const std::string& counter) {
  const auto found = rank.counters.find(counter);
  return found == rank.counters.end() ? 0 : number_in<double>(found->second).value_or(0);
}

void examine_counters(const Provenance& run, const Sites& sites, const Topology& topology,
                      Disturbances& found, std::vector<Warning>& warnings) {
  report_counters(run, find_flaps(run, sites, topology, found), warnings);
  if (!find_loss(run, topology, found)) report_loss(run, warnings);
}

}  // namespace commgauge

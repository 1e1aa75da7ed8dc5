#include "analysis/diagnose/hosts/fleet_standard.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "results/statistics.hpp"

namespace commgauge {
namespace {

// A level counts once two hosts have reached it, and one in this many. Fewer may have been lucky.
constexpr std::size_t hosts_for_each_witness = 20;
// The fast hosts lie this near that level: within the scatter, or within what like hosts differ by.
constexpr double deviations_of_fast_hosts = 4;
constexpr double narrowest_fast_band = 0.05;
// The scatter takes time with the square of this, and more hosts add little to it.
constexpr std::size_t most_hosts_for_scatter = 128;

// From the first quartile of the gaps between any two hosts, as Rousseeuw and Croux's Qn is. Unlike
// a deviation from the median, that stays small when half of the hosts are slow alike.
double scatter_of_hosts(const std::vector<double>& descending) {
  constexpr double deviations_in_quartile = 0.4506;
  const std::size_t step = (descending.size() - 1) / most_hosts_for_scatter + 1;
  std::vector<double> gaps;
  for (std::size_t i = 0; i < descending.size(); i += step) {
    for (std::size_t j = i + step; j < descending.size(); j += step)
      gaps.push_back(std::log(descending[i] / descending[j]));
  }
  std::ranges::sort(gaps);
  return gaps.at((gaps.size() - 1) / 4) / deviations_in_quartile;
}

}  // namespace

FleetStandard fleet_standard(std::vector<double> GBps, double least_loss) {
  std::ranges::sort(GBps, std::greater());
  const double scatter = scatter_of_hosts(GBps);
  const double level = GBps.at(std::max<std::size_t>(GBps.size() / hosts_for_each_witness, 2) - 1);
  const double band =
      std::min(std::max(deviations_of_fast_hosts * scatter, narrowest_fast_band), least_loss);
  std::erase_if(GBps, [&](double rate) { return rate < (1 - band) * level; });
  return {GBps[GBps.size() / 2], scatter, GBps.size(), GBps.back()};
}

std::string gpu_model_of(const Provenance& run) {
  if (const auto named = run.libraries.find("gpu"); named != run.libraries.end())
    return named->second;
  std::set<std::string> names;
  for (const RankInfo& rank : run.ranks) {
    if (rank.gpu) names.insert(rank.gpu->name);
  }
  std::string model;
  for (const std::string& name : names) model += (model.empty() ? "" : ", ") + name;
  return model;
}

}  // namespace commgauge

// The NVLinks of one host, held against each other. The model misses a weak bridge, since a host
// has too few to set a standard, and a GPU that is weak in the same slot of every host.
#include <algorithm>
#include <set>

#include "analysis/diagnose/examinations.hpp"
#include "analysis/matrix/model_parameters.hpp"

namespace commgauge {
namespace {

// NVLink has at least this many times the rate of PCIe, and half of it still has more than twice.
constexpr double whole_bridge = 3;
constexpr double any_bridge = 2;
constexpr double beyond_pcie_GBps = 130;

double rate_of(const Link* link) {
  return link == nullptr ? 0 : link->value(Metric::bandwidth).value_or(0);
}

// The two fastest links that each GPU sends on inside its host.
std::vector<std::array<const Link*, 2>> best_links(const LinkMatrix& matrix) {
  std::vector<std::array<const Link*, 2>> best(matrix.endpoints.size());
  for (const Link& link : matrix.links) {
    if (!matrix.is_local(link)) continue;
    auto& [first, second] = best[link.src];
    if (rate_of(&link) > rate_of(second)) second = &link;
    if (rate_of(second) > rate_of(first)) std::swap(first, second);
  }
  return best;
}

// A pair whose bridge is gone looks like one that never had a bridge.
void warn_of_unbridged(const MatrixDiagnosis& diagnosis, Names endpoints) {
  const auto is_the_same = [&](const Warning& earlier) {
    const auto* const unbridged = std::get_if<warning::UnbridgedGpus>(&earlier);
    return unbridged != nullptr && unbridged->endpoints == endpoints;
  };
  if (!endpoints.empty() && std::ranges::none_of(diagnosis.whole.warnings, is_the_same))
    diagnosis.whole.warnings.emplace_back(warning::UnbridgedGpus{std::move(endpoints)});
}

// Where NVLink joins three or more GPUs each to each at one rate, it is built to join them all so.
std::set<std::string_view> hosts_with_a_mesh(
    const LinkMatrix& matrix, const std::vector<double>& rates,
    const std::map<std::string_view, double>& best_of_host) {
  std::map<std::string_view, std::set<std::size_t>> sound;
  std::set<std::string_view> uneven;
  for (const Link& link : matrix.links) {
    if (!matrix.is_local(link)) continue;
    const std::string_view host = matrix.hosts[link.src].view();
    const double least =
        std::max(parameters.bandwidth.pair.share() * best_of_host.at(host), beyond_pcie_GBps);
    if (rates[link.src] < least || rates[link.dst] < least) continue;
    sound[host].insert({link.src, link.dst});
    if (rate_of(&link) < least) uneven.insert(host);
  }
  std::set<std::string_view> hosts;
  for (const auto& [host, gpus] : sound) {
    if (gpus.size() >= 3 && !uneven.contains(host)) hosts.insert(host);
  }
  return hosts;
}

}  // namespace

void examine_bridges(MatrixDiagnosis& diagnosis) {
  const LinkMatrix& matrix = diagnosis.matrix;
  if (matrix.is_host_path()) return;
  std::set<std::string, std::less<>> explained;
  for (const Fault& fault : diagnosis.faults) {
    if (fault.layer == Layer::gpu_local) explained.insert(fault.hosts.begin(), fault.hosts.end());
  }
  const auto best = best_links(matrix);
  std::vector<double> rates(best.size());  // each way, since some logs have only one
  std::map<std::string_view, double> best_of_host;
  for (const Link& link : matrix.links) {
    if (!matrix.is_local(link)) continue;
    for (double* most :
         {&rates[link.src], &rates[link.dst], &best_of_host[matrix.hosts[link.src].view()]})
      *most = std::max(*most, rate_of(&link));
  }
  const auto is_bridged = [&](std::size_t gpu) {
    return best[gpu][1] != nullptr && rate_of(best[gpu][0]) > any_bridge * rate_of(best[gpu][1]);
  };
  const std::set<std::string_view> meshes = hosts_with_a_mesh(matrix, rates, best_of_host);
  Names unbridged;
  for (std::size_t gpu = 0; gpu < best.size(); ++gpu) {
    if (rates[gpu] == 0 || explained.contains(matrix.hosts[gpu].view())) continue;
    const double standard = best_of_host.at(matrix.hosts[gpu].view());
    if (rates[gpu] * whole_bridge < standard) {
      unbridged.push_back(matrix.endpoints[gpu].str());
      continue;
    }
    if (rates[gpu] >= parameters.bandwidth.pair.share() * standard) continue;
    if (best[gpu][1] != nullptr && meshes.contains(matrix.hosts[gpu].view())) {
      diagnosis
          .blame(FindingKind::host, {gpu}, Direction::both, Symptom::slow,
                 {best[gpu][0], best[gpu][1]})
          .set_figures(Metric::bandwidth, rates[gpu], standard);
      continue;
    }
    if (!is_bridged(gpu)) continue;
    const std::size_t peer = best[gpu][0]->dst;
    if (peer < gpu || !is_bridged(peer) || best[peer][0]->dst != gpu) continue;
    diagnosis
        .blame(FindingKind::pair, {gpu, peer}, Direction::both, Symptom::slow,
               {best[gpu][0], best[peer][0]})
        .set_figures(Metric::bandwidth, rates[gpu], standard);
  }
  warn_of_unbridged(diagnosis, std::move(unbridged));
}

}  // namespace commgauge

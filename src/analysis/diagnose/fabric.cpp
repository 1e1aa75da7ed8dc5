#include "analysis/diagnose/fabric.hpp"

#include <algorithm>
#include <set>

#include "results/statistics.hpp"
#include "results/text.hpp"

namespace commgauge {
namespace {

// A switch that the topology names may serve several rails.
void list_switches(const std::vector<SlownessSearch>& rails) {
  const MatrixDiagnosis& diagnosis = rails[0].diagnosis;
  const LinkMatrix& matrix = diagnosis.matrix;
  std::vector<SeenLeaf> switches;
  std::map<std::string_view, std::size_t> index_of;
  for (const SeenLeaf& leaf : diagnosis.leaves) {
    const std::size_t index = leaf.name.empty()
                                  ? switches.size()
                                  : index_of.try_emplace(leaf.name, switches.size()).first->second;
    if (index == switches.size()) switches.push_back({leaf.name});
    std::ranges::copy(leaf.endpoints, std::back_inserter(switches[index].endpoints));
  }
  if (switches.size() < 2) return;
  for (SeenLeaf& one : switches) {
    std::ranges::sort(one.endpoints);
    const auto on_first_host = [&](std::size_t endpoint) {
      return matrix.hosts[endpoint] == matrix.hosts[one.endpoints[0]];
    };
    const bool has_all_rails =
        std::cmp_equal(std::ranges::count_if(one.endpoints, on_first_host), rails.size());
    std::vector<std::string>& names = diagnosis.whole.switches.emplace_back();
    for (const std::size_t endpoint : one.endpoints) {
      const Label name =
          has_all_rails && rails.size() > 1 ? matrix.hosts[endpoint] : matrix.endpoints[endpoint];
      if (names.empty() || names.back() != name.view()) names.push_back(name.str());
    }
    diagnosis.whole.switch_names.push_back(one.name);
  }
}

void describe_tiers(const SlownessSearch& search, bool has_rails) {
  const Switches& switches = search.switches;
  const Baseline& baseline = search.baseline;
  const auto groups = std::ranges::count(search.diagnosis.faults, FindingKind::group, &Fault::kind);
  const bool all_explained =
      !has_rails && groups > 0 && static_cast<std::size_t>(groups) + 1 >= switches.count();
  if (!baseline.across || *baseline.across > baseline.top - thresholds.uplinks.worth_saying.log() ||
      all_explained)
    return;
  const bool proven = std::ranges::any_of(search.graph.edges, [&](const Edge& edge) {
    return !edge.top && search.graph.reading(edge).alone;
  });
  const double share = std::exp(baseline.in_pod.value_or(*baseline.across) - baseline.top);
  const double far = std::exp(baseline.far.value_or(*baseline.across) - baseline.top);
  const bool oversubscribed = std::min(share, far) < thresholds.uplinks.oversubscribed.share();
  const bool are_parts = switches.sparse && switches.names.empty();
  search.diagnosis.whole.properties.push_back({property::SlowerAcrossSwitches{
      .switches = switches.count(),
      .may_be_fewer = are_parts,
      .has_rails = has_rails,
      .share = share,
      .share_between_pods = baseline.in_pod ? std::optional(far) : std::nullopt,
      .is_oversubscribed = oversubscribed,
      .may_be_slow_uplink = oversubscribed && switches.count() == 2 && !proven && !has_rails}});
}

void warn_of_slight_losses(const MatrixDiagnosis& diagnosis) {
  const LinkMatrix& matrix = diagnosis.matrix;
  std::vector<SlightLoss> losses = diagnosis.slight_losses;
  if (losses.empty()) return;
  std::ranges::stable_sort(losses, std::greater(), &SlightLoss::share);
  std::vector<std::string>& hosts = diagnosis.whole.slightly_slow_hosts;
  warning::SlightLosses named{diagnosis.links(false)};
  for (const SlightLoss& loss : losses) {
    named.losses.push_back({matrix.endpoints[loss.endpoint], loss.direction, loss.share});
    hosts.push_back(matrix.hosts[loss.endpoint].str());
  }
  std::ranges::sort(hosts, natural_less);
  hosts.erase(std::unique(hosts.begin(), hosts.end()), hosts.end());
  diagnosis.whole.warnings.emplace_back(std::move(named));
}

// A pair whose NVLink bridge is gone looks like one that never had a bridge.
void warn_of_unbridged_gpus(const MatrixDiagnosis& diagnosis) {
  const LinkMatrix& matrix = diagnosis.matrix;
  if (matrix.is_host_path() || !diagnosis.faults.empty()) return;
  std::vector<double> best(matrix.endpoints.size());
  std::map<std::string_view, double> best_of_host;
  for (const Link& link : matrix.links) {
    const double GBps = matrix.is_local(link) ? link.value(Metric::bandwidth).value_or(0) : 0;
    if (GBps == 0) continue;
    double& of_host = best_of_host[matrix.hosts[link.src].view()];
    for (double* most : {&best[link.src], &best[link.dst], &of_host}) *most = std::max(*most, GBps);
  }
  // NVLink has at least this many times the rate of PCIe.
  constexpr double bridged = 3;
  std::vector<std::string> alone;
  for (std::size_t i = 0; i < best.size(); ++i) {
    if (best[i] > 0 && best[i] * bridged < best_of_host[matrix.hosts[i].view()])
      alone.push_back(matrix.endpoints[i].str());
  }
  const auto is_the_same = [&](const Warning& earlier) {
    const auto* const unbridged = std::get_if<warning::UnbridgedGpus>(&earlier);
    return unbridged != nullptr && unbridged->endpoints == alone;
  };
  if (!alone.empty() && std::ranges::none_of(diagnosis.whole.warnings, is_the_same))
    diagnosis.whole.warnings.emplace_back(warning::UnbridgedGpus{alone});
}

}  // namespace

void note_leaves(const SlownessSearch& rail, const Switches& leaves) {
  if (leaves.count() < 2 && leaves.names.empty()) return;
  for (std::size_t id = 0; id < leaves.count(); ++id) {
    std::vector<Node> nodes = leaves.members[id];
    if (nodes.size() > 1) std::erase_if(nodes, [&](Node node) { return leaves.unsure[node]; });
    if (nodes.empty()) continue;
    const bool is_whole = !leaves.names.empty() || !leaves.sparse;
    const bool is_plain =
        leaves.given || leaves.is_borrowed ||
        std::ranges::any_of(nodes, [&](Node node) -> bool { return leaves.sound[node]; });
    rail.diagnosis.leaves.push_back(
        {leaves.names.empty() ? "" : leaves.names[id], rail.endpoints_of(nodes),
         leaves.pods.empty() ? 0 : leaves.pods[id], is_whole, is_whole && is_plain});
  }
}

void describe_fabric(const std::vector<SlownessSearch>& rails) {
  const MatrixDiagnosis& diagnosis = rails[0].diagnosis;
  const bool has_rails = rails.size() > 1;
  std::vector<std::string> overruled;
  std::vector<std::pair<double, std::size_t>> gaps;
  for (const SlownessSearch& rail : rails) {
    const std::string_view name = diagnosis.matrix.rail_of(rail.graph.endpoints[0]);
    if (has_rails && name.empty()) return;
    if (rail.switches.overrules_topology) overruled.emplace_back(name.substr(1));
    gaps.emplace_back(rail.baseline.top - rail.baseline.across.value_or(rail.baseline.top),
                      gaps.size());
  }
  if (!overruled.empty())
    diagnosis.whole.warnings.emplace_back(warning::RailsUnlikeTopology{overruled});
  if (!diagnosis.whole.switches.empty()) return;
  list_switches(rails);
  std::ranges::sort(gaps);
  describe_tiers(rails[gaps[(gaps.size() - 1) / 2].second], has_rails);
}

void publish_fabric(const MatrixDiagnosis& diagnosis) {
  warn_of_slight_losses(diagnosis);
  warn_of_unbridged_gpus(diagnosis);
  std::vector<Leaf> leaves;
  for (const SeenLeaf& seen : diagnosis.leaves) {
    Leaf& leaf =
        leaves.emplace_back(Leaf{.name = seen.name,
                                 .rail = std::string(diagnosis.matrix.rail_of(seen.endpoints[0])),
                                 .pod = seen.pod,
                                 .is_whole = seen.is_whole});
    for (const std::size_t endpoint : seen.endpoints)
      leaf.endpoints.push_back(diagnosis.matrix.endpoints[endpoint].str());
  }
  // A job's traffic takes the GPUs' way, where there is one.
  if (diagnosis.whole.leaves.empty() || (!leaves.empty() && !diagnosis.matrix.is_host_path() &&
                                         diagnosis.matrix.op == Operation::bandwidth))
    diagnosis.whole.leaves = std::move(leaves);
}

}  // namespace commgauge

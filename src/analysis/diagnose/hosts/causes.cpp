// Joins what was measured with what is known of the hosts.
#include <span>

#include "analysis/diagnose/hosts/hosts.hpp"

namespace commgauge {
namespace {

bool crosses_the_network(const Finding& finding) {
  const bool is_local = !finding.pairs.empty() && host_of(finding.pairs[0].src.view()) ==
                                                      host_of(finding.pairs[0].dst.view());
  return !is_local && (finding.layer == Layer::host_memory || finding.layer == Layer::gpu_network);
}

// What over half of the hosts have alike is one fault, and leaving them out is no remedy.
std::vector<Cause> merge_alike(std::vector<Cause> causes, std::size_t hosts) {
  std::map<std::string, std::size_t> counts;
  for (const Cause& cause : causes) ++counts[cause.finding.summary];
  std::vector<Cause> merged;
  std::map<std::string, std::size_t> places;
  for (Cause& cause : causes) {
    const std::size_t count = counts[cause.finding.summary];
    const auto [place, is_new] = places.try_emplace(cause.finding.summary, merged.size());
    if (is_new || 2 * count <= hosts) {
      merged.push_back(std::move(cause));
      continue;
    }
    Finding& all = merged[place->second].finding;
    all.kind = FindingKind::group;
    all.blames_hosts = count < hosts;
    all.hosts.push_back(cause.finding.hosts.front());
    all.endpoints = all.hosts;
  }
  return merged;
}

class Explanation {
 public:
  Explanation(const Sites& sites, Cause cause)
      : sites_(sites),
        cause_(std::move(cause)),
        hosts_(cause_.finding.hosts.begin(), cause_.finding.hosts.end()) {}

  // Takes what it explains out of `findings`, and gives the one finding that is left of that.
  std::optional<Finding> apply(std::vector<Finding>& findings) {
    const auto rest = std::stable_partition(findings.begin(), findings.end(),
                                            [&](const Finding& one) { return !explains(one); });
    if (cause_.role == Cause::Role::hint) {
      for (auto one = rest; one != findings.end(); ++one) add_hint(*one);
      return std::nullopt;
    }
    std::vector<Finding> shown(std::make_move_iterator(rest),
                               std::make_move_iterator(findings.end()));
    findings.erase(rest, findings.end());
    return shown.empty() || cause_.role == Cause::Role::outright ? alone(shown)
                                                                 : behind(std::move(shown));
  }

 private:
  [[nodiscard]] bool holds_back(const std::string& endpoint, const Finding& finding) const {
    if (cause_.loses_gpu)
      return finding.layer == Layer::gpu_copies && finding.symptom == Symptom::unreachable;
    if (cause_.holds_all) return finding.layer >= Layer::gpu_network;
    if (finding.layer == Layer::gpu_collectives ||
        cause_.is_local != (finding.layer == Layer::gpu_local && cause_.role == Cause::Role::hint))
      return false;
    const RankInfo* const rank = sites_.rank_of(endpoint);
    const bool on_gpus = finding.layer != Layer::host_memory;
    const bool is_network = crosses_the_network(finding);
    if (on_gpus && rank != nullptr && rank->gpu &&
        (is_network || cause_.role != Cause::Role::outright) &&
        std::ranges::count(cause_.gpus, rank->gpu->pci_address) > 0)
      return true;
    const Route* const route = route_of(rank, on_gpus);
    return is_network && route != nullptr &&
           std::ranges::find_first_of(route->nics, cause_.ports) != route->nics.end();
  }

  // The other hosts of a finding must be mere witnesses.
  [[nodiscard]] bool explains(const Finding& finding) const {
    if (finding.symptom == Symptom::corrupt) return false;
    const auto is_own = [&](const std::string& endpoint) {
      return hosts_.contains(std::string(host_of(endpoint)));
    };
    const bool has_witness = !std::ranges::all_of(finding.hosts, is_own);
    if (has_witness && (finding.hosts.size() > 2 || finding.doubt.empty()) &&
        (!cause_.holds_all || finding.blames_hosts))
      return false;
    return std::ranges::any_of(finding.endpoints, is_own) &&
           std::ranges::all_of(finding.endpoints, [&](const std::string& endpoint) {
             return !is_own(endpoint) || holds_back(endpoint, finding);
           });
  }

  void add_hint(Finding& finding) const {
    finding.doubt += (finding.doubt.empty() ? "" : " ") + cause_.finding.summary;
  }

  [[nodiscard]] std::string where() const {
    return hosts_.size() == 1 ? *hosts_.begin() : fmt::format("{} hosts", hosts_.size());
  }

  [[nodiscard]] Finding alone(const std::vector<Finding>& shown) const {
    Finding finding = cause_.finding;
    finding.summary = fmt::format("On {}, {}", where(), finding.summary);
    for (const char* word : {", A ", ", Several "}) {
      if (const std::size_t at = finding.summary.find(word); at != std::string::npos)
        finding.summary[at + 2] = lower_case(word)[2];
    }
    // Its figures are of a PCIe link or a port, and its words give them.
    finding.measured = finding.expected = std::nullopt;
    finding.reach = static_cast<double>(hosts_.size());
    for (const Finding& one : shown) finding.reach += one.reach;
    return finding;
  }

  [[nodiscard]] Finding behind(std::vector<Finding> shown) const {
    std::ranges::stable_sort(shown, std::greater(), [](const Finding& one) {
      return std::tuple{one.metric == Metric::bandwidth, one.is_constant, one.layer};
    });
    Finding finding = shown.front();
    const bool is_of_one_host = hosts_.size() == 1;
    if (is_of_one_host && finding.hosts.size() > 1 && finding.hosts[0] != finding.hosts[1]) {
      std::erase_if(finding.endpoints, [&](const std::string& endpoint) {
        return host_of(endpoint) != *hosts_.begin();
      });
      finding.kind = FindingKind::host;
      finding.hosts = cause_.finding.hosts;
      finding.blames_hosts = true;
      finding.summary = finding.doubt = "";
      finding.suspected_ends.clear();
    }
    for (const Finding& other : std::span(shown).subspan(1)) {
      finding.reach += other.reach;
      if (other.layer != finding.layer || other.kind != FindingKind::host ||
          finding.kind != FindingKind::host)
        continue;
      for (const std::string& endpoint : other.endpoints) add_once(finding.endpoints, endpoint);
    }
    std::ranges::sort(finding.endpoints, natural_less);
    if (finding.summary.empty() && finding.kind == FindingKind::host &&
        finding.endpoints.size() > 1)
      finding.summary = list_some(finding.endpoints, 4) + " are slow";
    finding.evidence += (finding.evidence.empty() ? "" : "; ") + cause_.finding.summary;
    finding.next_step = cause_.finding.next_step;
    finding.device = cause_.finding.device;
    return finding;
  }

  const Sites& sites_;
  Cause cause_;
  Hosts hosts_;
};

// Where `name` stands in `text` as a whole word.
std::size_t find_endpoint(const std::string& text, const std::string& name) {
  for (std::size_t at = 0; (at = text.find(name, at)) != std::string::npos; ++at) {
    const std::size_t end = at + name.size();
    if ((at == 0 || text[at - 1] == ' ') &&
        (end == text.size() || text[end] == ' ' || text[end] == ','))
      return end;
  }
  return std::string::npos;
}

}  // namespace

void apply_causes(const Sites& sites, std::vector<Cause> causes, std::vector<Finding>& findings) {
  std::ranges::stable_sort(causes, std::greater(), &Cause::role);
  std::vector<Finding> explained;
  for (Cause& cause :
       merge_alike(std::move(causes), std::max<std::size_t>(sites.all().size(), 2))) {
    if (auto finding = Explanation(sites, std::move(cause)).apply(findings))
      explained.push_back(std::move(*finding));
  }
  std::ranges::move(explained, std::back_inserter(findings));
}

void name_nics(const Sites& sites, Finding& finding) {
  if (!crosses_the_network(finding) || finding.symptom == Symptom::transport) return;
  for (const std::string& endpoint : finding.endpoints) {
    const Route* const route =
        route_of(sites.rank_of(endpoint), finding.layer != Layer::host_memory);
    if (route == nullptr || route->nics.empty()) continue;
    for (const std::string& nic : route->nics) add_once(finding.nics, nic);
    // On a host with one NIC, its name adds nothing.
    const Site& site = *sites.of(endpoint);
    const bool has_choice =
        route->transport != Route::sockets && (!site.map || site.map->ports().size() != 1);
    const std::size_t end = find_endpoint(finding.summary, endpoint);
    if (has_choice && end != std::string::npos)
      finding.summary.insert(end, fmt::format(" ({})", list_some(route->nics)));
  }
}

}  // namespace commgauge

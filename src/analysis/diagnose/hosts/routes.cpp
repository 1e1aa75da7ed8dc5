// Holds what the ranks really used against what their hosts have.
#include "analysis/diagnose/hosts/hosts.hpp"
#include "results/statistics.hpp"

namespace commgauge {
namespace {

const NicPort* rdma_rail_of(const Site& site) {
  const NicPort* const rail = site.map ? site.map->typical_rail() : nullptr;
  return rail != nullptr && rail->nic->is_rdma ? rail : nullptr;
}

template <class Test>
std::vector<const RankInfo*> ranks_whose_route(const Site& site, bool on_gpus, Test test) {
  std::vector<const RankInfo*> ranks = site.ranks;
  std::erase_if(ranks, [&](const RankInfo* rank) {
    const Route* const route = route_of(rank, on_gpus);
    return route == nullptr || !test(*route);
  });
  return ranks;
}

std::string change(const std::vector<std::string>& settings, const std::string& otherwise) {
  return settings.empty() ? otherwise : fmt::format("Unset or correct {}.", list_some(settings));
}

class RouteExamination {
 public:
  RouteExamination(const Sites& sites, std::vector<Cause>& causes, Diagnosis& diagnosis)
      : sites_(sites), causes_(causes), diagnosis_(diagnosis) {}

  void run() {
    for (const bool on_gpus : {false, true}) {
      std::vector<double> nics{0};
      for (const auto& [host, site] : sites_.all())
        nics.push_back(static_cast<double>(site.users(on_gpus).size()) /
                       static_cast<double>(site.ranks.size()));
      const double usual = order_statistic(nics, 0.7);
      for (const auto& [host, site] : sites_.all()) {
        if (site.run->hosts.size() < 2 || find_sockets(host, site, on_gpus)) continue;
        find_shared_nics(host, site, on_gpus, usual);
        if (on_gpus) find_detours(host, site);
      }
      cover(on_gpus);
    }
    for (const auto& [host, site] : sites_.all()) find_local_detours(host, site);
    for (const auto& [text, hosts] : warnings_)
      diagnosis_.warnings.push_back(fmt::format("On {}: {}", list_some(hosts, 6), text));
  }

 private:
  void warn(const std::string& host, const std::string& text) {
    std::vector<std::string>& hosts = warnings_[text];
    if (hosts.empty() || hosts.back() != host) hosts.push_back(host);
  }

  Cause& blame(const std::string& host, std::string summary, std::string evidence,
               std::string next_step) {
    return causes_.emplace_back(Cause{{.hosts = {host},
                                       .endpoints = {host},
                                       .symptom = Symptom::transport,
                                       .layer = Layer::gpu_network,
                                       .summary = std::move(summary),
                                       .evidence = std::move(evidence),
                                       .next_step = std::move(next_step)},
                                      Cause::Role::outright});
  }

  [[nodiscard]] bool do_others_use_rdma() {
    if (!others_use_rdma_) {
      others_use_rdma_ = std::ranges::any_of(sites_.all(), [](const auto& entry) {
        const Route* const route = route_of(entry.second.ranks.front(), true);
        return route != nullptr && !route->transport.empty() && route->transport != Route::sockets;
      });
    }
    return *others_use_rdma_;
  }

  bool find_sockets(const std::string& host, const Site& site, bool on_gpus) {
    const auto ranks = ranks_whose_route(
        site, on_gpus, [](const Route& route) { return route.transport == Route::sockets; });
    if (ranks.empty()) return false;
    const Route& route = *route_of(ranks.front(), on_gpus);
    const NicPort* const rail = rdma_rail_of(site);
    const bool is_nccl = route.backend == BackendKind::nccl;
    if (rail == nullptr && !(is_nccl && do_others_use_rdma())) return true;
    const std::string used = route.nics.empty() ? "" : " over " + list_some(route.nics);
    if (route.backend == BackendKind::gloo) {
      const Route* const of_gpus = route_of(ranks.front(), true);
      if (of_gpus != nullptr && of_gpus->backend == BackendKind::nccl) return true;
      warn(host,
           fmt::format(
               "Gloo uses TCP{}, so RDMA was not tested. Run on the GPUs with NCCL, or under MPI.",
               used));
      return true;
    }
    if (!is_nccl) {
      warn(host, fmt::format("MPI uses TCP{}, though RDMA ports are active. {}", used,
                             change(site.settings({"UCX_TLS", "UCX_NET_DEVICES", "OMPI_MCA_pml",
                                                   "OMPI_MCA_btl", "FI_PROVIDER"}),
                                    "Use an MPI with UCX or libfabric, if jobs rely on it.")));
      return true;
    }
    const std::string remedy =
        change(site.settings({"NCCL_IB_DISABLE", "NCCL_NET", "NCCL_IB_HCA", "NCCL_NET_PLUGIN"}),
               "Give the job libibverbs and /dev/infiniband, and look for NCCL_IB_DISABLE in "
               "/etc/nccl.conf.");
    // Many a plain Ethernet card could do RoCE, on a network that was never set up for it.
    if (rail != nullptr && rail->port->link_layer == "Ethernet" && !do_others_use_rdma() &&
        !site.settings({"NCCL_IB_DISABLE", "NCCL_NET"}).empty() &&
        site.map.value().rails().size() == 1) {
      warn(host, fmt::format("NCCL uses sockets{}, though RoCE is active. {}", used, remedy));
      return true;
    }
    // A host whose ports are all down has a finding that says so.
    for (Cause& cause : causes_) {
      if (rail != nullptr || cause.role != Cause::Role::outright || cause.finding.hosts[0] != host)
        continue;
      cause.holds_all = true;
      return true;
    }
    blame(host, "NCCL has fallen back to sockets",
          rail == nullptr
              ? fmt::format("it sends{} and has no active RDMA port, while other hosts use RDMA",
                            used.empty() ? " by TCP" : used)
              : fmt::format("it sends{}, beside {}", used.empty() ? " by TCP" : used,
                            count_of(site.map.value().rails().size(), "active RDMA port")),
          rail == nullptr ? "Run commgauge inspect there, and load the NICs' RDMA driver." : remedy)
        .holds_all = true;
    return true;
  }

  // `usual` is the NICs that most hosts use for each rank.
  void find_shared_nics(const std::string& host, const Site& site, bool on_gpus, double usual) {
    const auto users = site.users(on_gpus);
    const auto ranks =
        ranks_whose_route(site, on_gpus, [](const Route& route) { return !route.nics.empty(); });
    const auto busiest =
        std::ranges::max_element(users, {}, [](const auto& nic) { return nic.second.size(); });
    if (users.size() >= ranks.size()) return;
    std::vector<int> places;
    for (const RankInfo* rank : busiest->second) places.push_back(rank->local_rank);
    const std::string sharing =
        fmt::format("local ranks {} share {}", format_ranges(places), busiest->first);
    for (Cause& cause : causes_) {
      if (cause.role != Cause::Role::outright || cause.loses_gpu || cause.finding.hosts[0] != host)
        continue;
      if (on_gpus) cause.finding.evidence += "; meanwhile " + sharing;
      return;
    }
    const std::size_t rails = rdma_rail_of(site) == nullptr ? 0 : site.map.value().rails().size();
    const bool is_odd =
        static_cast<double>(users.size()) + 0.5 < usual * static_cast<double>(site.ranks.size());
    // A few idle ports may be for storage.
    const bool has_idle = rails >= std::min(ranks.size(), 2 * users.size());
    if (!is_odd && !has_idle) {
      return add_once(diagnosis_.properties,
                      fmt::format("{} share {} on a host, so each gets less while all send.",
                                  count_of(ranks.size(), "rank"), count_of(users.size(), "NIC")));
    }
    if (route_of(ranks.front(), on_gpus)->backend != BackendKind::nccl) {
      return warn(host,
                  fmt::format("In MPI, {}. Give each rank its own with UCX_NET_DEVICES.", sharing));
    }
    Cause& cause = blame(
        host, "Several GPUs send through one NIC",
        fmt::format("{}, and {} use {}", sharing, count_of(ranks.size(), "rank"),
                    rails == 0 ? count_of(users.size(), "NIC")
                               : fmt::format("{} of {} active ports", users.size(), rails)),
        change(site.settings({"NCCL_IB_HCA", "NCCL_TOPO_FILE"}),
               "List every rail in NCCL_IB_HCA, and give the job all of /dev/infiniband; in a "
               "virtual machine, set NCCL_TOPO_FILE."));
    cause.finding.device = busiest->first;
    for (const auto& [nic, theirs] : users) {
      if (theirs.size() > 1) cause.ports.push_back(nic);
    }
  }

  void find_detours(const std::string& host, const Site& site) {
    std::vector<std::string> nics;
    for (const RankInfo* rank : ranks_whose_route(
             site, true, [](const Route& route) { return route.gpu_direct == false; })) {
      for (const std::string& nic : route_of(rank, true)->nics) add_once(nics, nic);
    }
    if (nics.empty()) return;
    const std::string text = fmt::format(
        "NCCL has no GPUDirect RDMA on {}, so data takes a detour through host memory. {}",
        list_some(nics, 4),
        change(site.settings({"NCCL_NET_GDR_LEVEL", "NCCL_DMABUF_ENABLE"}),
               "Run modprobe nvidia_peermem; if the NIC is not on its GPU's PCIe switch, raise "
               "NCCL_NET_GDR_LEVEL."));
    warn(host, text);
    causes_.push_back({{.hosts = {host}, .summary = text}, Cause::Role::hint, nics});
  }

  // GPUs on two sockets with no NVLink do that by design, but not all of a host's.
  void find_local_detours(const std::string& host, const Site& site) {
    const auto uses = [](const char* way) {
      return [way](const Route& route) { return std::ranges::count(route.local, way) > 0; };
    };
    const auto ranks = ranks_whose_route(site, true, uses("SHM"));
    if (ranks.empty()) return;
    const std::vector<std::string> settings = site.settings({"NCCL_P2P_DISABLE", "NCCL_P2P_LEVEL"});
    const std::string text = "NCCL joins GPUs through host memory (SHM), not by NVLink or PCIe.";
    if (!settings.empty() || (ranks_whose_route(site, true, uses("P2P")).empty() &&
                              ranks_whose_route(site, true, uses("P2P/MNNVL")).empty()))
      warn(host,
           text + ' ' +
               change(
                   settings,
                   "If the GPUs have NVLink, check nvidia-smi nvlink -s and the fabric manager."));
    Cause& cause = causes_.emplace_back(Cause{.finding = {.hosts = {host}, .summary = text},
                                              .role = Cause::Role::hint,
                                              .is_local = true});
    for (const RankInfo* rank : ranks) {
      if (rank->gpu) cause.gpus.push_back(rank->gpu->pci_address);
    }
  }

  void cover(bool on_gpus) {
    std::vector<std::string> transports;
    std::vector<std::string> unknown;
    std::size_t striped = 0;
    bool spans = false;
    bool on_gloo = false;
    bool uses_nics = false;
    for (const auto& [host, site] : sites_.all()) {
      const Route* const route = route_of(site.ranks.front(), on_gpus);
      on_gloo = on_gloo || site.run->libraries.contains("gloo");
      const bool is_expected =
          site.run->hosts.size() > 1 && site.map &&
          (on_gpus ? site.ranks.front()->gpu && site.run->libraries.contains("nccl")
                   : rdma_rail_of(site) != nullptr);
      if (route == nullptr || route->transport.empty()) {
        if (is_expected) unknown.push_back(host);
        continue;
      }
      if (is_expected) add_once(transports, route->transport);
      if (route->backend == BackendKind::mpi) striped = std::max(striped, route->nics.size());
      spans = spans || spans_hosts_by_nvlink(route);
      uses_nics = uses_nics || !route->nics.empty();
    }
    const std::string subject = on_gpus   ? "the transport of the GPUs"
                                : on_gloo ? "the transport of Gloo"
                                          : "the transport of MPI";
    if (!transports.empty())
      diagnosis_.coverage.push_back(
          {subject, CoverageStatus::tested, fmt::format("It is {}.", list_some(transports))});
    if (!unknown.empty()) {
      diagnosis_.coverage.push_back(
          {subject, CoverageStatus::absent,
           fmt::format("{} did not show it on {}.", on_gpus ? "NCCL's log" : "The NICs' counters",
                       list_some(unknown, 4))});
    }
    if (striped > 1) {
      diagnosis_.coverage.push_back(
          {links_in(on_gpus, false), CoverageStatus::partial,
           fmt::format("MPI spread each message over {} NICs, so no figure is of one NIC; "
                       "--endpoints rails, or UCX_MAX_RNDV_RAILS=1, keeps to one.",
                       striped)});
    }
    if (spans) allow_for_nvlink_between_hosts(uses_nics);
  }

  // Pairs in one NVLink domain are many times faster than the rest, which is no uplink's fault.
  void allow_for_nvlink_between_hosts(bool uses_nics) {
    const auto dropped = std::erase_if(diagnosis_.findings, [&](const Finding& finding) {
      return uses_nics && finding.kind == FindingKind::group &&
             finding.layer == Layer::gpu_network && finding.measured && finding.pair_count > 0;
    });
    diagnosis_.coverage.push_back({"the GPUs' NICs",
                                   dropped > 0 ? CoverageStatus::untested
                                   : uses_nics ? CoverageStatus::partial
                                               : CoverageStatus::absent,
                                   "NVLink carries the traffic between some hosts; "
                                   "NCCL_MNNVL_ENABLE=0 tests the NICs instead."});
  }

  const Sites& sites_;
  std::vector<Cause>& causes_;
  Diagnosis& diagnosis_;
  std::map<std::string, std::vector<std::string>> warnings_;
  std::optional<bool> others_use_rdma_;
};

}  // namespace

void examine_routes(const Sites& sites, std::vector<Cause>& causes, Diagnosis& diagnosis) {
  RouteExamination(sites, causes, diagnosis).run();
}

}  // namespace commgauge

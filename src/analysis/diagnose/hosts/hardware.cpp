// Each host's own inspection, with the other hosts of its kind as the standard.
#include <set>
#include <sstream>

#include "analysis/diagnose/hosts/hosts.hpp"
#include "analysis/diagnose/inspect/inspection.hpp"

namespace commgauge {
namespace {

struct Equipment {
  int gpus = 0;
  std::pair<double, int> rails;  // their rate, and how many can carry it
};

Equipment equipment_of(const HostMap& map) {
  Equipment equipment{static_cast<int>(map.hardware().gpus.size())};
  const std::optional<NicPort>& typical = map.layout().typical;
  if (!typical || !typical->nic->is_rdma || !typical->GBps) return equipment;
  const double rate = *typical->GBps;
  equipment.rails = {
      rate, static_cast<int>(std::ranges::count_if(
                map.rails(), [&](const NicPort& rail) { return map.can_carry(rail, rate); }))};
  return equipment;
}

// The upper one of two.
template <class Value>
Value most_common(const std::map<Value, std::size_t>& counts) {
  return std::ranges::max_element(counts, {},
                                  [](const auto& entry) {
                                    return std::pair{entry.second, entry.first};
                                  })
      ->first;
}

std::string kind_of(const HostMap& map) {
  std::map<std::string, std::size_t> nics{{"", 0}};
  for (const NicPort& port : map.ports()) ++nics[port.nic->model];
  const PciFunction* const gpu =
      map.gpus().empty() ? nullptr : map.function(map.gpus()[0]->address);
  return fmt::format("{}\n{}\n{}", map.hardware().product, gpu == nullptr ? "" : gpu->id,
                     most_common(nics));
}

class Standard {
 public:
  void add(const Equipment& equipment) {
    ++gpus_[equipment.gpus];
    ++rails_[equipment.rails];
  }

  // A host with half of the GPUs or of the rails was more likely built so.
  [[nodiscard]] InspectOptions for_host(const Equipment& own) const {
    InspectOptions options;
    if (const int usual = most_common(gpus_); own.gpus < usual && 2 * own.gpus > usual)
      options.gpus = usual;
    const auto [rate, count] = most_common(rails_);
    const bool is_as_built = own.gpus < most_common(gpus_) && !options.gpus;
    if (own.rails.first * own.rails.second < rate * count && !is_as_built) {
      options.nics = count;
      options.expected_GBps = rate;
    }
    return options;
  }

 private:
  std::map<int, std::size_t> gpus_;
  std::map<std::pair<double, int>, std::size_t> rails_;
};

// By model, since the names of devices shift when one is missing.
Facts comparable_facts(const HostMap& map) {
  std::map<std::string, std::vector<std::string>> values;
  for (const NicPort& rail : map.rails()) {
    if (!rail.nic->firmware.empty())
      add_once(values["The firmware of " + rail.nic->model], rail.nic->firmware);
    if (!rail.port->gid_type.empty()) add_once(values["The GID type"], rail.port->gid_type);
  }
  for (const Device* gpu : map.gpus()) {
    if (!gpu->firmware.empty()) add_once(values["The firmware of " + gpu->model], gpu->firmware);
  }
  Facts facts;
  for (auto& [name, list] : values) {
    std::ranges::sort(list);
    facts[name] = list_some(list);
  }
  for (const auto& [name, version] : map.hardware().modules.value_or(Facts()))
    facts["The module " + name] = version.empty() ? "loaded" : version;
  return facts;
}

// The hosts of one kind, as witnesses of how that kind is cabled.
class Cabling {
 public:
  explicit Cabling(const std::vector<const Site*>& sites) : hosts_(sites.size()) {
    for (const Site* site : sites) {
      const NicPorts& up = site->map.value().layout().up;
      most_up_ = std::max(most_up_, up.size());
      for (const NicPort& port : up) up_somewhere_.insert(port.name);
    }
  }

  // A port that is down on every host has no cable. One host that has it up shows otherwise.
  [[nodiscard]] bool explains(const Site& site, const UnclearRails& unclear) const {
    // A run on one host needs no rail, and can have no witness.
    const bool has_witness = hosts_ > 1 || site.run->hosts.size() == 1;
    if (!unclear.is_usual_build || !has_witness || site.map.value().layout().up.size() < most_up_)
      return false;
    return unclear.settling_nics || unclear.reason == UnclearRails::Reason::uneven ||
           std::ranges::none_of(unclear.ports, [&](const NicPort& port) {
             return up_somewhere_.contains(port.name);
           });
  }

 private:
  std::size_t hosts_;
  std::size_t most_up_ = 0;
  std::set<std::string> up_somewhere_;
};

// Whether the user has listed the ports for the job to use, and all of those are active. A prefix
// or an exclusion lists none.
bool has_its_ports_named(const Site& site) {
  const auto is_active = [&](const std::string& name) {
    if (const NicPort* const port = site.map.value().port_by_any_name(name))
      return port->is_active();
    return site.users(false).contains(name) || site.users(true).contains(name);
  };
  const auto lists = site.settings({"NCCL_IB_HCA", "UCX_NET_DEVICES"});
  for (const std::string& setting : lists) {
    std::istringstream list(setting.substr(setting.rfind('=') + 1));
    if (setting.ends_with('=') || setting.find('^') != std::string::npos) return false;
    for (std::string name; std::getline(list, name, ',');) {
      if (!is_active(name)) return false;
    }
  }
  return !lists.empty();
}

class HardwareExamination {
 public:
  HardwareExamination(std::vector<Cause>& causes, Diagnosis& diagnosis)
      : causes_(causes), diagnosis_(diagnosis) {}

  void examine_kind(const std::vector<const Site*>& sites) {
    Standard standard;
    for (const Site* site : sites) standard.add(equipment_of(site->map.value()));
    const Cabling cabling(sites);
    Provenance facts;
    for (const Site* site : sites) {
      const HostMap& map = site->map.value();
      const std::string& host = site->ranks.front()->host;
      InspectOptions options = standard.for_host(equipment_of(map));
      if (site->run->criteria) options.gpus = std::max(options.gpus, site->run->criteria->gpus);
      // A list that all hosts share says nothing for one that has fewer rails than the rest.
      const bool is_as_listed = !options.nics && has_its_ports_named(*site);
      if (is_as_listed && map.layout().up.empty()) options.nics = 0;
      Inspection inspection = inspect_host(host, map, options);
      for (const UnclearRails& unclear : inspection.unclear) {
        if (!is_as_listed && !cabling.explains(*site, unclear))
          add_once(unclear_[describe_unclear(map, unclear)], host);
      }
      take(std::move(inspection));
      facts.hosts.push_back(host);
      facts.ranks.push_back({.host = host, .network = comparable_facts(map)});
    }
    compare_network_facts(facts, diagnosis_);
  }

  void conclude() {
    for (auto& [topic, cautions] : cautions_) {
      const auto& [text, hosts] = cautions;
      const std::vector<std::string> others(hosts.begin() + 1, hosts.end());
      diagnosis_.warnings.push_back(
          fmt::format("On {}: {}{}", hosts.front(), text,
                      others.empty() ? "" : fmt::format(" Likewise on {}.", list_some(others, 6))));
    }
    for (const auto& [text, hosts] : unclear_) {
      diagnosis_.coverage.push_back(
          {unclear_rails, CoverageStatus::untested,
           fmt::format("On {}: {} If that is as built, list the rails in NCCL_IB_HCA or "
                       "UCX_NET_DEVICES, and run again.",
                       list_some(hosts, 6), text),
           hosts});
    }
    if (inspected_ > 0) {
      diagnosis_.coverage.push_back({"the hosts' hardware", CoverageStatus::tested,
                                     fmt::format("{} inspected, each against those of its kind.",
                                                 count_of(inspected_, "host"))});
    }
    if (unchecked_.empty()) return;
    diagnosis_.coverage.push_back({"parts of the hardware", CoverageStatus::absent,
                                   fmt::format("Not checked on {}: {}. inspect says why.",
                                               list_some(incomplete_, 4), list_some(unchecked_))});
  }

 private:
  void take(Inspection inspection) {
    const std::string& host = inspection.host;
    for (HardwareFault& fault : inspection.faults) {
      causes_.push_back(
          {.finding = std::move(fault.finding),
           .role = fault.is_outage || fault.loses_gpu ? Cause::Role::outright : Cause::Role::fault,
           .ports = std::move(fault.ports),
           .gpus = std::move(fault.gpus),
           .loses_gpu = fault.loses_gpu});
    }
    for (const Caution& caution : inspection.cautions) {
      auto& [text, hosts] = cautions_[caution.topic];
      if (hosts.empty()) text = caution.text;
      if (hosts.empty() || hosts.back() != host) hosts.push_back(host);
      if (!caution.ports.empty())
        causes_.push_back(
            {{.hosts = {host}, .summary = caution.text}, Cause::Role::hint, caution.ports});
    }
    // A plain host has too little to be worth a line.
    const std::vector<NicPort>& ports = inspection.map.ports();
    if (inspection.map.gpus().empty() && (ports.empty() || !ports.front().nic->is_rdma)) return;
    ++inspected_;
    for (const Coverage& entry : inspection.coverage) {
      if (entry.status == CoverageStatus::tested || entry.status == CoverageStatus::partial ||
          entry.subject == spare_ports)
        continue;
      add_once(unchecked_, entry.subject);
      if (incomplete_.empty() || incomplete_.back() != host) incomplete_.push_back(host);
    }
  }

  std::vector<Cause>& causes_;
  Diagnosis& diagnosis_;
  std::map<std::string, std::pair<std::string, std::vector<std::string>>> cautions_;
  std::map<std::string, std::vector<std::string>> unclear_;  // the hosts of each
  std::size_t inspected_ = 0;
  std::vector<std::string> unchecked_;
  std::vector<std::string> incomplete_;
};

}  // namespace

void examine_hardware(const Sites& sites, std::vector<Cause>& causes, Diagnosis& diagnosis) {
  std::map<std::string, std::vector<const Site*>> kinds;
  for (const auto& [host, site] : sites.all()) {
    if (site.map) kinds[kind_of(*site.map)].push_back(&site);
  }
  HardwareExamination examination(causes, diagnosis);
  for (const auto& [kind, alike] : kinds) examination.examine_kind(alike);
  examination.conclude();
}

}  // namespace commgauge

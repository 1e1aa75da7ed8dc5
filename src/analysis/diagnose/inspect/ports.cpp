// Ports that are down, slow or missing. A spare port looks just like a broken one, so a port is
// blamed only if it fails in a way that a spare cannot, or if a rail is lacking.
#include <algorithm>
#include <set>

#include "analysis/diagnose/inspect/inspection.hpp"
#include "results/text.hpp"

namespace commgauge {
namespace {

// The GPUs behind one PCIe switch, or all of them if they have none.
struct Neighbourhood {
  std::vector<const Device*> gpus;
  int rails = 0;
  int lacking = 0;
};

bool was_up(const NicPort& port) {
  return port.port->errors && port.port->errors->contains("link_downed");
}

std::string describe_state(const Port& port) {
  return "its state is " + port.state +
         (port.physical_state.empty() ? "" : " (" + port.physical_state + ")");
}

// When most rails are out, the ports that carry most are those for storage.
const Device* model_of_rails(const HostMap& map, std::optional<int> wanted) {
  const NicPort* const typical = map.typical_rail();
  if (typical == nullptr) return nullptr;
  if (std::cmp_greater_equal(2 * map.rails().size(), wanted.value_or(0))) return typical->nic;
  std::map<std::pair<std::string, std::string>, int> counts;
  for (const NicPort& port : map.ports()) ++counts[{port.nic->model, port.nic->board}];
  return std::ranges::max(map.ports(), {},
                          [&](const NicPort& port) {
                            return counts[{port.nic->model, port.nic->board}];
                          })
      .nic;
}

class PortInspection {
 public:
  explicit PortInspection(Inspection& inspection)
      : inspection_(inspection),
        map_(inspection.map),
        options_(inspection.options),
        typical_(map_.typical_rail()),
        model_(model_of_rails(map_, options_.nics)) {}

  void run() {
    find_neighbourhoods();
    for (const Device& nic : map_.hardware().nics) {
      if (nic.name.empty()) examine_nameless(nic);
    }
    for (const NicPort& port : map_.ports()) examine_alone(port);
    const int lacking = infer_lacking_rails();
    const auto rails = static_cast<int>(map_.rails().size()) + lacking;
    // The user may know that fewer are cabled.
    if (options_.nics.value_or(rails) >= std::min(rails, gpu_rails_)) {
      for (auto& [key, neighbourhood] : neighbourhoods_) explain_lack(key, neighbourhood);
    }
    if (options_.nics || options_.expected_GBps)
      meet_options(options_.nics.value_or(std::max(rails, 1)));
    cover();
  }

 private:
  [[nodiscard]] std::optional<std::string> neighbourhood_of(const Device& device) const {
    if (depth_ == 0) return "";
    const auto& bridges = map_.bridges_above(device.address);
    return bridges.size() < depth_ ? std::nullopt : std::optional(bridges[depth_ - 1]->address);
  }

  void find_neighbourhoods() {
    std::vector<std::size_t> depths;
    const std::vector<NicPort> rails = map_.rails();
    for (const Device* gpu : map_.gpus()) {
      std::size_t& depth = depths.emplace_back();
      for (const NicPort& rail : rails)
        depth = std::max(depth, map_.count_shared_bridges(*gpu, *rail.nic));
    }
    std::ranges::sort(depths);
    depth_ = depths.empty() ? 0 : depths[depths.size() / 2];
    for (const Device* gpu : map_.gpus()) {
      if (const auto key = neighbourhood_of(*gpu)) neighbourhoods_[*key].gpus.push_back(gpu);
    }
    for (const NicPort& port : map_.ports()) {
      if (Neighbourhood* const own = find_neighbourhood(*port.nic))
        own->rails += map_.is_rail(port) || port.is_unread() ? 1 : 0;
    }
  }

  Neighbourhood* find_neighbourhood(const Device& device) {
    const auto key = neighbourhood_of(device);
    const auto found = key ? neighbourhoods_.find(*key) : neighbourhoods_.end();
    return found == neighbourhoods_.end() ? nullptr : &found->second;
  }

  // Hosts are built evenly. If half of the rails seem to lack, that is how it was built; with no
  // switches to go by, if over a quarter do.
  int infer_lacking_rails() {
    std::vector<int> counts;
    for (const auto& entry : neighbourhoods_) counts.push_back(entry.second.rails);
    std::ranges::sort(counts);
    int lacking = 0;
    for (auto& [key, one] : neighbourhoods_) {
      const auto gpus = static_cast<int>(one.gpus.size());
      const int usual = counts.size() == 1 ? gpus
                                           : std::max(std::min(gpus, counts[counts.size() / 2]),
                                                      counts[(counts.size() - 1) / 2]);
      one.lacking = std::max(usual - one.rails, 0);
      // A further port beside the other GPUs, which does not give each one more, is for storage.
      if (usual > gpus && usual % gpus != 0) one.lacking = std::max(gpus - one.rails, 0);
      lacking += one.lacking;
      gpu_rails_ += one.lacking + std::min(one.rails, usual);
    }
    if (depth_ == 0 ? 4 * lacking <= gpu_rails_ : 2 * lacking < gpu_rails_) return lacking;
    for (auto& entry : neighbourhoods_) entry.second.lacking = 0;
    return 0;
  }

  [[nodiscard]] bool is_like_a_rail(const Device& nic) const {
    if (model_ == nullptr) return true;
    if (!nic.is_rdma && model_->is_rdma) {
      const PciFunction* const own = map_.function(nic.address);
      const PciFunction* const theirs = map_.function(model_->address);
      return own != nullptr && theirs != nullptr && own->id == theirs->id;
    }
    return nic.model == model_->model && nic.board == model_->board;
  }

  HardwareFault& blame(const Device& nic, const std::string& name, const std::string& predicate,
                       std::string evidence, std::string next_step) {
    blamed_.insert(name);
    HardwareFault& fault = inspection_.blame(id_of(nic), name + ' ' + predicate,
                                             std::move(evidence), std::move(next_step));
    fault.ports = {name};
    return fault;
  }

  void mark_outage(HardwareFault& fault, const Device& nic) {
    fault.is_outage = true;
    if (const Neighbourhood* const own = find_neighbourhood(nic)) {
      for (const Device* gpu : own->gpus) fault.gpus.push_back(gpu->address);
    }
  }

  // A fault that needs no inference may still be the rail that is lacking.
  void count_as_lost_rail(const Device& nic) {
    if (is_like_a_rail(nic)) lost_rails_.push_back(&nic);
  }

  void examine_nameless(const Device& nic) {
    const PciFunction* const function = map_.function(nic.address);
    if (function != nullptr && !function->driver.empty() && !nic.is_lost) {
      // A container is shown only the devices that it was given.
      hidden_.push_back(&nic);
      return;
    }
    blame_nameless(nic);
  }

  void blame_nameless(const Device& nic) {
    mark_outage(blame(nic, describe_device(map_, nic),
                      nic.is_lost ? "has fallen off the bus" : "has no RDMA device",
                      "it is on the PCI bus, and should be in class/infiniband too",
                      "Look for its address in the kernel's log, and load its driver or reset it."),
                nic);
    count_as_lost_rail(nic);
  }

  void examine_alone(const NicPort& port) {
    const Port& facts = *port.port;
    const std::string& physical = facts.physical_state;
    const bool has_cable = physical == "LinkUp" || physical == "LinkErrorRecovery" ||
                           physical == "PortConfigurationTraining";
    if (port.nic->is_lost) {
      mark_outage(
          blame(*port.nic, port.name, "has fallen off the bus", "it is listed, but does not answer",
                "Power the host off and on; then reseat the card."),
          *port.nic);
    } else if (port.is_active() && port.nic->has_verbs == false) {
      mark_outage(blame(*port.nic, port.name, "cannot be opened by programs",
                        "it has no uverbs device, as the others have",
                        "Look for it in the kernel's log, and load its driver again."),
                  *port.nic);
    } else if (facts.state == "INIT" || facts.state == "ARMED") {
      mark_outage(blame(*port.nic, port.name, "is not active",
                        describe_state(facts) + ", and should be ACTIVE",
                        "The link is up, but no subnet manager has set it up; check sminfo."),
                  *port.nic);
    } else if (port.is_active()
                   ? physical == "LinkErrorRecovery" || lost_lanes(port)
                   : !facts.state.empty() && (has_cable || (was_up(port) && typical_ == nullptr))) {
      blame_port(port, "");
    } else {
      return;
    }
    if (!map_.is_rail(port)) count_as_lost_rail(*port.nic);
  }

  // InfiniBand falls back to one lane when any other fails.
  [[nodiscard]] bool lost_lanes(const NicPort& port) const {
    return port.port->link_layer == "InfiniBand" && !map_.is_rail(port) &&
           port.port->rate.find("(1X") != std::string::npos && is_like_a_rail(*port.nic);
  }

  [[nodiscard]] double wanted_GBps() const {
    return std::max(options_.expected_GBps.value_or(0),
                    typical_ == nullptr ? 0 : typical_->GBps.value_or(0));
  }

  void blame_port(const NicPort& port, const std::string& because) {
    const Port& facts = *port.port;
    const std::string cable =
        fmt::format("Drain {}; reseat or replace the cable of {}, and check its switch port.",
                    inspection_.host, port.name);
    if (!port.is_active() || facts.physical_state == "LinkErrorRecovery") {
      mark_outage(blame(*port.nic, port.name, port.is_active() ? "is losing its link" : "is down",
                        describe_state(facts) + ", and should be ACTIVE (LinkUp)" + because, cable),
                  *port.nic);
    } else if (port.GBps.value_or(0) < 0.99 * wanted_GBps()) {
      Finding& finding =
          blame(*port.nic, port.name,
                fmt::format("runs at {} of {}", describe_line_rate(port.GBps.value_or(0)),
                            describe_line_rate(wanted_GBps())),
                "its port reports " + facts.rate + because, cable)
              .finding;
      finding.measured = port.GBps;
      finding.expected = wanted_GBps();
    } else if (!map_.is_rail(port)) {
      mark_outage(blame(*port.nic, port.name, "is set to " + facts.link_layer,
                        "the other rails are " + typical_->port->link_layer,
                        "Set the port's link type in its firmware, and restart the host."),
                  *port.nic);
    } else {
      const PcieLink link = map_.narrowest_link(*port.nic).value();
      blame(*port.nic, port.name, "is behind a PCIe link that cannot carry its rate",
            fmt::format("{} carries {}, and it needs {}", link.describe(),
                        describe_line_rate(link.GBps().value_or(0)),
                        describe_line_rate(options_.expected_GBps.value_or(wanted_GBps()))),
            "Move the card to a wider or faster slot.");
    }
  }

  // Blames the `count` of them that are most like the rails, and returns how many that was.
  int blame_likeliest(std::vector<NicPort> ports, int count, const std::string& because) {
    std::erase_if(ports, [&](const NicPort& port) {
      return blamed_.contains(port.name) || port.is_unread() ||
             !(is_like_a_rail(*port.nic) || map_.is_rail(port));
    });
    const std::vector<NicPort> rails = map_.rails();
    const auto likeness = [&](const NicPort& port) {
      const auto card_of = [](const NicPort& one) {
        return one.nic->address.substr(0, one.nic->address.rfind('.'));
      };
      const bool is_second_port =
          !port.nic->address.empty() && std::ranges::count(rails, card_of(port), card_of) > 0;
      return std::tuple{is_like_a_rail(*port.nic),
                        map_.is_rail(port),

                        typical_ != nullptr && port.port->link_layer == typical_->port->link_layer,
                        !is_second_port,
                        !map_.gpus_beside(*port.nic).empty(),
                        !port.is_active() && was_up(port)};
    };
    std::ranges::stable_sort(ports, std::greater(), likeness);
    const auto taken = std::min(ports.size(), static_cast<std::size_t>(std::max(count, 0)));
    for (std::size_t i = 0; i < taken; ++i) {
      blame_port(ports[i], because);
      std::vector<std::string> others;
      for (std::size_t j = taken; j < ports.size(); ++j) {
        if (depth_ == 0 || likeness(ports[j]) == likeness(ports[i]))
          others.push_back(ports[j].name);
      }
      if (!others.empty()) {
        inspection_.faults.back().finding.doubt =
            fmt::format("The rail may instead be {}.", list_some(others));
      }
    }
    return static_cast<int>(taken);
  }

  void explain_lack(const std::string& key, const Neighbourhood& neighbourhood) {
    const auto is_here = [&](const Device* nic) { return neighbourhood_of(*nic) == key; };
    int lacking =
        neighbourhood.lacking - static_cast<int>(std::ranges::count_if(lost_rails_, is_here));
    for (const Device* nic : hidden_) {
      if (lacking <= 0 || !is_here(nic) || !is_like_a_rail(*nic)) continue;
      blame_nameless(*nic);
      --lacking;
    }
    std::vector<NicPort> ports = map_.ports();
    std::erase_if(ports,
                  [&](const NicPort& port) { return map_.is_rail(port) || !is_here(port.nic); });
    const int blamed = blame_likeliest(ports, lacking, "; every other GPU has a full rail");
    accounted_ += blamed;
    // With few switches, the odd one out may be the one that has a port more.
    if (blamed >= lacking || (neighbourhoods_.size() < 4 && !options_.nics) || depth_ == 0) return;
    accounted_ += lacking - blamed;
    std::vector<std::string> gpus;
    for (const Device* gpu : neighbourhood.gpus) gpus.push_back(gpu->address);
    HardwareFault& fault = inspection_.blame(
        key, "A NIC is missing beside GPU " + list_some(gpus),
        fmt::format("PCIe switch {} has {}, where the others have {}", key,
                    count_of(static_cast<std::size_t>(neighbourhood.rails), "rail"),
                    neighbourhood.rails + neighbourhood.lacking),
        "Look in lspci and the kernel's log, and power the host off and on; then reseat the card.");
    fault.gpus = gpus;
    fault.is_outage = true;
  }

  void meet_options(int wanted) {
    const auto rate = options_.expected_GBps;
    const auto is_held_back = [&](const NicPort& port) {
      return std::ranges::any_of(inspection_.faults, [&](const HardwareFault& fault) {
        return std::ranges::count(fault.ports, port.name) > 0;
      });
    };
    // A port counts if it is good, or has a finding already.
    int lacking = wanted - accounted_ - static_cast<int>(lost_rails_.size());
    int unread = 0;
    std::vector<NicPort> others;
    for (const NicPort& port : map_.ports()) {
      if (blamed_.contains(port.name) && !map_.is_rail(port)) continue;
      if (rate ? port.is_unread() : port.port->state.empty()) {
        ++unread;
      } else if (port.is_active() &&
                 (!rate || (port.GBps >= 0.99 * *rate &&
                            (map_.can_carry(port, *rate) || is_held_back(port))))) {
        --lacking;
      } else {
        others.push_back(port);
      }
    }
    const std::string ports =
        fmt::format("{}{}", count_of(static_cast<std::size_t>(wanted), "active port"),
                    rate ? " of " + describe_line_rate(*rate) : "");
    if (lacking > 0 && unread > 0) {
      inspection_.coverage.push_back(
          {ports, CoverageStatus::untested,
           "Too few ports could be read to tell whether there are " + ports + '.'});
    } else {
      inspection_.coverage.push_back({ports, CoverageStatus::tested, "The ports were counted."});
    }
    lacking -= unread;
    for (const Device* nic : hidden_) {
      if (lacking <= 0 || blamed_.contains(describe_device(map_, *nic))) continue;
      blame_nameless(*nic);
      --lacking;
    }
    lacking -= blame_likeliest(others, lacking, "; the host should have " + ports);
    if (lacking <= 0) return;
    std::vector<std::string> present;
    for (const NicPort& port : map_.ports())
      present.push_back(
          fmt::format("{} ({})", port.name, port.is_active() ? port.port->rate : port.port->state));
    inspection_
        .blame("", fmt::format("{} of {} {} missing", lacking, ports, lacking == 1 ? "is" : "are"),
               present.empty() ? "there is no port" : "these are there: " + list_some(present, 12),
               "Compare lspci with a healthy host's, and look in the kernel's log.")
        .is_outage = true;
  }

  void cover() {
    std::vector<std::string> stateless;
    std::vector<std::string> unrated;
    std::size_t rated = 0;
    std::vector<std::string> spare;
    for (const NicPort& port : map_.ports()) {
      if (port.is_unread()) (port.port->state.empty() ? stateless : unrated).push_back(port.name);
      if (port.is_active() && port.GBps) ++rated;
      if (port.is_unread() || port.is_active() || blamed_.contains(port.name)) continue;
      spare.push_back(port.name);
      if (was_up(port)) {
        inspection_.cautions.push_back(
            {"a port that went down",
             fmt::format(
                 "{} is down, but has been up since the host started. If it is a rail, give "
                 "--nics.",
                 port.name)});
      }
    }
    inspection_.cover("the state of ports", map_.ports().size() - stateless.size(), stateless,
                      "A file is missing or unreadable");
    inspection_.cover("the rate of ports", rated, unrated,
                      "A file is missing or unreadable, or the port is virtual and has no rate");
    if (!spare.empty()) {
      inspection_.coverage.push_back(
          {spare_ports, CoverageStatus::absent,
           fmt::format("Taken to have no cable: {}.{}", list_some(spare),
                       options_.nics ? "" : " --nics says how many should be up.")});
    }
    for (const Device* nic : hidden_) {
      if (blamed_.contains(describe_device(map_, *nic))) continue;
      inspection_.cautions.push_back(
          {"a NIC without RDMA",
           fmt::format("NIC {} has a driver, but no RDMA device. Load its RDMA module, or give the "
                       "container the device.",
                       nic->address)});
    }
  }

  Inspection& inspection_;
  const HostMap& map_;
  const InspectOptions& options_;
  const NicPort* typical_;
  const Device* model_;
  std::size_t depth_ = 0;  // the bridges that a GPU usually shares with a rail
  std::map<std::string, Neighbourhood> neighbourhoods_;
  int gpu_rails_ = 0;  // that the layout calls for
  std::set<std::string> blamed_;
  std::vector<const Device*> hidden_;
  std::vector<const Device*> lost_rails_;
  int accounted_ = 0;  // further rails that have a finding
};

}  // namespace

void inspect_ports(Inspection& inspection) { PortInspection(inspection).run(); }

}  // namespace commgauge

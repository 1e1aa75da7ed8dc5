// Faults of ports: those that fail in a way that a spare port cannot, and the rails that the
// layout or the user's flags call for.
#include <algorithm>
#include <set>
#include <utility>

#include "analysis/diagnose/inspect/inspection.hpp"
#include "analysis/diagnose/inspect/rail_cards.hpp"

namespace commgauge {
namespace {

PortState state_of(const NicPort& port) { return {port.port->state, port.port->physical_state}; }

RailProof why_it_is_a_rail(LackingRails::Reason reason) {
  switch (reason) {
    case LackingRails::Reason::named:
      return {RailProof::Kind::named};
    case LackingRails::Reason::others_up:
      return {RailProof::Kind::others_up};
    case LackingRails::Reason::uneven:
      return {RailProof::Kind::uneven};
    case LackingRails::Reason::were_up:
      return {RailProof::Kind::were_up};
    case LackingRails::Reason::storage_up:
      break;
  }
  return {};
}

std::vector<PresentPort> present_ports(const HostMap& map) {
  std::vector<PresentPort> present;
  for (const NicPort& port : map.ports())
    present.push_back({port.name, port.port->state,
                       port.is_active() ? std::optional(port.port->rate) : std::nullopt});
  return present;
}

class PortInspection {
 public:
  explicit PortInspection(Inspection& inspection)
      : inspection_(inspection),
        map_(inspection.map),
        layout_(map_.layout()),
        options_(inspection.options),
        up_(static_cast<int>(layout_.up.size())) {}

  void run() {
    for (const NicPort& port : map_.nameless()) {
      if (!map_.is_hidden(port)) blame_port(port, {});
    }
    for (const NicPort& port : map_.ports()) examine_alone(port);
    for (const std::string& name : layout_.unknown_names) blame_unknown_name(name);
    for (const LackingRails& lacking : layout_.lacking) {
      if (lacking.reason == LackingRails::Reason::storage_up) {
        if (!options_.nics) blame_all_rails(lacking.suspects);
      } else if (lacking.reason == LackingRails::Reason::named || !is_disputed(lacking)) {
        explain(lacking);
      }
    }
    if (options_.nics) {
      count_rails(*options_.nics);
    } else if (options_.expected_GBps && !question_slow_ports()) {
      count_rails(std::max(up_ + count_lost_rails(), 1));
    }
    keep_what_is_unclear();
    cover_ports(inspection_, blamed_);
  }

 private:
  [[nodiscard]] bool is_even(int rails) const {
    return is_even_count(rails, static_cast<int>(map_.gpus().size()));
  }

  // Whoever gives an uneven number has counted the cables, those for storage too.
  [[nodiscard]] bool is_settled(std::optional<int> settling_nics) const {
    const auto nics = options_.nics;
    return nics && (nics == 0 || nics == settling_nics || (nics == up_ && !is_even(up_)));
  }

  // If the user knows of fewer rails than the layout suggests, its idle ports are merely unclear.
  [[nodiscard]] bool is_disputed(const LackingRails& lacking) const {
    return is_settled(lacking.settling_nics) ||
           (options_.nics && options_.nics < lacking.due && !lacking.suspects.empty());
  }

  [[nodiscard]] bool is_blamed(const NicPort& port) const { return blamed_.contains(port.name); }
  [[nodiscard]] int count_blamed(const NicPorts& ports) const {
    return static_cast<int>(
        std::ranges::count_if(ports, [&](const NicPort& port) { return is_blamed(port); }));
  }
  [[nodiscard]] NicPorts not_blamed(const NicPorts& ports) const {
    return ports_that(ports, [&](const NicPort& port) { return !is_blamed(port); });
  }
  [[nodiscard]] int count_lost_rails() const {
    return count_blamed(layout_.idle) + count_blamed(layout_.second_ports) + gone_;
  }

  HardwareFault& blame(const NicPort& port, const KnownCause& cause) {
    blamed_.insert(port.name);
    HardwareFault& fault = inspection_.blame(id_of(*port.nic), cause);
    fault.ports = {port.name};
    return fault;
  }

  void blame_outage(const NicPort& port, const KnownCause& cause) {
    HardwareFault& fault = blame(port, cause);
    fault.is_outage = true;
    // Where no switch ties a rail to its GPUs, any of them may have used it.
    const bool is_flat = std::ranges::all_of(
        layout_.up, [&](const NicPort& rail) { return map_.gpus_beside(*rail.nic).empty(); });
    const std::vector<const Device*> beside = map_.gpus_beside(*port.nic);
    for (const Device* gpu : beside.empty() && is_flat ? map_.gpus() : beside)
      fault.gpus.push_back(gpu->address);
  }

  void examine_alone(const NicPort& port) {
    const Port& facts = *port.port;
    const std::string& physical = facts.physical_state;
    const bool has_cable = physical == "LinkUp" || physical == "LinkErrorRecovery" ||
                           physical == "PortConfigurationTraining";
    const bool was_the_last = port.has_lost_a_link() && map_.typical_rail() == nullptr;
    if (port.nic->is_lost) {
      blame_outage(port, cause::NicLost{port.name});
    } else if (port.is_active() && port.nic->has_verbs == false) {
      blame_outage(port, cause::NoUverbsDevice{port.name});
    } else if (facts.state == "INIT" || facts.state == "ARMED") {
      blame_outage(port, cause::NoSubnetManager{port.name, state_of(port)});
    } else if (port.is_active() ? physical == "LinkErrorRecovery" || lost_lanes(port)
                                : !facts.state.empty() && (has_cable || was_the_last)) {
      blame_port(port, {});
    }
  }

  // InfiniBand falls back to one lane when any other fails.
  [[nodiscard]] bool lost_lanes(const NicPort& port) const {
    const NicPort* const typical = map_.typical_rail();
    return port.port->link_layer == "InfiniBand" && port.GBps && port.GBps < typical->GBps &&
           port.port->rate.find("(1X") != std::string::npos &&
           port.nic->model == typical->nic->model && port.nic->board == typical->nic->board;
  }

  [[nodiscard]] double wanted_GBps() const {
    return std::max(options_.expected_GBps.value_or(0),
                    layout_.typical ? layout_.typical->GBps.value_or(0) : 0);
  }

  void blame_port(const NicPort& port, const RailProof& proof) {
    const Port& facts = *port.port;
    const double GBps = port.GBps.value_or(0);
    if (port.is_nameless()) {
      blame_outage(port, cause::NoRdmaDevice{port.name, port.nic->is_lost});
    } else if (!port.is_active() || facts.physical_state == "LinkErrorRecovery") {
      blame_outage(port, cause::PortDown{port.name, state_of(port), proof, port.is_active()});
    } else if (GBps < 0.99 * wanted_GBps()) {
      Fault& fault =
          blame(port, cause::SlowPort{port.name, GBps, wanted_GBps(), facts.rate, proof}).fault;
      fault.measured = port.GBps;
      fault.expected = wanted_GBps();
    } else if (const auto link = map_.narrowest_link(*port.nic);
               link && is_among(port, layout_.up)) {
      blame(port, cause::NarrowSlot{port.name, link->mode(), link->GBps().value_or(0),
                                    options_.expected_GBps.value_or(wanted_GBps())});
    } else {
      blame_outage(port, cause::OtherLinkLayer{port.name, facts.link_layer});
    }
  }

  // Blames `count` of them, and returns how many more would have been needed.
  int blame_likeliest(NicPorts suspects, int count, const RailProof& proof) {
    suspects = not_blamed(suspects);
    // Active ports that are too slow are the rails only if there are enough of them.
    const auto is_up = [&](const NicPort& port) { return is_among(port, layout_.up); };
    const bool are_rails_slow = std::ranges::count_if(suspects, is_up) >= count;
    std::ranges::stable_sort(suspects, std::greater(), [&](const NicPort& port) {
      return std::tuple{port.has_lost_a_link(), are_rails_slow && is_up(port),
                        is_among(port, layout_.idle), !port.is_active(),
                        port.port->physical_state == "Polling"};
    });
    const int taken = std::clamp(count, 0, static_cast<int>(suspects.size()));
    const NicPorts rest(suspects.begin() + taken, suspects.end());
    suspects.resize(static_cast<std::size_t>(taken));
    for (const NicPort& port : suspects) {
      blame_port(port, proof);
      if (rest.empty() || (is_up(port) && port.GBps >= 0.99 * wanted_GBps())) continue;
      inspection_.faults.back().fault.alternative = alternative::AnotherPort{names_of_ports(rest)};
    }
    return count - taken;
  }

  // No port is named as the device, since only some of them may have had a cable.
  void blame_all_rails(const NicPorts& ports) {
    const Names names = names_of_ports(not_blamed(ports));
    if (names.empty()) return;
    HardwareFault& fault = inspection_.blame("", cause::NoRailUp{names});
    fault.ports = names;
    fault.is_outage = true;
    for (const Device* gpu : map_.gpus()) fault.gpus.push_back(gpu->address);
    blamed_.insert(names.begin(), names.end());
  }

  void blame_unknown_name(const std::string& name) {
    ++gone_;
    inspection_.blame(name, cause::NamedRailMissing{name, present_ports(map_)}).is_outage = true;
  }

  void explain(const LackingRails& lacking) {
    const int lost = count_lost_rails();
    const int count = lacking.count - count_blamed(lacking.suspects);
    const int gone = blame_likeliest(lacking.suspects, count, why_it_is_a_rail(lacking.reason));
    // A card of another make may have been blamed, which is not among the idle ones.
    if (count > 0) gone_ += count - (count_lost_rails() - lost);
    if (gone <= 0) return;
    Names gpus;
    for (const Device* gpu : lacking.gpus) gpus.push_back(gpu->address);
    HardwareFault& fault =
        inspection_.blame(lacking.pcie_switch, cause::NicMissing{lacking.pcie_switch, gpus, gone});
    fault.gpus = gpus;
    fault.is_outage = true;
  }

  // A port that has a fault already needs no second one.
  [[nodiscard]] bool is_good(const NicPort& port) const {
    const auto rate = options_.expected_GBps;
    return port.is_active() && (!rate || is_blamed(port) ||
                                (port.GBps >= 0.99 * *rate &&
                                 (map_.can_carry(port, *rate) || inspection_.has_fault_on(port))));
  }

  // Among few cards, slow storage ports can outweigh the rails, and be taken for them.
  bool question_slow_ports() {
    const double least = 0.99 * options_.expected_GBps.value();
    const auto is_fast = [&](const NicPort& port) {
      return port.is_active() && port.GBps >= least;
    };
    const NicPorts slow = ports_that(not_blamed(layout_.up), [&](const NicPort& port) {
      return !port.is_unread() && !is_fast(port);
    });
    if (slow.empty() || !options_.rails.empty() || (layout_.cards >= 8 && !layout_.has_rivals) ||
        (count_lost_rails() == 0 && std::ranges::none_of(map_.ports(), is_fast)))
      return false;
    inspection_.unclear.push_back({UnclearRails::Reason::slow, slow});
    return true;
  }

  void count_rails(int wanted) {
    const RailCount rails{wanted, options_.expected_GBps};
    int lacking = wanted - count_lost_rails();
    int unread = 0;
    NicPorts suspects = layout_.idle;
    for (const NicPort& port : layout_.up) {
      if (is_good(port)) {
        --lacking;
      } else if (port.is_unread()) {
        ++unread;
      } else {
        suspects.push_back(port);
      }
    }
    if (lacking > 0 && unread > 0) {
      inspection_.coverage.push_back(
          {rails, CoverageStatus::untested, reason::RailsUncounted{rails}});
    } else {
      inspection_.coverage.push_back({rails, CoverageStatus::tested, reason::RailsCounted{}});
    }
    lacking -= unread;
    if (wanted > layout_.cards || !layout_.idle.empty())
      suspects.insert(suspects.end(), layout_.second_ports.begin(), layout_.second_ports.end());
    if (lacking <= 0 || may_others_count(wanted, lacking, suspects)) return;
    lacking = blame_likeliest(suspects, lacking, {RailProof::Kind::counted, rails});
    if (lacking <= 0) return;
    inspection_.blame("", cause::TooFewRails{lacking, rails, present_ports(map_)}).is_outage = true;
  }

  // Whether the active ports that are no rails keep the host from failing. Where the user seems to
  // have counted them, they lessen `lacking`, and one of them that is down may be what lacks.
  bool may_others_count(int wanted, int& lacking, NicPorts& suspects) {
    const NicPorts others = not_blamed(
        ports_that(map_.ports(), [&](const NicPort& port) { return !is_among(port, layout_.up); }));
    const NicPorts good = ports_that(others, [&](const NicPort& port) { return is_good(port); });
    const bool has_rdma = !map_.ports().empty() && map_.ports().front().nic->is_rdma;
    if (options_.nics && (!has_rdma || (!is_even(wanted) && up_ > 0))) {
      lacking -= static_cast<int>(good.size());
      std::erase_if(suspects, [&](const NicPort& port) { return is_among(port, good); });
      for (const NicPort& port : others) {
        if (!port.is_active() && !is_among(port, suspects)) suspects.push_back(port);
      }
      return lacking <= 0;
    }
    const auto plainly_out = std::ranges::count_if(not_blamed(suspects), [&](const NicPort& port) {
      return !is_among(port, good) && !is_among(port, layout_.second_ports);
    });
    if (std::cmp_less(good.size(), lacking) || count_lost_rails() > 0 ||
        (plainly_out >= lacking && up_ > 0 && !layout_.has_rivals))
      return false;
    inspection_.unclear.push_back({UnclearRails::Reason::stand_ins, good});
    return true;
  }

  void keep_what_is_unclear() {
    for (UnclearRails unclear : layout_.unclear) {
      // An uneven count has its explanation once a rail has a fault.
      const bool is_explained = unclear.reason == UnclearRails::Reason::uneven &&
                                (!inspection_.faults.empty() || count_lost_rails() > 0);
      unclear.ports = not_blamed(unclear.ports);
      if (!unclear.ports.empty() && !is_explained && !is_settled(unclear.settling_nics))
        inspection_.unclear.push_back(std::move(unclear));
    }
  }

  Inspection& inspection_;
  const HostMap& map_;
  const RailLayout& layout_;
  const InspectOptions& options_;
  int up_;
  std::set<std::string> blamed_;
  int gone_ = 0;  // rails that have a fault, and no port among the layout's idle ones
};

}  // namespace

void inspect_ports(Inspection& inspection) { PortInspection(inspection).run(); }

}  // namespace commgauge

// A dead port looks just like one that has no cable, so only the other ports can tell them apart:
// hosts are cabled evenly, and either all of a set of cards have a cable, or at most half of them.
#include "analysis/diagnose/inspect/rail_layout.hpp"

#include <map>
#include <utility>

#include "analysis/diagnose/inspect/rail_cards.hpp"

namespace commgauge {
namespace {

// With fewer, the odd one out may as well be the switch that has a card more.
constexpr std::size_t switches_for_a_pattern = 4;

int count_ports(const NicPorts& ports) { return static_cast<int>(ports.size()); }

void add_ports(NicPorts& all, const NicPorts& more) {
  all.insert(all.end(), more.begin(), more.end());
}

// The cards behind one PCIe switch, or all of them where no switches divide them.
struct RailPlace {
  std::string pcie_switch;
  std::vector<const Device*> gpus;
  std::vector<const NicPorts*> cards;
  int due = 0;  // rails, if every GPU has its share. Further cards are for storage
};

std::string switch_above(const HostMap& map, const Device& device, std::size_t depth) {
  const auto& bridges = map.bridges_above(device.address);
  return bridges.size() < depth ? "" : bridges[depth - 1]->address;
}

// None unless most of the switches have such cards.
std::vector<RailPlace> places_by_switch(const HostMap& map, const CardSet& set) {
  if (!set.is_beside_gpus) return {};
  std::size_t depth = SIZE_MAX;
  for (const NicPorts& card : set.cards) {
    const Device& nic = *card.front().nic;
    depth = std::min(depth, map.count_shared_bridges(nic, *map.gpus_beside(nic).front()));
  }
  std::map<std::string, RailPlace> by_switch;
  for (const Device* gpu : map.gpus())
    by_switch[switch_above(map, *gpu, depth)].gpus.push_back(gpu);
  for (const NicPorts& card : set.cards)
    by_switch[switch_above(map, *card.front().nic, depth)].cards.push_back(&card);
  std::vector<int> counts;
  for (const auto& entry : by_switch) counts.push_back(static_cast<int>(entry.second.cards.size()));
  std::ranges::sort(counts);
  const int usual = counts[(counts.size() - 1) / 2];
  if (usual == 0 || counts.size() < 2) return {};
  std::vector<RailPlace> places;
  for (auto& [address, place] : by_switch) {
    if (address.empty()) continue;
    const auto gpus = static_cast<int>(place.gpus.size());
    const bool gives_each_gpu_more =
        counts.size() >= switches_for_a_pattern && set.size() >= 8 && usual % gpus == 0;
    place.pcie_switch = address;
    place.due = gives_each_gpu_more ? usual : std::min(usual, gpus);
    places.push_back(std::move(place));
  }
  return places;
}

std::vector<RailPlace> places_of(const HostMap& map, const CardSet& set) {
  if (auto places = places_by_switch(map, set); !places.empty()) return places;
  const auto gpus = static_cast<int>(map.gpus().size());
  RailPlace all{.due = gpus > 0 && set.size() > 2 ? std::min(set.size(), gpus) : set.size()};
  for (const NicPorts& card : set.cards) all.cards.push_back(&card);
  return {all};
}

// Judges one set of cards. A column is the first port of each card, or the second of each.
class CardSetJudge {
 public:
  CardSetJudge(const HostMap& map, const CardSet& set, RailLayout& layout)
      : map_(map),
        set_(set),
        layout_(layout),
        gpus_(static_cast<int>(map.gpus().size())),
        places_(places_of(map, set)),
        typical_(typical_of(set)) {
    for (const RailPlace& place : places_) due_ += place.due;
    up_ = ports_that(set.ports(), [&](const NicPort& port) { return is_up(port); });
    const auto standing = [&](std::size_t i) {
      return std::pair{count_up(i), set.cards[0][i].port->link_layer == set.link_layer};
    };
    for (std::size_t i = 1; i < set.cards[0].size(); ++i) {
      if (standing(i) > standing(first_)) first_ = i;
    }
  }

  static std::optional<NicPort> typical_of(const CardSet& set) {
    return typical_port(ports_that(
        set.ports(), [&](const NicPort& port) { return port.port->link_layer == set.link_layer; }));
  }

  void run(bool is_leading) {
    std::vector<std::size_t> columns;
    for (std::size_t i = 0; i < set_.cards[0].size(); ++i) {
      if (i == first_ || is_cabled_too(i)) columns.push_back(i);
    }
    columns_ = static_cast<int>(columns.size());
    int in_columns = 0;
    for (const std::size_t i : columns) in_columns += count_up(i);
    are_all_up_rails_ = in_columns == count_ports(up_) && has_no_storage();
    for (std::size_t i = 0; i < set_.cards[0].size(); ++i) {
      if (std::ranges::count(columns, i) > 0) {
        judge_column(i, is_leading);
      } else if (set_.is_rdma) {
        judge_second_ports(i);
      }
    }
    for (const NicPort& port : up_) {
      if (is_leading || port.is_unread() || (layout_.typical && port.matches(*layout_.typical)))
        layout_.up.push_back(port);
    }
    layout_.cards += set_.size();
  }

 private:
  [[nodiscard]] bool is_up(const NicPort& port) const {
    return port.is_unread() || (typical_ && port.matches(*typical_));
  }
  [[nodiscard]] int count_up(std::size_t column) const {
    return static_cast<int>(std::ranges::count_if(
        set_.cards, [&](const NicPorts& card) { return is_up(card[column]); }));
  }
  [[nodiscard]] bool has_a_port_up(const NicPorts& card) const {
    return std::ranges::any_of(card, [&](const NicPort& port) { return is_up(port); });
  }

  [[nodiscard]] bool is_cabled_too(std::size_t column) const {
    const auto both = std::ranges::count_if(set_.cards, [&](const NicPorts& card) {
      return is_up(card[first_]) && is_up(card[column]);
    });
    return 2 * both > set_.size();
  }

  // Then some of the cards are for storage, and nothing shows which.
  [[nodiscard]] bool has_surplus() const {
    return (gpus_ > 0 && set_.size() < gpus_ && set_.size() == due_ &&
            !is_even_count(due_, gpus_)) ||
           std::ranges::any_of(places_, [](const RailPlace& place) {
             return std::cmp_greater(place.cards.size(), place.due);
           });
  }

  [[nodiscard]] bool is_plainly_rails() const {
    return set_.is_many() && set_.is_beside_gpus && !has_surplus();
  }

  // Rails fill much of their PCIe link. 100 Gb/s on a card for 400 is how storage is cabled.
  [[nodiscard]] bool is_slow_for_its_cards() const {
    return typical_ && 3 * typical_->GBps.value_or(set_.pcie_GBps) < set_.pcie_GBps;
  }

  // Four cards may be two rails and two for storage. Eight for eight GPUs are all rails.
  [[nodiscard]] bool has_no_storage() const {
    if (layout_.has_rivals || set_.size() <= 4) return !layout_.has_rivals && set_.size() == 1;
    return is_plainly_rails() ||
           (set_.size() == gpus_ && !set_.is_mixed && !is_slow_for_its_cards());
  }

  // Otherwise half of the cards may be rails, and one more for storage.
  [[nodiscard]] bool is_one_for_each_share() const {
    if (!is_even_count(due_, gpus_) && due_ != gpus_) return false;
    if (set_.is_beside_gpus)
      return set_.size() >= 8 || (!set_.is_mixed && (!layout_.has_rivals || set_.is_many()));
    return gpus_ > 0 && due_ >= gpus_ && !set_.is_mixed && !layout_.has_rivals;
  }

  [[nodiscard]] std::optional<int> settling_nics() const {
    return are_all_up_rails_ && !up_.empty() ? std::optional(count_ports(up_)) : std::nullopt;
  }

  // The NVSwitches of some hosts are managed through an InfiniBand card with four functions.
  [[nodiscard]] bool is_on_infiniband_by_others() const {
    const NicPorts own = set_.ports();
    if (set_.link_layer != "InfiniBand" || std::ranges::any_of(own, &NicPort::is_active))
      return false;
    return std::ranges::any_of(map_.ports(), [&](const NicPort& port) {
      const std::string card = port.nic->address.substr(0, port.nic->address.rfind('.'));
      const auto functions = std::ranges::count_if(
          map_.ports(), [&](const NicPort& one) { return one.nic->address.starts_with(card); });
      return port.is_active() && port.port->link_layer == "InfiniBand" && functions <= 2;
    });
  }

  struct Tally {
    NicPorts idle;   // without the hidden ones
    int filled = 0;  // of the rails that are due
  };

  // Where a card needs one cable, either of its ports will do.
  [[nodiscard]] Tally tally(const RailPlace& place, std::size_t column) const {
    Tally tally;
    for (const NicPorts* card : place.cards) {
      const NicPort& port = (*card)[column];
      if (is_up(port) || (columns_ == 1 && has_a_port_up(*card)) || map_.is_hidden(port)) {
        tally.filled = std::min(tally.filled + 1, place.due);
      } else {
        tally.idle.push_back(port);
      }
    }
    return tally;
  }

  // The ports of other cards behind a switch that lacks one.
  [[nodiscard]] NicPorts strangers_in(const RailPlace& place) const {
    const NicPorts own = set_.ports();
    return ports_that(map_.ports(), [&](const NicPort& port) {
      const auto& above = map_.bridges_above(port.nic->address);
      return !is_among(port, own) && port.port->link_layer == set_.link_layer &&
             std::ranges::count(above, place.pcie_switch, &PciFunction::address) > 0;
    });
  }

  void judge_place(const RailPlace& place, Tally tally) {
    if (std::cmp_less(place.cards.size(), place.due)) {
      const NicPorts strangers = strangers_in(place);
      // Among few cards, one too many on another switch may be the one that seems gone.
      const bool is_pattern =
          places_.size() >= switches_for_a_pattern && (set_.size() < due_ || due_ >= 8);
      if (!is_pattern ||
          std::ranges::any_of(strangers, [&](const NicPort& port) { return is_up(port); })) {
        may_lack_a_card_ = true;
        tally.filled += place.due - static_cast<int>(place.cards.size());
      } else {
        add_ports(tally.idle, strangers);
      }
    }
    if (tally.filled >= place.due) return;
    layout_.lacking.push_back({LackingRails::Reason::others_up, place.due - tally.filled,
                               due_ * columns_, tally.idle, place.pcie_switch, place.gpus,
                               settling_nics()});
  }

  // At most half are up, which is how some hosts are cabled.
  void judge_sparse_column(const NicPorts& idle, int filled) {
    using enum LackingRails::Reason;
    if (!set_.is_many() || has_surplus() || idle.empty()) return;
    if (std::ranges::all_of(idle, &NicPort::has_lost_a_link)) {
      layout_.lacking.push_back({were_up, count_ports(idle), due_, idle, "", {}, settling_nics()});
    } else if (filled == 0 && is_plainly_rails() && is_on_infiniband_by_others()) {
      layout_.lacking.push_back({storage_up, count_ports(idle), due_, idle});
    } else if (filled > 0 && !is_even_count(filled, gpus_) && is_plainly_rails()) {
      layout_.lacking.push_back({uneven, 1, filled + 1, idle, "", {}, settling_nics()});
    }
  }

  void judge_column(std::size_t column, bool is_leading) {
    Tally whole;
    for (const RailPlace& place : places_) {
      const Tally one = tally(place, column);
      add_ports(whole.idle, one.idle);
      whole.filled += one.filled;
    }
    // Storage ports can fill the places of spare ones, so those that are down count too.
    const auto down = std::ranges::count(whole.idle, false, &NicPort::is_active);
    if (is_one_for_each_share() && 2 * whole.filled > due_ && 2 * down < due_) {
      for (const RailPlace& place : places_) judge_place(place, tally(place, column));
    } else if (is_one_for_each_share()) {
      judge_sparse_column(whole.idle, whole.filled);
    }
    NicPorts hidden;
    for (const NicPorts& card : set_.cards) {
      if (!is_up(card[column])) layout_.idle.push_back(card[column]);
      if (map_.is_hidden(card[column])) hidden.push_back(card[column]);
    }
    // A server has more Ethernet ports than it needs.
    if (!set_.is_rdma) return;
    question_idle_ports(whole.idle);
    const auto up = static_cast<int>(
        columns_ == 1 ? std::ranges::count_if(
                            set_.cards, [&](const NicPorts& card) { return has_a_port_up(card); })
                      : count_up(column));
    if (!hidden.empty() && !is_even_count(up, gpus_)) {
      layout_.unclear.push_back({UnclearRails::Reason::hidden, hidden, settling_nics(), up > 0});
    } else if (is_leading && column == first_ &&
               (may_lack_a_card_ || (up > 0 && up < gpus_ && !is_even_count(up, gpus_)))) {
      layout_.unclear.push_back({UnclearRails::Reason::uneven, up_, std::nullopt, true});
    }
  }

  // An active port that is slower, or on another link layer, is most often for storage.
  void question_idle_ports(const NicPorts& idle) {
    const NicPorts ports = ports_that(
        idle, [&](const NicPort& port) { return !port.is_active() || is_plainly_rails(); });
    if (ports.empty()) return;
    // Many a board has an Ethernet chip that could do RoCE, and is never cabled.
    const bool is_unused_ethernet =
        set_.link_layer == "Ethernet" && !set_.is_beside_gpus && set_.size() == 1 &&
        ((set_.lanes > 0 && set_.lanes <= 8) || (layout_.has_rivals && layout_.typical));
    const bool is_half_up = 2 * count_ports(up_) >= set_.size() && !is_slow_for_its_cards();
    const bool is_usual =
        up_.empty() ? is_unused_ethernet : are_all_up_rails_ || is_plainly_rails() || is_half_up;
    layout_.unclear.push_back({UnclearRails::Reason::idle, ports, settling_nics(),
                               is_usual && std::ranges::none_of(ports, &NicPort::has_lost_a_link)});
  }

  // Second ports have no cable if none is up or has been. Otherwise they may be rails as well.
  void judge_second_ports(std::size_t column) {
    NicPorts down;
    int cards_up = 0;
    bool is_first_column_up = true;
    for (const NicPorts& card : set_.cards) {
      cards_up += has_a_port_up(card) ? 1 : 0;
      if (!is_up(card[column])) layout_.second_ports.push_back(card[column]);
      const bool is_swapped = is_up(card[column]) && !is_up(card[first_]);
      const NicPort& port = card[is_swapped ? first_ : column];
      is_first_column_up &= !is_swapped;
      if (port.port->state == "DOWN" && port.port->link_layer == set_.link_layer)
        down.push_back(port);
    }
    if (count_up(column) == 0) down = ports_that(down, &NicPort::has_lost_a_link);
    if (down.empty()) return;
    const bool can_count = has_no_storage() && (is_first_column_up || cards_up == count_ports(up_));
    layout_.unclear.push_back({UnclearRails::Reason::idle, down,
                               can_count && cards_up > 0 ? std::optional(cards_up) : std::nullopt,
                               std::ranges::none_of(down, &NicPort::has_lost_a_link)});
  }

  const HostMap& map_;
  const CardSet& set_;
  RailLayout& layout_;
  int gpus_;
  std::vector<RailPlace> places_;
  std::optional<NicPort> typical_;
  int due_ = 0;
  NicPorts up_;
  std::size_t first_ = 0;          // the column that has most ports up
  int columns_ = 1;                // that are rails
  bool are_all_up_rails_ = false;  // no port in `up_` can be for storage
  bool may_lack_a_card_ = false;
};

// Where the rails are few, little sets them apart from another card that is as wide.
void question_lost_links(const HostMap& map, const CardSet& rails, RailLayout& layout) {
  if (rails.is_many() || !rails.is_rdma) return;
  const NicPorts lost = ports_that(map.ports(), [&](const NicPort& port) {
    const PciFunction* const function = map.function(port.nic->address);
    return port.has_lost_a_link() && !is_among(port, layout.idle) &&
           !is_among(port, layout.second_ports) &&
           (function == nullptr || function->max_width.value_or(rails.lanes) >= rails.lanes);
  });
  if (!lost.empty()) layout.unclear.push_back({UnclearRails::Reason::idle, lost});
}

}  // namespace

RailLayout infer_rail_layout(const HostMap& map) {
  const std::vector<CardSet> sets = find_rail_cards(map);
  RailLayout layout{.has_rivals = sets.size() > 1};
  NicPorts candidates;
  for (const CardSet& set : sets) {
    const auto typical = CardSetJudge::typical_of(set);
    add_ports(candidates, ports_that(set.ports(), [&](const NicPort& port) {
                return typical && port.matches(*typical);
              }));
  }
  layout.typical = typical_port(candidates);
  // Of rival sets, that which has most of the rails that are up.
  const auto leading = std::ranges::max_element(sets, {}, [&](const CardSet& set) {
    return std::ranges::count_if(set.ports(), [&](const NicPort& port) {
      return layout.typical && is_among(port, candidates) && port.matches(*layout.typical);
    });
  });
  for (const CardSet& set : sets) CardSetJudge(map, set, layout).run(&set == &*leading);
  if (!sets.empty()) question_lost_links(map, *leading, layout);
  return layout;
}

RailLayout named_rail_layout(const HostMap& map, const std::vector<std::string>& names) {
  RailLayout layout;
  NicPorts named;
  for (const std::string& name : names) {
    const NicPort* const port = map.port_by_any_name(name);
    if (port == nullptr) {
      layout.unknown_names.push_back(name);
    } else if (!is_among(*port, named)) {
      named.push_back(*port);
    }
  }
  layout.typical = typical_port(named);
  for (const NicPort& port : named) {
    const bool is_up = port.is_unread() || (layout.typical && port.matches(*layout.typical));
    (is_up ? layout.up : layout.idle).push_back(port);
  }
  layout.cards = count_ports(named);
  layout.lacking.push_back(
      {LackingRails::Reason::named, count_ports(layout.idle), layout.cards, layout.idle});
  return layout;
}

}  // namespace commgauge

#include "analysis/diagnose/inspect/rail_cards.hpp"

#include <bit>
#include <map>

namespace commgauge {
namespace {

struct CardMake {
  std::string chip;
  std::size_t ports = 0;
  int placement = 0;  // -1 beside a GPU, or else the number of bridges above it
  std::string board;
  std::string link_layer;

  auto operator<=>(const CardMake&) const = default;
};

NicPorts ports_to_choose_from(const HostMap& map) {
  const NicPorts& seen = map.ports();
  const bool has_rdma = !seen.empty() && seen.front().nic->is_rdma;
  // A container that is given virtual functions is not shown the cards behind them.
  if (map.nameless().empty() || (has_rdma && seen.front().nic->is_virtual)) return seen;
  NicPorts ports = has_rdma ? seen : NicPorts();
  ports.insert(ports.end(), map.nameless().begin(), map.nameless().end());
  return ports;
}

// The ports of one card are functions of one PCI device, or ports of one function.
std::map<std::string, NicPorts> cards_among(NicPorts ports) {
  std::ranges::stable_sort(ports, {}, [](const NicPort& port) { return port.nic->address; });
  std::map<std::string, NicPorts> cards;
  for (const NicPort& port : ports) {
    const std::string& address = port.nic->address;
    const bool is_alone = address.empty() || port.nic->is_virtual;
    cards[is_alone ? port.nic->name : address.substr(0, address.rfind('.'))].push_back(port);
  }
  return cards;
}

CardMake make_of(const HostMap& map, const NicPorts& card) {
  const Device& nic = *card.front().nic;
  const PciFunction* const function = map.function(nic.address);
  CardMake make{.chip = function == nullptr ? nic.model : function->id, .ports = card.size()};
  if (!map.gpus().empty()) {
    make.placement =
        map.gpus_beside(nic).empty() ? static_cast<int>(map.bridges_above(nic.address).size()) : -1;
  }
  for (const NicPort& port : card) {
    if (make.board.empty()) make.board = port.nic->board;
    if (make.link_layer.empty() || port.port->link_layer == "InfiniBand")
      make.link_layer = port.port->link_layer;
  }
  return make;
}

// A card that is lost or hidden gives no board or link layer. It is taken for its nearest twin.
CardMake completed(const CardMake& make, const std::map<CardMake, int>& counts) {
  if (!make.board.empty() && !make.link_layer.empty()) return make;
  const auto fits = [](const std::string& own, const std::string& other) {
    return own.empty() || own == other;
  };
  const auto standing = [&](const auto& entry) {
    const CardMake& twin = entry.first;
    return std::tuple{twin.chip == make.chip && twin.ports == make.ports &&
                          twin.placement == make.placement && fits(make.board, twin.board) &&
                          fits(make.link_layer, twin.link_layer),
                      !twin.link_layer.empty(), !twin.board.empty(), entry.second};
  };
  return std::ranges::max_element(counts, {}, standing)->first;
}

std::map<CardMake, CardSet> sets_by_make(const HostMap& map) {
  const auto cards = cards_among(ports_to_choose_from(map));
  std::map<CardMake, int> counts;
  for (const auto& [address, card] : cards) ++counts[make_of(map, card)];
  std::map<CardMake, CardSet> sets;
  for (const auto& [address, card] : cards) {
    const CardMake make = completed(make_of(map, card), counts);
    CardSet& set = sets[make];
    set.cards.push_back(card);
    set.link_layer = make.link_layer;
    set.is_rdma |= card.front().nic->is_rdma || card.front().is_nameless();
    set.is_beside_gpus = make.placement < 0;
    if (const PciFunction* const function = map.function(card.front().nic->address)) {
      const PcieLink most{.speed_GTps = function->max_speed_GTps, .width = function->max_width};
      set.lanes = std::max(set.lanes, most.width.value_or(0));
      set.pcie_GBps = std::max(set.pcie_GBps, most.GBps().value_or(0));
    }
  }
  return sets;
}

// Seven cards for eight GPUs: the eighth was replaced by another make, or lost its link type.
void fill_short_set(std::map<CardMake, CardSet>& sets, int gpus) {
  const auto largest =
      std::ranges::max_element(sets, {}, [](const auto& entry) { return entry.second.size(); });
  if (largest == sets.end()) return;
  const CardMake& make = largest->first;
  CardSet& set = largest->second;
  if (set.size() >= gpus || is_even_count(set.size(), gpus)) return;
  for (auto other = sets.begin(); other != sets.end();) {
    const CardMake& theirs = other->first;
    const bool is_same_card = theirs.chip == make.chip && theirs.board == make.board;
    if (other == largest || theirs.ports != make.ports || theirs.placement != make.placement ||
        !(is_same_card || theirs.link_layer == make.link_layer)) {
      ++other;
      continue;
    }
    set.cards.insert(set.cards.end(), other->second.cards.begin(), other->second.cards.end());
    set.is_mixed |= !is_same_card;
    other = sets.erase(other);
  }
}

// Whether a host that has `one` plainly has `other` for storage or management.
bool outranks(const CardSet& one, const CardSet& other, int gpus) {
  if (!one.is_rdma) return false;
  const int together = one.size() + other.size();
  const bool may_be_one_set = one.cards[0].size() == other.cards[0].size() &&
                              one.link_layer == other.link_layer && together <= gpus &&
                              is_even_count(together, gpus);
  if (may_be_one_set) return false;
  const bool is_more = one.is_many() && one.size() > other.size();
  const bool is_nearer = one.is_beside_gpus && !other.is_beside_gpus;
  if (is_more && gpus > 0 && (one.size() >= gpus || is_nearer)) return true;

  const bool is_pcie_known = one.pcie_GBps > 0 && other.pcie_GBps > 0;
  const bool carries_less = is_pcie_known
                                ? one.size() * one.pcie_GBps < 0.99 * other.size() * other.pcie_GBps
                                : one.size() < other.size();
  const bool is_infiniband = one.link_layer == "InfiniBand";
  const bool is_other_infiniband = other.link_layer == "InfiniBand";
  if (carries_less || (other.is_many() && other.size() > one.size()) ||
      (other.is_beside_gpus && !one.is_beside_gpus) || (is_other_infiniband && !is_infiniband))
    return false;
  return is_more || (is_nearer && one.size() > 1) || (is_pcie_known && one.lanes > other.lanes) ||
         (is_infiniband && other.link_layer == "Ethernet");
}

}  // namespace

NicPorts CardSet::ports() const {
  NicPorts all;
  for (const NicPorts& card : cards) all.insert(all.end(), card.begin(), card.end());
  return all;
}

bool is_even_count(int rails, int gpus) {
  return rails > 0 && (std::has_single_bit(static_cast<unsigned>(rails)) ||
                       (gpus > 2 && (gpus % rails == 0 || rails % gpus == 0)));
}

std::vector<CardSet> find_rail_cards(const HostMap& map) {
  const auto gpus = static_cast<int>(map.gpus().size());
  std::map<CardMake, CardSet> by_make = sets_by_make(map);
  fill_short_set(by_make, gpus);
  std::vector<CardSet> all;
  for (auto& entry : by_make) all.push_back(std::move(entry.second));
  std::vector<CardSet> best;
  std::ranges::copy_if(all, std::back_inserter(best), [&](const CardSet& set) {
    return std::ranges::none_of(
        all, [&](const CardSet& other) { return &other != &set && outranks(other, set, gpus); });
  });
  return best.empty() ? all : best;
}

}  // namespace commgauge

// What is one fault, though it was seen from several endpoints: a leaf's ports, or a host's rails.
#include <algorithm>
#include <set>

#include "analysis/diagnose/faults/merging.hpp"
#include "analysis/matrix/model_parameters.hpp"
#include "results/statistics.hpp"

namespace commgauge {
namespace {

using Endpoints = std::vector<std::size_t>;

class SharedFaultSearch {
 public:
  explicit SharedFaultSearch(MatrixDiagnosis& diagnosis)
      : diagnosis_(diagnosis),
        matrix_(diagnosis.matrix),
        leaves_(diagnosis.known_leaves()),
        leaf_of_(matrix_.endpoints.size()) {
    for (std::size_t i = 0; i < matrix_.endpoints.size(); ++i) {
      index_of_[matrix_.endpoints[i].view()] = i;
      rails_[matrix_.rail_of(i)].push_back(i);
      ++rails_of_host_[matrix_.hosts[i]];
    }
    for (const SeenLeaf& leaf : leaves_) {
      for (const std::size_t endpoint : leaf.endpoints) leaf_of_[endpoint] = &leaf;
    }
  }

  void merge() {
    std::map<std::tuple<std::string_view, Symptom, std::size_t>, Members> by_rail;
    for (Fault& fault : diagnosis_.faults) {
      if (!is_of_ports(fault)) continue;
      by_rail[{matrix_.rail_of(first_of(fault)), fault.symptom, fault.pattern.index()}].push_back(
          &fault);
      if (fault.kind != FindingKind::host) continue;
      ++bad_rails_[matrix_.hosts[first_of(fault)]];
      nics_.push_back(fault);
    }
    for (auto& [key, members] : by_rail) {
      while (!members.empty()) explain_together(take_most_alike(members));
    }
    absorb_into_switches();
    merge_hosts();
    merge_across_rails();
    std::erase_if(diagnosis_.faults, is_absorbed);
    for (Fault& fault : diagnosis_.faults) name_switch(fault);
  }

 private:
  using Members = std::vector<Fault*>;

  static bool is_absorbed(const Fault& fault) { return fault.endpoints.empty(); }

  [[nodiscard]] std::size_t first_of(const Fault& fault) const {
    return index_of_.at(fault.endpoints[0]);
  }

  // One NIC on the network, or the uplink of what may be only a part of a leaf.
  [[nodiscard]] bool is_of_ports(const Fault& fault) const {
    if (fault.pairs.empty() || fault.pairs[0].src.host() == fault.pairs[0].dst.host()) return false;
    const SeenLeaf* const leaf = leaf_of_[first_of(fault)];
    return fault.kind == FindingKind::host ||
           (fault.kind == FindingKind::group && fault.is_plain() &&
            (leaf == nullptr || !leaf->is_whole));
  }

  [[nodiscard]] NicProof proof_of(const Fault& fault) const {
    const auto found = diagnosis_.proofs.find(first_of(fault));
    return fault.kind != FindingKind::host || found == diagnosis_.proofs.end() ? NicProof::none
                                                                               : found->second;
  }

  // One that never met a neighbour reads as much lower as the fabric is between leaves.
  [[nodiscard]] bool are_alike(const Fault& a, const Fault& b) const {
    if (!a.measured || !b.measured) return a.measured == b.measured;
    const double gap = std::log(*a.measured / *b.measured);
    const auto is_level = [&](double level) {
      return std::abs(std::abs(gap) + level) < diagnosis_.level_width;
    };
    const bool is_sampled = std::min(proof_of(a), proof_of(b)) == NicProof::none;
    return is_level(0) ||
           (is_sampled && std::ranges::any_of(diagnosis_.levels_between_leaves, is_level));
  }

  Members take_most_alike(Members& members) const {
    const auto count_like = [&](const Fault* one) {
      return std::ranges::count_if(members,
                                   [&](const Fault* other) { return are_alike(*one, *other); });
    };
    const Fault* const middle = std::ranges::max(
        std::span(members).first(std::min<std::size_t>(members.size(), 32)), {}, count_like);
    const auto rest = std::ranges::stable_partition(
        members, [&](const Fault* one) { return !are_alike(*middle, *one); });
    Members alike(rest.begin(), rest.end());
    members.erase(rest.begin(), rest.end());
    return alike;
  }

  [[nodiscard]] Endpoints endpoints_of(const Members& members) const {
    std::set<std::size_t> endpoints;
    for (const Fault* member : members) {
      for (const std::string& name : member->endpoints) endpoints.insert(index_of_.at(name));
    }
    return {endpoints.begin(), endpoints.end()};
  }

  Fault& join(const Members& members, FindingKind kind, const Endpoints& endpoints) const {
    Fault& whole = *members[0];
    for (Fault* part : std::span(members).subspan(1)) {
      whole.pair_count += part->pair_count;
      whole.reach += part->reach;
      whole.remeasured = whole.remeasured && part->remeasured;
      if (whole.direction != part->direction) whole.direction = Direction::both;
      part->endpoints.clear();
    }
    whole.kind = kind;
    whole.hosts = diagnosis_.hosts_of(endpoints);
    whole.endpoints.clear();
    for (const std::size_t endpoint : endpoints)
      whole.endpoints.push_back(matrix_.endpoints[endpoint].str());
    return whole;
  }

  void join_leaf(const Members& members, const Endpoints& endpoints,
                 std::optional<Alternative> other) const {
    const bool has_uplink = std::ranges::count(members, FindingKind::group, &Fault::kind) > 0;
    Fault& leaf = join(members, FindingKind::group, endpoints);
    leaf.is_whole_switch = !has_uplink;
    leaf.alternative = std::move(other);
  }

  // NICs that are bad alike have either each a fault of their own, or a leaf in common.
  void explain_together(Members alike) const {
    const std::size_t count = endpoints_of(alike).size();
    const std::size_t on_rail = rails_.at(matrix_.rail_of(first_of(*alike[0]))).size();
    const auto is_of_a_bad_host = [&](const Fault* one) {
      return one->kind == FindingKind::host && is_bad_all_over(first_of(*one));
    };
    if (rails_.size() > 1 && 2 * std::ranges::count_if(alike, is_of_a_bad_host) < std::ssize(alike))
      std::erase_if(alike, is_of_a_bad_host);
    // What was learnt as a leaf may be a pod, with a bad leaf in it.
    std::map<const SeenLeaf*, std::size_t> beside_sound_ones;
    for (const Fault* one : alike)
      beside_sound_ones[leaf_of_[first_of(*one)]] +=
          proof_of(*one) == NicProof::with_a_neighbour ? 1U : 0U;
    const auto [fullest, most] = *std::ranges::max_element(
        beside_sound_ones, {}, [](const auto& entry) { return entry.second; });
    const bool may_be_a_pod = fullest != nullptr && fullest->name.empty() &&
                              4 * most >= 3 * count &&
                              most >= parameters.fabric.smallest_unknown_leaf;
    if (may_be_a_pod) return explain_unplaced(alike, on_rail);
    const auto own = std::erase_if(
        alike, [&](const Fault* one) { return proof_of(*one) == NicProof::with_a_neighbour; });
    const bool are_nics = own >= 2 && 4 * own >= count;
    std::map<const SeenLeaf*, Members> by_leaf;
    for (Fault* one : alike) {
      const SeenLeaf* const leaf = leaf_of_[first_of(*one)];
      by_leaf[leaf != nullptr && leaf->is_whole && leaf->is_sure ? leaf : nullptr].push_back(one);
    }
    for (const auto& [leaf, members] : by_leaf) {
      const bool fills_it =
          leaf != nullptr && members.size() >= 2 && 2 * members.size() > leaf->endpoints.size();
      if (leaf == nullptr && !are_nics) explain_unplaced(members, on_rail);
      if (fills_it && !are_nics) join_leaf(members, leaf->endpoints, std::nullopt);
      if (fills_it && are_nics && 2 * count <= on_rail) doubt(members);
    }
  }

  static void doubt(const Members& members) {
    for (Fault* one : members) one->alternative = alternative::OneLeaf{};
  }

  // Whether they follow each other on their rail, by name.
  [[nodiscard]] bool are_in_a_row(const Endpoints& some) const {
    const Endpoints& rail = rails_.at(matrix_.rail_of(some[0]));
    return std::ranges::lower_bound(rail, some.back()) - std::ranges::lower_bound(rail, some[0]) +
               1 ==
           std::ssize(some);
  }

  void explain_unplaced(const Members& members, std::size_t on_rail) const {
    const Endpoints endpoints = endpoints_of(members);
    const std::size_t count = endpoints.size();
    if (members.size() < 2) return;
    if (std::ranges::count(members, FindingKind::group, &Fault::kind) > 0)
      return join_leaf(members, endpoints, alternative::SeparateNics{});
    const bool is_sampled = std::ranges::all_of(
        members, [&](const Fault* one) { return proof_of(*one) == NicProof::none; });
    if (count < parameters.fabric.smallest_unknown_leaf)
      return is_sampled ? doubt(members) : void();
    std::set<std::size_t> sizes;
    bool form_a_leaf = false;
    for (const SeenLeaf& leaf : leaves_) {
      if (!leaf.is_whole || matrix_.rail_of(leaf.endpoints[0]) != matrix_.rail_of(endpoints[0]))
        continue;
      sizes.insert(leaf.endpoints.size());
      const auto shared = static_cast<std::size_t>(
          std::ranges::count_if(endpoints, [&](std::size_t i) { return leaf_of_[i] == &leaf; }));
      form_a_leaf |= 4 * shared >= 3 * std::max(count, leaf.endpoints.size());
    }
    const bool fits_a_leaf = count <= 2 * parameters.fabric.largest_leaf && 2 * count <= on_rail;
    const bool is_a_rack = are_in_a_row(endpoints) && (2 * count < on_rail || on_rail > 8);
    if (fits_a_leaf && (form_a_leaf || sizes == std::set{count} || is_a_rack ||
                        favour_one_rail(*members[0], endpoints)))
      return join_leaf(members, endpoints, alternative::SeparateNics{});
    // A leaf holds a fair part of a cluster, and leaves room for another.
    const bool may_be_a_leaf = fits_a_leaf
                                   ? 32 * count >= on_rail || is_sampled
                                   : count <= parameters.fabric.largest_leaf &&
                                         on_rail - count >= parameters.fabric.smallest_unknown_leaf;
    if (may_be_a_leaf) doubt(members);
  }

  [[nodiscard]] bool is_bad_all_over(std::size_t endpoint) const {
    const auto bad = bad_rails_.find(matrix_.hosts[endpoint]);
    return bad != bad_rails_.end() && bad->second >= rails_of_host_.at(bad->first);
  }

  // What else is bad behind a bad switch, and has no proof of its own, is that switch's doing.
  void absorb_into_switches() const {
    for (const Fault& group : diagnosis_.faults) {
      if (group.kind != FindingKind::group || !group.is_plain()) continue;
      const std::set<std::string> members(group.endpoints.begin(), group.endpoints.end());
      for (Fault& other : diagnosis_.faults) {
        if (&other == &group || is_absorbed(other) || other.symptom != group.symptom ||
            other.layer != group.layer)
          continue;
        const auto inside = static_cast<std::size_t>(std::ranges::count_if(
            other.endpoints, [&](const std::string& name) { return members.contains(name); }));
        const bool is_own =
            other.kind == FindingKind::host &&
            (proof_of(other) != NicProof::none || is_bad_all_over(first_of(other))) &&
            !other.alternative &&
            (!group.is_whole_switch || (rails_.size() > 1 && is_bad_all_over(first_of(other))) ||
             other.measured < group.measured.value_or(0) / 2);
        const bool is_within = other.kind == FindingKind::pair ? inside > 0 && other.alternative
                                                               : inside == other.endpoints.size();
        const bool may_be_behind_it =
            other.kind == FindingKind::host && other.measured && !other.alternative &&
            proof_of(other) == NicProof::none &&
            matrix_.rail_of(first_of(other)) == matrix_.rail_of(first_of(group));
        if (may_be_behind_it && name_of_leaf(first_of(group)).empty())
          other.alternative = alternative::SharedUplink{};
        if (is_within && !is_own) other.endpoints.clear();
      }
    }
  }

  // NICs fail on any rail, so many that are alike on one have a leaf in common, seen or not.
  [[nodiscard]] bool favour_one_rail(const Fault& one, const Endpoints& endpoints) const {
    const auto all = static_cast<std::size_t>(std::ranges::count_if(nics_, [&](const Fault& nic) {
      return nic.symptom == one.symptom && are_alike(one, nic) && !is_bad_all_over(first_of(nic));
    }));
    const auto own = static_cast<std::size_t>(
        std::ranges::count_if(endpoints, [&](std::size_t i) { return !is_bad_all_over(i); }));
    const auto rails = static_cast<double>(rails_.size());
    return own > 0 && rails * chance_of_at_least(own, std::max(own, all), 1 / rails) <
                          parameters.chance.one_rail;
  }

  // A host whose every rail is bad has one fault, and no one cable between switches explains it.
  void merge_hosts() const {
    std::map<std::tuple<std::string, Symptom, Layer>, Members> hosts;
    for (Fault& fault : diagnosis_.faults) {
      if (fault.kind == FindingKind::host && !is_absorbed(fault))
        hosts[{fault.hosts[0], fault.symptom, fault.layer}].push_back(&fault);
    }
    for (auto& [key, members] : hosts) {
      const Endpoints endpoints = endpoints_of(members);
      if (members.size() < 2 || endpoints.size() != rails_of_host_.at(matrix_.hosts[endpoints[0]]))
        continue;
      // It is in doubt if most of its rails are, unless one has a proof.
      const auto doubted = std::ranges::count_if(
          members, [](const Fault* one) { return one->alternative.has_value(); });
      std::ranges::stable_sort(members, std::greater(), [&](const Fault* one) {
        return std::pair{!one->alternative && proof_of(*one) != NicProof::none,
                         one->alternative.has_value() == (2 * doubted > std::ssize(members))};
      });
      Fault& host = join(members, FindingKind::host, endpoints);
      if (host.has_one_of<alternative::SharedUplink>() && !host.measured &&
          name_of_leaf(endpoints[0]).empty())
        host.alternative.reset();
    }
  }

  [[nodiscard]] std::string name_of_leaf(std::size_t endpoint) const {
    return leaf_of_[endpoint] == nullptr ? "" : leaf_of_[endpoint]->name;
  }

  // Where all NICs of a host go to one switch, its fault shows on every rail.
  void merge_across_rails() const {
    std::map<std::tuple<Names, Symptom, Layer, bool, std::string, bool>, Members> groups;
    for (Fault& fault : diagnosis_.faults) {
      if (fault.kind == FindingKind::group && !is_absorbed(fault) &&
          (fault.is_plain() || fault.is_of_many_paths()))
        groups[{fault.hosts, fault.symptom, fault.layer, fault.is_whole_switch,
                name_of_leaf(first_of(fault)), fault.is_plain()}]
            .push_back(&fault);
    }
    for (const auto& [key, members] : groups)
      join(members, FindingKind::group, endpoints_of(members));
  }

  void name_switch(Fault& fault) const {
    if (fault.kind != FindingKind::group || !fault.is_plain()) return;
    const std::string name = name_of_leaf(first_of(fault));
    const auto is_on_it = [&](const std::string& endpoint) {
      return name_of_leaf(index_of_.at(endpoint)) == name;
    };
    if (std::ranges::all_of(fault.endpoints, is_on_it)) fault.switch_name = name;
  }

  MatrixDiagnosis& diagnosis_;
  const LinkMatrix& matrix_;
  std::vector<Fault> nics_;  // as they were before any was joined
  std::vector<SeenLeaf> leaves_;
  std::vector<const SeenLeaf*> leaf_of_;
  std::unordered_map<std::string_view, std::size_t> index_of_;
  std::map<std::string_view, Endpoints> rails_;
  std::unordered_map<Label, std::size_t> rails_of_host_;
  std::unordered_map<Label, std::size_t> bad_rails_;  // by host
};

}  // namespace

void merge_shared_faults(MatrixDiagnosis& diagnosis) {
  if (!diagnosis.faults.empty()) SharedFaultSearch(diagnosis).merge();
}

}  // namespace commgauge

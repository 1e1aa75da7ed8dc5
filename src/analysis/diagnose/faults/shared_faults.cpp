// What is one fault, though it was seen from several endpoints: a host's rails, or a leaf's ports.
#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>

#include "analysis/diagnose/faults/likeness.hpp"
#include "analysis/diagnose/faults/merging.hpp"
#include "analysis/matrix/switches.hpp"
#include "results/text.hpp"

namespace commgauge {
namespace {

// Leaves have at least this many ports in use, unless the topology says otherwise.
constexpr std::size_t least_for_unknown_leaf = 4;

using Members = std::vector<Fault*>;

class SharedFaultSearch {
 public:
  explicit SharedFaultSearch(MatrixDiagnosis& diagnosis)
      : diagnosis_(diagnosis), matrix_(diagnosis.matrix), likeness_(matrix_, diagnosis.faults) {
    for (std::size_t i = 0; i < matrix_.endpoints.size(); ++i)
      index_of_[matrix_.endpoints[i].view()] = i;
    for (const SeenLeaf& leaf : diagnosis.leaves) {
      for (const std::size_t endpoint : leaf.endpoints) leaf_of_[endpoint] = &leaf;
    }
  }

  void merge() {
    complete_hosts();
    merge_families(FindingKind::host, [&](std::size_t i) { return matrix_.hosts[i].str(); });
    merge_families(FindingKind::group, [&](std::size_t i) { return name_of_leaf(i); });
    merge_families(FindingKind::group, [&](std::size_t i) {
      const std::string name = name_of_leaf(i);
      return name.empty() ? name : name + std::string(matrix_.rail_of(i));
    });
    merge_along_rails();
    merge_across_rails();
    std::erase_if(diagnosis_.faults, is_absorbed);
    for (Fault& fault : diagnosis_.faults) name_switch(fault);
    for (Fault& fault : beside_)
      diagnosis_.faults.emplace_back(std::move(fault)).alternative.reset();
  }

 private:
  static bool is_absorbed(const Fault& fault) { return fault.endpoints.empty(); }

  [[nodiscard]] std::size_t first_of(const Fault& fault) const {
    return index_of_.at(fault.endpoints[0]);
  }

  [[nodiscard]] std::string name_of_leaf(std::size_t endpoint) const {
    if (const auto seen = leaf_of_.find(endpoint); seen != leaf_of_.end())
      return seen->second->name;
    const std::string* const name = leaf_in(diagnosis_.options.topology, matrix_, endpoint);
    return name == nullptr ? "" : *name;
  }

  static std::set<std::string> endpoints_of(const Members& members) {
    std::set<std::string> endpoints;
    for (const Fault* member : members)
      endpoints.insert(member->endpoints.begin(), member->endpoints.end());
    return endpoints;
  }

  static Fault& join(const Members& members, FindingKind kind) {
    const std::set<std::string> endpoints = endpoints_of(members);
    Fault& whole = *members[0];
    for (Fault* part : std::span(members).subspan(1)) {
      whole.pair_count += part->pair_count;
      whole.reach += part->reach;
      whole.remeasured = whole.remeasured && part->remeasured;
      whole.is_whole_switch = whole.is_whole_switch || part->is_whole_switch;
      if (whole.direction != part->direction) whole.direction = Direction::both;
      part->endpoints.clear();
    }
    whole.kind = kind;
    whole.endpoints.assign(endpoints.begin(), endpoints.end());
    std::ranges::sort(whole.endpoints, natural_less);
    whole.hosts.clear();
    for (const Endpoint endpoint : whole.endpoints) {
      const std::string_view host = endpoint.host().view();
      if (whole.hosts.empty() || whole.hosts.back() != host) whole.hosts.emplace_back(host);
    }
    return whole;
  }

  // Among gaps, a port can have too few pairs left to be blamed by itself.
  [[nodiscard]] std::vector<std::string> overlooked_beside(
      const Fault& fault, const std::set<std::string>& blamed) const {
    std::vector<std::string> names;
    const std::size_t first = first_of(fault);
    if (fault.symptom != Symptom::slow || fault.direction != Direction::both) return names;
    for (std::size_t i = 0; i < matrix_.endpoints.size(); ++i) {
      if (!likeness_.are_low_alike(first, i) || matrix_.rail_of(i) != matrix_.rail_of(first))
        continue;
      const auto seen = leaf_of_.find(i);
      if (seen != leaf_of_.end() && !seen->second->is_whole &&
          !blamed.contains(matrix_.endpoints[i].str()))
        names.push_back(matrix_.endpoints[i].str());
    }
    return names;
  }

  [[nodiscard]] bool is_alike(const Fault& a, const Fault& b) const {
    return likeness_.are_alike(a, first_of(a), b, first_of(b));
  }

  // A host that is slow on three quarters of its rails, and low on the rest, is slow on all of
  // them, whatever those were taken for.
  void complete_hosts() {
    std::map<std::string, Members> blamed;
    for (Fault& fault : diagnosis_.faults) {
      if (fault.kind == FindingKind::host && fault.symptom == Symptom::slow &&
          fault.layer != Layer::gpu_local)
        blamed[fault.hosts[0]].push_back(&fault);
    }
    for (const auto& [host, members] : blamed) {
      const std::set<std::string> known = endpoints_of(members);
      if (known.size() < 3) continue;
      std::vector<std::string> rest;
      bool are_low = true;
      for (std::size_t i = 0; i < matrix_.hosts.size(); ++i) {
        if (matrix_.hosts[i].view() != host || known.contains(matrix_.endpoints[i].str())) continue;
        rest.push_back(matrix_.endpoints[i].str());
        are_low = are_low && (likeness_.is_low(i) || group_of(rest.back()) != nullptr);
      }
      if (!are_low || known.size() < 3 * rest.size()) continue;
      for (const std::string& endpoint : rest) {
        Fault* const group = group_of(endpoint);
        if (group == nullptr) continue;
        std::erase(group->endpoints, endpoint);
        std::erase(group->hosts, host);
      }
      take_in(rest, *members[0]);
    }
  }

  // The learnt leaf that it was blamed with, if that can spare it.
  [[nodiscard]] Fault* group_of(const std::string& endpoint) const {
    const auto found = std::ranges::find_if(diagnosis_.faults, [&](const Fault& group) {
      return group.kind == FindingKind::group && group.symptom == Symptom::slow &&
             group.is_plain() && group.hosts.size() >= 4 &&
             std::ranges::count(group.endpoints, endpoint) > 0 &&
             name_of_leaf(first_of(group)).empty();
    });
    return found == diagnosis_.faults.end() ? nullptr : &*found;
  }

  // A port that is far slower than the rest of its leaf has a fault of its own as well.
  void join_leaf(Members members) {
    const auto rate = [](const Fault* one) { return one->measured.value_or(0); };
    const auto share = [&](const Fault* one) { return rate(one) / one->expected.value_or(1); };
    std::ranges::stable_sort(members, {}, rate);
    std::swap(members[0], members[members.size() / 2]);
    for (const Fault* member : members) {
      const double bar = thresholds.bandwidth.rail.share();
      if (member->symptom == Symptom::slow && rate(member) < bar * rate(members[0]) &&
          share(member) < bar * share(members[0]))
        beside_.push_back(*member);
    }
    Fault& leaf = join(members, FindingKind::group);
    leaf.is_whole_switch = true;
    leaf.alternative.reset();
  }

  // Merges the host faults of each family in which every endpoint has the same symptom.
  template <class FamilyOf>
  void merge_families(FindingKind merged_kind, FamilyOf family_of) {
    std::map<std::tuple<std::string, Symptom, Layer>, Members> families;
    for (Fault& fault : diagnosis_.faults) {
      if (fault.kind != FindingKind::host || is_absorbed(fault)) continue;
      const std::string family = family_of(first_of(fault));
      const auto is_in_it = [&](const std::string& name) {
        return family_of(index_of_.at(name)) == family;
      };
      if (!family.empty() && std::ranges::all_of(fault.endpoints, is_in_it))
        families[{family, fault.symptom, fault.layer}].push_back(&fault);
    }
    std::map<std::string, std::size_t> sizes;
    for (std::size_t i = 0; i < matrix_.endpoints.size() && !families.empty(); ++i)
      ++sizes[family_of(i)];
    for (auto& [key, members] : families) {
      std::ranges::sort(members, {}, &Fault::endpoints);
      const bool several =
          merged_kind == FindingKind::host || members.front()->hosts != members.back()->hosts;
      if (!several || members.size() < 2 || endpoints_of(members).size() != sizes[std::get<0>(key)])
        continue;
      if (merged_kind == FindingKind::host) {
        join(members, merged_kind);
      } else {
        join_leaf(members);
      }
    }
  }

  // Whether a leaf is known to hold this fault's endpoints beside sound ones, or to end with
  // them.
  [[nodiscard]] bool is_settled(const Fault& fault, const std::set<std::string>& blamed) const {
    const auto seen = leaf_of_.find(first_of(fault));
    if (seen == leaf_of_.end()) return !name_of_leaf(first_of(fault)).empty();
    const SeenLeaf& leaf = *seen->second;
    if (leaf.is_sure && (fault.kind == FindingKind::group || !leaf.name.empty())) return true;
    return std::ranges::any_of(leaf.endpoints, [&](std::size_t i) {
      return !blamed.contains(matrix_.endpoints[i].str()) && !likeness_.is_low(i);
    });
  }

  // NICs fail on any rail, so many that are alike on one have a leaf in common, seen or not.
  void merge_along_rails() {
    std::set<std::string_view> rails;
    for (std::size_t i = 0; i < matrix_.endpoints.size(); ++i) rails.insert(matrix_.rail_of(i));
    std::map<std::string_view, Members> by_rail;
    std::vector<std::string> of_whole_hosts;

    for (Fault& fault : diagnosis_.faults) {
      if (fault.kind != FindingKind::pair && fault.hosts.size() < fault.endpoints.size())
        std::ranges::copy(fault.endpoints, std::back_inserter(of_whole_hosts));
      if (fault.kind == FindingKind::pair || is_absorbed(fault) || !fault.is_plain() ||
          fault.hosts.size() != fault.endpoints.size() || fault.layer == Layer::gpu_local)
        continue;
      by_rail[matrix_.rail_of(first_of(fault))].push_back(&fault);
    }
    for (auto& [rail, members] : by_rail) {
      absorb_members_of_groups(members);
      std::set<std::string> blamed = endpoints_of(members);
      blamed.insert(of_whole_hosts.begin(), of_whole_hosts.end());
      std::erase_if(
          members, [&](const Fault* one) { return is_absorbed(*one) || is_settled(*one, blamed); });
      while (!members.empty()) {
        const Members alike = take_most_alike(members);
        const std::vector<std::string> overlooked = overlooked_beside(*alike[0], blamed);
        const std::size_t count = endpoints_of(alike).size() + overlooked.size();
        const auto share = 1 / static_cast<double>(rails.size());
        const bool has_group = std::ranges::count(alike, FindingKind::group, &Fault::kind) > 0;

        const bool is_telling = count >= least_for_unknown_leaf &&
                                std::pow(share, count - 1) < thresholds.chance.one_rail;
        if (alike.size() + overlooked.size() < 2 ||
            !(has_group || is_telling || is_all_of_a_leaf(alike)))
          continue;
        take_in(overlooked, *alike[0]);
        blamed.insert(overlooked.begin(), overlooked.end());
        Fault& group = join(alike, FindingKind::group);
        group.is_whole_switch = group.is_whole_switch || !has_group;
        group.alternative = alternative::SeparateNics{};
      }
    }
  }

  // Their slow pairs are then explained.
  void take_in(const std::vector<std::string>& endpoints, Fault& group) {
    group.endpoints.insert(group.endpoints.end(), endpoints.begin(), endpoints.end());
    for (Fault& fault : diagnosis_.faults) {
      if (fault.kind == FindingKind::pair && fault.symptom == Symptom::slow &&
          std::ranges::find_first_of(fault.endpoints, endpoints) != fault.endpoints.end())
        fault.endpoints.clear();
    }
  }

  [[nodiscard]] bool is_all_of_a_leaf(const Members& members) const {
    const auto seen = leaf_of_.find(first_of(*members[0]));
    if (seen == leaf_of_.end() || members.size() < 3 ||
        seen->second->endpoints.size() != members.size())
      return false;
    return std::ranges::all_of(members, [&](const Fault* member) {
      return std::ranges::count(seen->second->endpoints, first_of(*member)) > 0;
    });
  }

  // A host that never met another of its leaf shows that leaf's fault as its own.
  void absorb_members_of_groups(const Members& members) const {
    for (Fault* group : members) {
      if (group->kind != FindingKind::group) continue;
      for (Fault* host : members) {
        if (host->kind == FindingKind::host && !is_absorbed(*host) && is_alike(*group, *host) &&
            std::ranges::count(group->endpoints, host->endpoints[0]) > 0)
          join({group, host}, FindingKind::group);
      }
    }
  }

  // Grows a set from the middle fault, by what is like any of its first few.
  Members take_most_alike(Members& members) const {
    const auto ratio = [](const Fault* one) {
      return one->measured.value_or(0) / one->expected.value_or(1);
    };
    std::ranges::stable_sort(members, {}, ratio);
    Members alike{members[members.size() / 2]};
    std::erase(members, alike[0]);
    for (std::size_t i = 0; i < std::min<std::size_t>(alike.size(), 16); ++i) {
      const auto rest =
          std::stable_partition(members.begin(), members.end(),
                                [&](const Fault* one) { return !is_alike(*alike[i], *one); });
      alike.insert(alike.end(), rest, members.end());
      members.erase(rest, members.end());
    }
    return alike;
  }

  // Where all NICs of a host go to one switch, its fault shows on every rail.
  void merge_across_rails() {
    std::map<std::tuple<std::vector<std::string>, Symptom, Layer, bool>, Members> groups;
    for (Fault& fault : diagnosis_.faults) {
      if (fault.kind == FindingKind::group && !is_absorbed(fault) && fault.is_plain())
        groups[{fault.hosts, fault.symptom, fault.layer, fault.is_whole_switch}].push_back(&fault);
    }
    for (const auto& entry : groups) {
      const Members& members = entry.second;
      const auto is_elsewhere = [&](const Fault* one) {
        return name_of_leaf(first_of(*one)) != name_of_leaf(first_of(*members[0]));
      };
      if (endpoints_of(members).size() > members[0]->endpoints.size() &&
          std::ranges::none_of(members, is_elsewhere))
        join(members, FindingKind::group);
    }
  }

  void name_switch(Fault& fault) const {
    if (fault.kind != FindingKind::group || !fault.is_plain()) return;
    const std::string name = name_of_leaf(first_of(fault));
    const auto is_on_it = [&](const std::string& endpoint) {
      return name_of_leaf(index_of_.at(endpoint)) == name;
    };
    if (fault.blames_hosts && std::ranges::all_of(fault.endpoints, is_on_it))
      fault.switch_name = name;
  }

  MatrixDiagnosis& diagnosis_;
  const LinkMatrix& matrix_;
  Likeness likeness_;
  std::vector<Fault> beside_;
  std::unordered_map<std::string_view, std::size_t> index_of_;
  std::unordered_map<std::size_t, const SeenLeaf*> leaf_of_;
};

}  // namespace

void merge_shared_faults(MatrixDiagnosis& diagnosis) {
  if (!diagnosis.faults.empty()) SharedFaultSearch(diagnosis).merge();
}

}  // namespace commgauge

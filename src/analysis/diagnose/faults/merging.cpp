#include "analysis/diagnose/faults/merging.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace commgauge {
namespace {

// Corrupt data, then whatever failed outright, then whatever is slow.
int gravity(const Fault& fault) {
  return fault.symptom == Symptom::corrupt ? 2 : fault.measured ? 0 : 1;
}

double depth(const Fault& fault) {
  return std::abs(std::log(fault.measured.value_or(1) / fault.expected.value_or(1))) *
         (fault.metric == Metric::latency ? 0.25 : 1);
}

bool covers(const Fault& earlier, const Fault& later) {
  // Each of these has a cause of its own.
  const auto is_explained = [](const Fault& fault) {
    return !fault.device.empty() || fault.symptom == Symptom::hardware ||
           fault.symptom == Symptom::transport;
  };
  if (is_explained(earlier) || is_explained(later)) return false;
  if (earlier.layer == later.layer) return earlier.endpoints == later.endpoints;
  return earlier.endpoints == later.endpoints || earlier.endpoints == earlier.hosts;
}

template <class Also>
void add_sign_once(Fault& fault, Also also) {
  const auto is_it = [&](const Sign& one) {
    const Also* const same_kind = std::get_if<Also>(&one);
    return same_kind != nullptr && *same_kind == also;
  };
  if (std::ranges::none_of(fault.signs, is_it)) fault.signs.emplace_back(also);
}

void note_also(Fault& first, const Fault& later) {
  if (first.layer != later.layer) return add_sign_once(first, sign::AlsoInLayer{later.layer});
  if (first.metric != later.metric) add_sign_once(first, sign::AlsoInMetric{later.metric});
}

// Where many paths are bad, single bad pairs are more of the same, and so is a host with some bad
// pairs: the routes may put more of its flows on the bad switch.
void merge_into_many_paths(std::vector<Fault>& faults) {
  std::ranges::stable_sort(faults, std::greater(), [](const Fault& fault) {
    return std::tuple{fault.is_of_many_paths(), gravity(fault)};
  });
  for (auto fabric = faults.begin(); fabric != faults.end() && fabric->is_of_many_paths();
       ++fabric) {
    const std::set<std::string> endpoints(fabric->endpoints.begin(), fabric->endpoints.end());
    const auto is_part_of_it = [&](const Fault& other) {
      const bool is_partial =
          other.kind == FindingKind::pair || other.is_of_many_paths() ||
          other.may_be_the_fabric() ||
          other.has_one_of<alternative::OneUplinkOfSeveral, alternative::UplinkCapacity>() ||
          other.symptom == Symptom::intermittent;
      if (!is_partial || other.layer != fabric->layer || other.cause || other.pair_count == 0 ||
          gravity(other) > gravity(*fabric) || !endpoints.contains(other.endpoints[0]))
        return false;
      if (other.kind == FindingKind::host && !has_fact<sign::MostlyWith>(fabric->signs))
        fabric->signs.emplace_back(sign::MostlyWith{other.endpoints[0]});
      if (other.metric == Metric::bandwidth && other.measured && !fabric->measured &&
          !has_fact<sign::AlsoSlowPaths>(fabric->signs))
        fabric->signs.emplace_back(sign::AlsoSlowPaths{*other.measured / other.expected.value()});
      return true;
    };
    faults.erase(std::remove_if(std::next(fabric), faults.end(), is_part_of_it), faults.end());
  }
}

}  // namespace

void merge_and_rank(std::vector<Fault>& faults) {
  merge_into_many_paths(faults);
  std::ranges::stable_sort(faults, {}, [](const Fault& fault) {
    return std::pair{fault.layer, -depth(fault)};
  });
  std::vector<Fault> kept;
  std::map<std::tuple<FindingKind, std::set<std::string>, int>, std::vector<std::size_t>> places;
  for (Fault& fault : faults) {
    auto& earlier = places[{fault.kind, {fault.hosts.begin(), fault.hosts.end()}, gravity(fault)}];
    const auto same = std::ranges::find_if(earlier, [&](std::size_t i) {
      // Latency is a round trip, so its direction says nothing.
      const bool same_way = kept[i].direction == fault.direction ||
                            kept[i].direction == Direction::both || kept[i].metric != fault.metric;
      return same_way && covers(kept[i], fault);
    });
    if (same == earlier.end()) {
      earlier.push_back(kept.size());
      kept.push_back(std::move(fault));
      continue;
    }
    note_also(kept[*same], fault);
  }
  faults = std::move(kept);
  std::ranges::stable_sort(faults, std::greater(), [](const Fault& fault) {
    return std::pair{gravity(fault), fault.reach};
  });
}

}  // namespace commgauge

// What a fact of the diagnosis is about.
#pragma once

#include <set>
#include <string>
#include <variant>
#include <vector>

#include "commgauge/diagnosis.hpp"
#include "results/text.hpp"

namespace commgauge {

using Names = std::vector<std::string>;  // of hosts, endpoints, devices or files

struct ByName {
  bool operator()(const std::string& a, const std::string& b) const { return natural_less(a, b); }
};
using Hosts = std::set<std::string, ByName>;

struct SomePairs {
  std::vector<NamedPair> first;  // a few
  std::size_t count = 0;

  bool operator==(const SomePairs&) const = default;
};

// The pairs of one test on one path, inside hosts or between them.
struct LinkSet {
  bool on_gpus = false;
  bool local = false;
  PairTest test = {};
  bool is_after_collectives = false;
};

// The collectives of one path, on groups of one size.
struct CollectiveSet {
  bool on_gpus = false;
  int nodes = 0;  // 0 if it is not known
};

// The pairs that ran in the phase `all_rails` or `across_rails`.
struct RailSet {
  bool on_gpus = false;
  CheckPhase phase = CheckPhase::all_rails;
};

// The fact of that type, if it is the one that a variant holds, or a variant inside that.
template <class Fact, class Any>
const Fact* fact_in(const Any& any) {
  if constexpr (std::is_same_v<Fact, Any>) {
    return &any;
  } else if constexpr (requires { any.valueless_by_exception(); }) {
    return std::visit([](const auto& one) { return fact_in<Fact>(one); }, any);
  } else {
    return nullptr;
  }
}

template <class Fact, class Any>
bool has_fact(const std::vector<Any>& facts) {
  return std::ranges::any_of(facts, [](const Any& one) { return fact_in<Fact>(one) != nullptr; });
}

}  // namespace commgauge

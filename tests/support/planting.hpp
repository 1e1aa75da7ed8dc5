// Holds a diagnosis to the sensitivity that it states.
#pragma once

#include "support/synthetic.hpp"

namespace commgauge::testing {

// The records that `hits` picks keep this share of their rate. Latencies stay as they are.
template <class Hits>
void slow_down(Results& results, double share, Hits hits) {
  for (Record& record : results.records) {
    if (record.op != Operation::latency && record.time_us && hits(record)) *record.time_us /= share;
  }
}

inline bool finds_endpoint(const Assessment& assessment, std::string_view name) {
  return std::ranges::any_of(assessment.faults, [&](const Fault& fault) {
    return std::ranges::count(fault.endpoints, name) > 0;
  });
}

struct PlantedFaults {
  int planted = 0;
  int found = 0;

  // Slows each endpoint in each direction, and each pair, by what the diagnosis claims to find. Of
  // many, it takes one in `every`.
  void try_on(const Results& results, int every = 1) {
    const Assessment assessment = assess(results);
    if (assessment.decisions.verdict == Verdict::fail) return;
    const auto [endpoint, pair] = assessment.sensitivity;
    std::set<std::pair<std::string, std::string>> pairs;
    std::set<std::string> endpoints;
    for (const Record& record : results.records) {
      if (!is_link(record) || record.op == Operation::latency || record.phase) continue;
      pairs.emplace(record.src.str(), record.dst.str());
      endpoints.insert({record.src.str(), record.dst.str()});
    }
    const auto plant = [&](std::optional<double> loss, const std::string& name, auto hits) {
      if (!loss || ++turn_ % every != 0) return;
      Results faulty = results;
      slow_down(faulty, 1 - *loss, hits);
      ++planted;
      found += finds_endpoint(assess(faulty), name) ? 1 : 0;
    };
    for (const std::string& name : endpoints) {
      const auto sends = [&](const Record& record) { return record.src == name; };
      const auto receives = [&](const Record& record) { return record.dst == name; };
      plant(endpoint, name,
            [&](const Record& record) { return sends(record) || receives(record); });
      if (!pairs.contains({pairs.begin()->second, pairs.begin()->first})) continue;
      plant(endpoint, name, sends);
      plant(endpoint, name, receives);
    }
    for (const auto& ends : pairs) {
      plant(pair, ends.first, [&](const Record& record) {
        return record.src == ends.first && record.dst == ends.second;
      });
    }
  }

  [[nodiscard]] double share() const { return static_cast<double>(found) / planted; }

 private:
  int turn_ = 0;
};

}  // namespace commgauge::testing

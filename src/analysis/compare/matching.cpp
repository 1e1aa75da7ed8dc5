#include "analysis/compare/matching.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "commgauge/pairs.hpp"
#include "results/side_times.hpp"
#include "results/statistics.hpp"

namespace commgauge {
namespace {

// Tools round a size down to whole blocks, each in its own way.
constexpr double size_tolerance = 0.01;

using Sweep = std::vector<const Record*>;
using Sweeps = std::map<Variant, Sweep>;
using Kind = decltype(Variant().kind());
using Pair = std::pair<std::string_view, std::string_view>;
using Sides = std::array<std::map<Pair, Sweep>, 2>;

Pair pair_of(const Record& record) {
  const Pair pair{record.src.view(), record.dst.view()};
  const bool has_direction = record.op == Operation::bandwidth || has(record.op, trait::one_sided);
  return has_direction || pair.first < pair.second ? pair : Pair{pair.second, pair.first};
}

// `links` shortens its messages on a link that is slow, as far as they still fill it. So a link
// that became slow has no size in common with itself, and is compared by its time for each byte.
bool is_rate(const Record& record) {
  return record.op == Operation::bandwidth && is_link(record) && record.method->concurrent &&
         record.method->tool.empty();
}

// By size, then by launch.
using Times = std::map<Bytes, std::map<int, std::array<std::vector<double>, 2>>>;

Times times_of(const Sweep& sweep, std::optional<Bytes> common_size) {
  Times times;
  for (const Record* record : sweep) {
    // Some tools print such rows for collectives, which then do nothing.
    const bool is_empty =
        record->bytes == 0 && record->op != Operation::latency && !has(record->op, trait::sizeless);
    if (record->status != Status::ok || !record->time_us || is_empty) continue;
    const Bytes bytes = common_size.value_or(record->bytes);
    const double scale =
        common_size ? static_cast<double>(bytes) / static_cast<double>(record->bytes) : 1;
    times[bytes][record->run].at(is_recheck(*record) ? 1 : 0).push_back(*record->time_us * scale);
  }
  return times;
}

std::vector<Sample> samples_of(const Times::mapped_type& launches) {
  std::vector<Sample> samples;
  for (const auto& [run, times] : launches) {
    const auto& [first, rechecks] = times;
    double time_us = first.empty() ? rechecks[0] : median(first);
    for (const double recheck : rechecks) time_us = std::min(time_us, recheck);
    samples.push_back({run, std::log(time_us)});
  }
  return samples;
}

// The size that `links` chose by itself, if it did so for each launch.
std::optional<Bytes> size_for_rates(const std::array<const Sweep*, 2>& sweeps) {
  Bytes largest = 0;
  for (const Sweep* sweep : sweeps) {
    std::map<int, Bytes> size_in_run;
    for (const Record* record : *sweep) {
      if (!is_rate(*record)) return std::nullopt;
      if (is_recheck(*record) || record->status != Status::ok) continue;
      if (size_in_run.try_emplace(record->run, record->bytes).first->second != record->bytes) {
        return std::nullopt;
      }
      largest = std::max(largest, record->bytes);
    }
  }
  return largest > 0 ? std::optional(largest) : std::nullopt;
}

bool has_failed(const Record* record) {
  return record->status == Status::failed || record->status == Status::timeout;
}

std::vector<int> short_runs_of(const Sweep& sweep) {
  std::map<int, Bytes> ends;
  Bytes longest = 0;
  for (const Record* record : sweep) {
    longest = std::max(longest, ends[record->run] = std::max(ends[record->run], record->bytes));
  }
  std::vector<int> runs;
  for (const auto& [run, end] : ends) {
    if (static_cast<double>(end) < (1 - size_tolerance) * static_cast<double>(longest))
      runs.push_back(run);
  }
  return runs;
}

class Matcher {
 public:
  Matching run(const std::array<const Results*, 2>& results) {
    std::map<Kind, Sides> kinds;
    std::map<Kind, Sides> side_kinds;
    for (std::size_t side = 0; side < 2; ++side) {
      for (const Record& record : results.at(side)->records) {
        // A later look at a link was under other conditions, and matters only if it failed.
        if (record.phase && record.status == Status::ok) continue;
        kinds[variant_of(record).kind()].at(side)[pair_of(record)].push_back(&record);
        if (const auto more = side_time_of(record)) {
          side_kinds[variant_of(*more).kind()].at(side)[pair_of(record)].push_back(
              &matching_.side_times.emplace_back(*more));
        }
      }
    }
    for (auto& [kind, sides] : kinds) match_kind(sides);
    // A side that has the sweep without its second figure has lost nothing.
    for (auto& [kind, sides] : side_kinds) {
      if (!sides[0].empty() && !sides[1].empty()) match_kind(sides);
    }
    return std::move(matching_);
  }

 private:
  void match_kind(Sides& sides) {
    // One pair against another is a comparison of those hosts. In a matrix, each keeps its place.
    if (sides[0].size() == 1 && sides[1].size() == 1) {
      return match_sweeps(sides[0].begin()->second, sides[1].begin()->second, false);
    }
    for (const auto& [pair, records] : sides[0]) sides[1].try_emplace(pair);
    for (const auto& [pair, records] : sides[1]) {
      match_sweeps(sides[0][pair], records, !pair.first.empty());
    }
  }

  static std::vector<Variant> variants_in(const Sweeps& sweeps) {
    std::vector<Variant> variants;
    for (const auto& entry : sweeps) variants.push_back(entry.first);
    return variants;
  }

  void match_sweeps(const Sweep& baseline, const Sweep& candidate, bool is_link) {
    std::array<Sweeps, 2> sweeps{split(baseline), split(candidate)};
    const std::array variants{variants_in(sweeps[0]), variants_in(sweeps[1])};
    for (std::size_t i = 0; const auto& other : counterparts(variants[0], variants[1])) {
      const Variant& own = variants[0][i++];
      if (!other) continue;
      add_profile(
          {&sweeps[0].extract(own).mapped(), &sweeps[1].extract(variants[1][*other]).mapped()},
          is_link);
    }
    for (std::size_t side = 0; side < 2; ++side) {
      for (const auto& [variant, sweep] : sweeps.at(side)) {
        const auto failed = std::ranges::find_if(sweep, has_failed);
        matching_.unmatched.at(side).push_back(failed == sweep.end() ? sweep[0] : *failed);
      }
    }
  }

  // A run that died early does not know its type, and belongs with the launches that do.
  static Sweeps split(const Sweep& records) {
    Sweeps sweeps;
    for (const Record* record : records) {
      if (!has_failed(record)) sweeps[variant_of(*record)].push_back(record);
    }
    for (const Record* record : records) {
      if (!has_failed(record)) continue;
      const Variant own = variant_of(*record);
      const std::vector<Variant> known = variants_in(sweeps);
      const auto near = nearest(own, known);
      sweeps[near && are_alike(own, known[*near]) ? known[*near] : own].push_back(record);
    }
    return sweeps;
  }

  void add_profile(const std::array<const Sweep*, 2>& sweeps, bool is_link) {
    Profile profile{.examples = {sweeps[0]->front(), sweeps[1]->front()}, .is_link = is_link};
    const auto common_size = size_for_rates(sweeps);
    const Times baseline = times_of(*sweeps[0], common_size);
    Times candidate = times_of(*sweeps[1], common_size);
    for (const auto& [bytes, launches] : baseline) {
      const auto slack = static_cast<Bytes>(static_cast<double>(bytes) * size_tolerance);
      auto other = candidate.find(bytes);
      if (other == candidate.end()) other = candidate.lower_bound(bytes - slack);
      if (other == candidate.end() || other->first > bytes + slack ||
          (other->first != bytes && baseline.contains(other->first))) {
        profile.lone_sizes[0].push_back(bytes);
        continue;
      }
      profile.rows.push_back({bytes, {samples_of(launches), samples_of(other->second)}});
      candidate.erase(other);
    }
    for (const auto& entry : candidate) profile.lone_sizes[1].push_back(entry.first);
    if (!common_size) profile.short_runs = {short_runs_of(*sweeps[0]), short_runs_of(*sweeps[1])};
    std::ranges::copy_if(*sweeps[0], std::back_inserter(profile.old_failures), has_failed);
    for (const Record* record : *sweeps[1]) {
      const auto fails_as_early = [&](const Record* old) {
        return has_failed(old) && old->bytes <= record->bytes;
      };
      if (has_failed(record) && std::ranges::none_of(*sweeps[0], fails_as_early)) {
        profile.new_failures.push_back(record);
      }
    }
    matching_.profiles.push_back(std::move(profile));
  }

  Matching matching_;
};

}  // namespace

Matching match(const Results& baseline, const Results& candidate) {
  return Matcher().run({&baseline, &candidate});
}

}  // namespace commgauge

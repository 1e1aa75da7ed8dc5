#include "analysis/history/nights.hpp"

#include <unordered_map>
#include <unordered_set>

#include "results/hashing.hpp"

namespace commgauge {
namespace {

// Nobody repairs a host in a shorter pause, so the launches on both sides of it are repeats.
constexpr double longest_pause_s = 10 * 60;
// Without this, a job that runs every few minutes would make one night of all its runs.
constexpr double longest_sitting_s = 2 * 3600;

using HashSet = std::unordered_set<std::uint64_t>;

bool overlap_mostly(const HashSet& a, const HashSet& b) {
  const HashSet& small = a.size() < b.size() ? a : b;
  const HashSet& large = a.size() < b.size() ? b : a;
  const auto shared =
      std::ranges::count_if(small, [&](std::uint64_t hash) { return large.contains(hash); });
  return shared > 0 && 2 * shared >= std::ssize(small);
}

// Each test with each pair, and with each endpoint that has enough peers to be judged by them.
// Two samples of the pairs share few of the first, and all of the second.
struct MeasuredSet {
  HashSet pairs;
  HashSet endpoints;

  [[nodiscard]] bool repeats(const MeasuredSet& other) const {
    return overlap_mostly(pairs, other.pairs) || overlap_mostly(endpoints, other.endpoints);
  }
  void add(MeasuredSet more) {
    pairs.merge(more.pairs);
    endpoints.merge(more.endpoints);
  }
};

// One for each part.
std::vector<MeasuredSet> measured_in(const Results& results, std::span<const RunPart> parts) {
  std::vector<MeasuredSet> sets(parts.size());
  std::vector<std::unordered_map<std::uint64_t, std::array<int, 2>>> peers(parts.size());
  std::unordered_map<int, std::size_t> part_of_launch;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    for (const int launch : parts[i].launches) part_of_launch[launch] = i;
  }
  for (const Record& record : results.records) {
    const auto place = part_of_launch.find(record.run);
    if (place == part_of_launch.end()) continue;
    MeasuredSet& set = sets[place->second];
    const std::uint64_t test = hash_of(record.op, record.backend, record.memory, record.ranks,
                                       record.method->tool.index(), record.method->test.index());
    if (!is_link(record)) {
      const std::vector<std::string>& hosts = run_of(results, record.run).hosts;
      set.pairs.insert(hash_of(test, hosts.empty() ? 0 : std::hash<std::string>{}(hosts[0])));
      continue;
    }
    if (!set.pairs.insert(hash_of(test, record.src.index(), record.dst.index())).second) continue;
    for (std::size_t way = 0; way < 2; ++way) {
      const std::uint64_t end = hash_of(test, (way == 0 ? record.src : record.dst).index());
      std::array<int, 2>& counts = peers[place->second][end];
      ++counts.at(way);
      if (std::min(counts[0], counts[1]) >= 2) set.endpoints.insert(end);
    }
  }
  return sets;
}

void add_launches(RunPart& part, const RunPart& more) {
  part.launches.insert(part.launches.end(), more.launches.begin(), more.launches.end());
}

// The dated runs, joined where one follows another at once. The latest come first.
std::vector<RunPart> sittings_of(const Results& day, std::span<const RunPart> runs) {
  std::vector<RunPart> sittings;
  double next_start_s = 0;
  for (auto run = runs.rbegin(); run != runs.rend() && run->stamp.time_s; ++run) {
    const double start_s = run->stamp.time_s.value_or(0);
    if (sittings.empty() || next_start_s - end_of(day, run->launches) > longest_pause_s ||
        sittings.back().stamp.time_s > start_s + longest_sitting_s)
      sittings.push_back({run->stamp, {}});
    add_launches(sittings.back(), *run);
    next_start_s = start_s;
  }
  return sittings;
}

// A hash of what each run tested, if all are of one or two hosts. Else nothing.
std::vector<std::uint64_t> pieces_in(std::span<const RunOutline> runs,
                                     std::span<const std::size_t> day) {
  std::vector<std::uint64_t> pieces;
  for (const std::size_t index : day) {
    std::unordered_set<Label> hosts;
    std::uint64_t hash = 0;
    for (const TestedPart& part : runs[index].parts) {
      hosts.insert(part.host);
      if (hosts.size() > 2) return {};
      hash = hash_of(hash, part.host.index(), part.rail.index(), part.kind.path, part.kind.aspect);
    }
    pieces.push_back(hash);
  }
  return pieces;
}

// A sweep with a file for each pair or host may take several days. An outline has no direction, so
// a piece is new until it has been seen twice.
void join_slow_sweeps(std::span<const RunOutline> runs,
                      std::vector<std::vector<std::size_t>>& days) {
  std::vector<std::vector<std::size_t>> joined;
  std::unordered_multiset<std::uint64_t> so_far;
  for (const std::vector<std::size_t>& day : days) {
    const std::vector<std::uint64_t> pieces = pieces_in(runs, day);
    const auto old =
        std::ranges::count_if(pieces, [&](std::uint64_t hash) { return so_far.count(hash) > 1; });
    if (so_far.empty() || 2 * old >= std::ssize(pieces)) {
      joined.emplace_back();
      so_far.clear();
    }
    joined.back().insert(joined.back().end(), day.begin(), day.end());
    so_far.insert(pieces.begin(), pieces.end());
  }
  days = std::move(joined);
}

}  // namespace

std::vector<std::vector<std::size_t>> days_of(std::span<const RunOutline> runs) {
  std::vector<std::size_t> dated;
  std::vector<std::size_t> undated;
  for (std::size_t i = 0; i < runs.size(); ++i)
    (runs[i].stamp.time_s ? dated : undated).push_back(i);
  std::ranges::stable_sort(dated, std::greater(),
                           [&](std::size_t i) { return runs[i].stamp.time_s; });
  const auto start_of = [&](std::size_t i) { return runs[i].stamp.time_s.value_or(0); };
  std::vector<std::vector<std::size_t>> days;
  for (const std::size_t index : dated) {
    const bool joins = !days.empty() && [&] {
      const bool goes_on = start_of(days.back().back()) - runs[index].end_s <= longest_pause_s;
      return start_of(days.back()[0]) - start_of(index) <= (goes_on ? 2 : 1) * longest_night_s;
    }();
    if (!joins) days.emplace_back();
    days.back().push_back(index);
  }
  join_slow_sweeps(runs, days);
  if (days.empty()) days.emplace_back();
  days[0].insert(days[0].end(), undated.begin(), undated.end());
  for (std::vector<std::size_t>& day : days) std::ranges::sort(day);
  return days;
}

std::vector<RunPart> runs_in_order(const Results& results) {
  std::vector<RunPart> runs = runs_in(results);
  std::vector<RunStamp> stamps;
  for (const RunPart& run : runs) stamps.push_back(run.stamp);
  std::vector<RunPart> ordered;
  for (const std::size_t index : order_of(stamps)) ordered.push_back(std::move(runs[index]));
  std::ranges::stable_partition(ordered, [](const RunPart& run) { return !run.stamp.time_s; });
  return ordered;
}

std::vector<Results> nights_of(Results day) {
  const std::vector<RunPart> runs = runs_in_order(day);
  const std::vector<RunPart> sittings = sittings_of(day, runs);
  std::vector<RunPart> nights;
  if (sittings.size() > 1) {
    MeasuredSet so_far;
    for (std::size_t i = 0; MeasuredSet & own : measured_in(day, sittings)) {
      if (nights.empty() || own.repeats(so_far)) {
        nights.emplace_back();
        so_far = {};
      }
      add_launches(nights.back(), sittings[i++]);
      so_far.add(std::move(own));
    }
  }
  std::vector<Results> split;
  if (nights.size() < 2) {
    split.push_back(std::move(day));
    return split;
  }
  for (const RunPart& run : runs) {
    if (!run.stamp.time_s) add_launches(nights[0], run);
  }
  for (RunPart& night : nights) std::ranges::sort(night.launches);
  split = split_into(day, nights);
  for (Coverage& entry : day.unread) {
    const auto own = std::ranges::find_if(split, [&](const Results& night) {
      return !entry.started.empty() &&
             std::ranges::count(night.provenance, entry.started, &Provenance::started) > 0;
    });
    (own == split.end() ? split[0] : *own).unread.push_back(std::move(entry));
  }
  return split;
}

std::optional<Results> last_repeat_of(const Results& night) {
  const std::vector<RunPart> runs = runs_in_order(night);
  if (runs.size() < 2) return std::nullopt;
  std::array<RunPart, 2> parts{runs.back(), {}};
  for (const RunPart& run : std::span(runs).first(runs.size() - 1)) add_launches(parts[1], run);
  const std::vector<MeasuredSet> sets = measured_in(night, parts);
  if (sets[0].endpoints.empty() || !sets[0].repeats(sets[1])) return std::nullopt;
  return std::move(split_into(night, std::span(parts).first(1))[0]);
}

}  // namespace commgauge

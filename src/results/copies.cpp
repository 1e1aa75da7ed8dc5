#include "results/copies.hpp"

#include <cmath>
#include <numeric>
#include <set>

#include "results/hashing.hpp"
#include "results/text.hpp"

namespace commgauge {
namespace {

// Two short logs with few digits may well agree by chance.
constexpr std::size_t telling_times = 4;
// Files keep ten digits of a time.
constexpr double rounding_of_files = 1e-9;

bool are_one_launch(const Fingerprint& a, const Fingerprint& b) {
  if (a.hosts && b.hosts && a.hosts != b.hosts) return false;
  for (std::size_t i = 0; i < a.times.size(); ++i) {
    if (std::abs(a.times.at(i) - b.times.at(i)) > rounding_of_files * a.times.at(i)) return false;
  }
  if (a.start_s && b.start_s) return a.start_s == b.start_s;
  return a.is_telling && a.origin != b.origin;
}

// The likeliest originals first.
std::vector<std::size_t> by_originality(std::span<const FingerprintedRun> runs) {
  std::vector<std::size_t> order(runs.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, natural_less,
                           [&](std::size_t i) -> std::string_view { return runs[i].name; });
  std::ranges::stable_sort(order, {}, [&](std::size_t i) {
    const std::vector<Fingerprint>& launches = runs[i].launches;
    return std::tuple(~launches.size(), !launches.empty() && launches[0].is_imported,
                      !launches.empty() && !launches[0].start_s, runs[i].name.size());
  });
  return order;
}

}  // namespace

std::vector<Fingerprint> fingerprints_of(const Results& results) {
  std::vector<Fingerprint> prints;
  for (const Provenance& launch : results.provenance) {
    Fingerprint& print = prints.emplace_back();
    print.start_s = seconds_of(launch.started);
    print.origin = launch.imported_from + '\n' + launch.source.path;
    print.is_imported = !launch.imported_from.empty();
    for (const Label host : launch.hosts)
      print.hosts = print.hosts.value_or(0) + hash_of(host.index());
  }
  std::vector<std::set<double>> times(prints.size());
  for (const Record& record : results.records) {
    const auto run = static_cast<std::size_t>(record.run);
    if (run >= prints.size()) continue;
    Fingerprint& print = prints[run];
    const std::uint64_t hash =
        hash_of(record.op, record.src.index(), record.dst.index(), record.bytes, record.status);
    print.subjects += hash;
    if (!record.time_us) continue;
    // The root keeps one long time from drowning the short ones.
    const double root = std::sqrt(*record.time_us);
    print.times[0] += root * static_cast<double>(1 + (hash & 0xffffU));
    print.times[1] += root * static_cast<double>(1 + (hash >> 48U));
    if (print.is_telling) continue;
    times[run].insert(*record.time_us);
    print.is_telling = times[run].size() >= telling_times;
  }
  return prints;
}

std::vector<std::optional<std::size_t>> find_originals(std::span<const FingerprintedRun> runs) {
  std::vector<std::optional<std::size_t>> originals(runs.size());
  using Key = std::pair<std::uint64_t, double>;
  std::multimap<Key, std::pair<const Fingerprint*, std::size_t>> kept;
  const auto holder_of = [&](const Fingerprint& print) -> std::optional<std::size_t> {
    const double margin = rounding_of_files * print.times[0];
    const auto end = kept.upper_bound({print.subjects, print.times[0] + margin});
    for (auto at = kept.lower_bound({print.subjects, print.times[0] - margin}); at != end; ++at) {
      if (are_one_launch(print, *at->second.first)) return at->second.second;
    }
    return std::nullopt;
  };
  for (const std::size_t run : by_originality(runs)) {
    const std::vector<Fingerprint>& launches = runs[run].launches;
    if (!launches.empty() && std::ranges::all_of(launches, [&](const Fingerprint& print) {
          return holder_of(print).has_value();
        })) {
      originals[run] = holder_of(launches[0]);
      continue;
    }
    for (const Fingerprint& print : launches) {
      if (print.start_s || print.is_telling)
        kept.emplace(Key{print.subjects, print.times[0]}, std::pair{&print, run});
    }
  }
  return originals;
}

}  // namespace commgauge

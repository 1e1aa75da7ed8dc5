#include "formats/copied_runs.hpp"

#include <fmt/format.h>

#include "results/copies.hpp"

namespace commgauge {

Coverage coverage_of_copy(const std::string& copy, const std::string& original) {
  return {copy, CoverageStatus::absent,
          copy == original ? fmt::format("{} holds the same run twice. It is counted once.", copy)
                           : fmt::format("{} holds a copy of the run in {}, which is counted once.",
                                         copy, original)};
}

void count_copies_once(Results& results) {
  if (results.provenance.size() < 2) return;
  std::vector<FingerprintedRun> launches;
  for (Fingerprint& print : fingerprints_of(results))
    launches.push_back({file_of(results.provenance[launches.size()]), {std::move(print)}});
  const std::vector<std::optional<std::size_t>> originals = find_originals(launches);
  RunPart kept;
  for (std::size_t i = 0; i < launches.size(); ++i) {
    const std::optional<std::size_t> original = originals[i];
    if (!original) {
      kept.launches.push_back(static_cast<int>(i));
      continue;
    }
    Coverage entry = coverage_of_copy(launches[i].name, launches[*original].name);
    if (results.unread.empty() || results.unread.back() != entry)
      results.unread.push_back(std::move(entry));
  }
  if (kept.launches.size() == launches.size()) return;
  Results once = std::move(split_into(results, {&kept, 1})[0]);
  once.unread = std::move(results.unread);
  results = std::move(once);
}

}  // namespace commgauge

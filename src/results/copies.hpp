// Tells a copy of a launch, in whatever format, from another launch.
#pragma once

#include "results/runs.hpp"

namespace commgauge {

// What stays of a launch when its file is copied, sorted or turned into CSV.
struct Fingerprint {
  std::uint64_t subjects = 0;     // a hash of what its records measured
  std::array<double, 2> times{};  // sums with scattered weights, since CSV rounds the last digits
  bool is_telling = false;        // it has too many different times for two launches to share them
  std::optional<double> start_s;
  std::optional<std::uint64_t> hosts;  // a hash, if it lists them
  std::string origin;                  // the files that it came through
  bool is_imported = false;
};

// One for each launch.
std::vector<Fingerprint> fingerprints_of(const Results& results);

struct FingerprintedRun {
  std::string name;
  std::vector<Fingerprint> launches;
};

// For each run that holds only launches of others, the index of one of those. Of equal runs, the
// one that knows most about itself is the original.
std::vector<std::optional<std::size_t>> find_originals(std::span<const FingerprintedRun> runs);

}  // namespace commgauge

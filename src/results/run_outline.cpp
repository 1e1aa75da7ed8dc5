#include "results/run_outline.hpp"

#include <bit>
#include <unordered_map>

#include "results/statistics.hpp"

namespace commgauge {
namespace {

using Aspect = TestKind::Aspect;

// Whether an endpoint has had two different peers.
struct PeerCount {
  Endpoint first;
  bool has_two = false;

  void add(Endpoint peer) {
    if (first.empty()) first = peer;
    has_two = has_two || peer != first;
  }
};

struct PartTally {
  TestedPart part;
  PartEvidence evidence;
  std::array<PeerCount, 2> peers;  // sent to, and received from
};

class PartTallies {
 public:
  PartTally& add(Endpoint endpoint, TestKind kind, bool is_measured, const Provenance& launch) {
    const std::uint64_t key =
        std::uint64_t{endpoint.index()} << 24U | std::uint64_t{kind.length} << 16U |
        static_cast<std::uint64_t>(kind.path) << 8U | static_cast<std::uint64_t>(kind.aspect);
    const auto [entry, is_new] = tallies_.try_emplace(key);
    PartTally& tally = entry->second;
    if (is_new) tally.part = part_of(endpoint, kind);
    tally.evidence.is_measured |= is_measured;
    tally.evidence.is_finished |= is_measured && launch.state == RunState::complete;
    return tally;
  }

  void add_link(const Record& record, TestKind kind, const Provenance& launch) {
    const bool is_measured = record.status != Status::skipped;
    for (std::size_t way = 0; way < 2; ++way) {
      PartTally& tally = add(way == 0 ? record.src : record.dst, kind, is_measured, launch);
      if (record.status != Status::ok || !is_first_measurement(record)) continue;
      const Endpoint peer = way == 0 ? record.dst : record.src;
      tally.peers.at(way).add(peer);
      if (record.op != Operation::bandwidth) tally.peers.at(1 - way).add(peer);
    }
  }

  [[nodiscard]] std::map<TestedPart, PartEvidence> parts() const {
    std::map<TestedPart, PartEvidence> parts;
    for (const auto& [key, tally] : tallies_) {
      PartEvidence& evidence = parts[tally.part];
      evidence.is_measured |= tally.evidence.is_measured;
      evidence.is_finished |= tally.evidence.is_finished;
      evidence.has_two_peers |= tally.peers[0].has_two && tally.peers[1].has_two;
    }
    return parts;
  }

 private:
  std::unordered_map<std::uint64_t, PartTally> tallies_;
};

TestKind::Path path_of(BackendKind backend, MemoryKind memory) {
  using Path = TestKind::Path;
  if (memory != MemoryKind::host || backend == BackendKind::nccl) return Path::gpu;
  return backend == BackendKind::gloo ? Path::gloo : Path::host;
}

}  // namespace

TestKind test_kind_of(const Record& record, bool is_link, bool is_local) {
  // A round trip of a large message measures bandwidth.
  const bool is_latency = record.op == Operation::latency && record.bytes < 64 * kibibyte;
  return {path_of(record.backend, record.memory), !is_link     ? Aspect::other
                                                  : is_local   ? Aspect::local_links
                                                  : is_latency ? Aspect::latency
                                                               : Aspect::bandwidth};
}

TestKind test_kind_of(const Record& record) {
  return test_kind_of(record, is_link(record), record.src.host() == record.dst.host());
}

std::uint8_t length_class(double seconds) {
  return static_cast<std::uint8_t>(
      std::bit_width(static_cast<std::uint32_t>(std::clamp(seconds, 0.0, 1e9))));
}

std::vector<TestKind> soak_kinds_of(const Provenance& launch) {
  std::vector<TestKind> kinds;
  for (const Soak& soak : launch.soaks) {
    for (std::uint8_t length = 0; length <= length_class(soak.duration_s); ++length)
      kinds.push_back({path_of(soak.backend, soak.memory), Aspect::soak, length});
  }
  return kinds;
}

TestedPart part_of(Endpoint endpoint, TestKind kind) {
  const bool has_rail = kind.is_of_links() && endpoint.local_rank() != 0;
  return {endpoint.host(), has_rail ? endpoint.rail() : Label(), kind};
}

std::map<TestedPart, PartEvidence> parts_tested_in(const Results& results) {
  PartTallies tallies;
  std::set<std::tuple<int, TestKind, bool>> of_all_hosts;
  for (const Record& record : results.records) {
    const TestKind kind = test_kind_of(record);
    const Provenance& launch = run_of(results, record.run);
    const bool is_measured = record.status != Status::skipped;
    if (kind.is_of_links()) {
      tallies.add_link(record, kind, launch);
    } else if (!record.src.empty()) {
      tallies.add(record.src, kind, is_measured, launch);
    } else if (of_all_hosts.emplace(record.run, kind, is_measured).second) {
      for (const std::string& host : launch.hosts) tallies.add(host, kind, is_measured, launch);
    }
  }
  for (const Provenance& launch : results.provenance) {
    for (const RankInfo& rank : launch.ranks) {
      if (rank.hardware) tallies.add(rank.host, {.aspect = Aspect::hardware}, true, launch);
    }
    for (const TestKind kind : soak_kinds_of(launch)) {
      for (const std::string& host : launch.hosts) tallies.add(host, kind, true, launch);
    }
  }
  std::map<TestedPart, PartEvidence> parts = tallies.parts();
  for (const Provenance& launch : results.provenance) {
    for (const Label host : launch.hosts) {
      const auto first = parts.lower_bound({host, {}, {.aspect = Aspect::bandwidth}});
      if (first == parts.end() || first->first.host != host) parts.try_emplace({host, {}, {}});
    }
  }
  return parts;
}

bool LinkRateSample::wants(TestKind kind) const {
  constexpr std::size_t enough = 2048;
  return kind.aspect == Aspect::bandwidth &&
         GBps_.at(static_cast<std::size_t>(kind.path)).size() < enough;
}

void LinkRateSample::add(const Record& form, TestKind kind, double time_us) {
  if (time_us <= 0 || !wants(kind)) return;
  GBps_.at(static_cast<std::size_t>(kind.path))
      .push_back(static_cast<double>(form.bytes) / time_us / 1e3);
}

PathRates LinkRateSample::rates() const {
  PathRates rates{};
  std::ranges::transform(GBps_, rates.begin(), [](const std::vector<double>& sample) {
    return sample.empty() ? 0 : order_statistic(sample, 0.9);
  });
  return rates;
}

PathRates link_rates_of(const Results& results) {
  LinkRateSample sample;
  for (const Record& record : results.records)
    sample.add(record, test_kind_of(record), record.time_us.value_or(0));
  return sample.rates();
}

double end_of(const Results& results, std::span<const int> launches) {
  double end_s = 0;
  for (const int index : launches) {
    const Provenance& launch = run_of(results, index);
    if (const auto start_s = seconds_of(launch.started))
      end_s = std::max(end_s, *start_s + launch.duration_s);
  }
  return end_s;
}

}  // namespace commgauge

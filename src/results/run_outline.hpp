// What a run tested, and roughly how fast its links were. It tells whether an old run is worth
// reading.
#pragma once

#include <functional>
#include <set>

#include "commgauge/pairs.hpp"
#include "results/runs.hpp"

namespace commgauge {

// A later test stands in for an earlier one of its kind, whichever tool made it.
struct TestKind {
  // Gloo sees TCP alone, and so says nothing of what MPI reaches over RDMA.
  enum class Path : std::uint8_t { host, gloo, gpu };
  // `other` is collectives and copies. `presence` is of a host that a run lists and never reached.
  enum class Aspect : std::uint8_t {
    bandwidth,
    latency,
    local_links,
    other,
    soak,
    hardware,
    presence
  };

  Path path = Path::host;
  Aspect aspect = Aspect::presence;
  std::uint8_t length = 0;  // of a soak, by length_class()

  [[nodiscard]] bool is_of_links() const { return aspect <= Aspect::local_links; }
  auto operator<=>(const TestKind&) const = default;
};

TestKind test_kind_of(const Record& record, bool is_link, bool is_local);
TestKind test_kind_of(const Record& record);

// Soaks whose lengths are within a factor of two count as equally long.
std::uint8_t length_class(double seconds);
// A soak stands in for shorter ones too, so it has a kind for each length up to its own.
std::vector<TestKind> soak_kinds_of(const Provenance& launch);

// One kind of test of one host, or for links of one of its rails.
struct TestedPart {
  Label host;
  Label rail;  // empty for the first
  TestKind kind;

  // The parts of one host lie together. Beyond that the order means nothing.
  bool operator<(const TestedPart& other) const {
    return std::tuple(host.index(), rail.index(), kind) <
           std::tuple(other.host.index(), other.rail.index(), other.kind);
  }
  bool operator==(const TestedPart&) const = default;
};

TestedPart part_of(Endpoint endpoint, TestKind kind);

struct PartEvidence {
  bool is_measured = false;    // not only skipped
  bool is_finished = false;    // by a launch that ran to its end
  bool has_two_peers = false;  // each way, so that a fault of its own would have shown
};

std::map<TestedPart, PartEvidence> parts_tested_in(const Results& results);

// About what the healthy pairs of hosts reach on each TestKind::Path, or 0 if none was measured.
using PathRates = std::array<double, 3>;

// Estimates those from the first records of a run.
class LinkRateSample {
 public:
  // The time is given apart, since a skimmed record is only a form that many share.
  void add(const Record& form, TestKind kind, double time_us);
  [[nodiscard]] bool wants(TestKind kind) const;
  [[nodiscard]] PathRates rates() const;

 private:
  std::array<std::vector<double>, std::tuple_size_v<PathRates>> GBps_;
};

PathRates link_rates_of(const Results& results);

struct RunOutline {
  RunStamp stamp;
  std::vector<TestedPart> parts;  // sorted. Of a file that was only skimmed, there may be too many
  double end_s = 0;
  PathRates link_GBps{};
};

// When the last of these launches ended, or 0 if they do not say.
double end_of(const Results& results, std::span<const int> launches);

// Runs that are read only once they are wanted. All that have no time are one entry.
struct RunShelf {
  std::vector<RunOutline> runs;
  std::vector<Coverage> unread;  // that belongs to no run
  // Joins some of `runs`, each of which can be taken once.
  std::function<Results(std::span<const std::size_t>)> take;
};

}  // namespace commgauge

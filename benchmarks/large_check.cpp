// `check --endpoints rails` on 1,024 synthetic hosts of 8 rails: what its sample of the pairs
// finds, and the time of the work that a simulator does not count. usage: large_check [ROUNDS
// [FABRICS [FIRST_SEED]]]; mistakes are listed on standard error.
#include <chrono>
#include <sstream>

#include "commgauge/formats.hpp"
#include "measure/job/schedule.hpp"
#include "report/html/report.hpp"
#include "support/fabrics.hpp"
#include "support/planting.hpp"

namespace {

using namespace commgauge;
using namespace commgauge::testing;

constexpr int hosts = 1024;
constexpr int rails = 8;

// Half are cabled in the order of their names, and in half a fault caps its pairs.
SyntheticFabric large_fabric(unsigned seed, FabricKind kind) {
  FabricShape shape = random_shape(seed);
  shape.hosts = hosts;
  shape.rails = rails;
  shape.per_leaf = seed % 2 == 0 ? 16 : 32;
  shape.in_order = seed % 4 < 2;
  shape.limits = seed % 8 < 4;
  shape.latency = shape.says_concurrent = true;
  return {seed, kind, shape};
}

Results measure(SyntheticFabric& fabric, int rounds) {
  std::vector<std::string> names;
  for (int rank = 0; rank < hosts * rails; ++rank) names.push_back(host_name(rank / rails));
  const Schedule schedule(Roster(names), {.endpoints = Endpoints::rails, .rounds = rounds});
  Results results;
  for (std::size_t slot = 0; slot < schedule.size(); ++slot) {
    for (const Pair pair : schedule.slot(slot)) fabric.measure(pair.src, pair.dst, results);
  }
  return results;
}

template <class Work>
void time_of(std::string_view what, Work work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
  fmt::print("{:20}{:.2f} s\n", what, taken.count());
}

void time_the_first_rank(int rounds) {
  SyntheticFabric fabric = large_fabric(1, FabricKind::several);
  Results results = measure(fabric, rounds);
  time_of("the light load", [&] { fabric.lighten(results); });
  fmt::print("{} records\n", results.records.size());
  Diagnosis diagnosis;
  time_of("a diagnosis", [&] { diagnosis = diagnose(results, fabric.options()); });
  time_of("the result file", [&] {
    std::ostringstream out;
    write_json(out, results);
  });
  time_of("the page", [&] { html::results_page({{"r.json", results, diagnosis}}, {}); });
}

// One NIC of each rail is slowed by just what the healthy fabric's verdict claims to find.
void try_the_claims(int rounds, unsigned first_seed, unsigned fabrics) {
  std::vector<double> claims;
  std::ptrdiff_t found = 0;
  for (unsigned seed = first_seed; seed < first_seed + fabrics; ++seed) {
    SyntheticFabric fabric = large_fabric(seed, FabricKind::healthy);
    Results results = measure(fabric, rounds);
    const double claim = fabric.lighten(results).sensitivity.endpoint.value();
    claims.push_back(100 * claim);
    std::vector<std::string> slowed;
    for (int rail = 0; rail < rails; ++rail) slowed.push_back(fabric.slow_a_nic(rail, 1 - claim));
    results = measure(fabric, rounds);
    const Assessment assessment = fabric.lighten(results);
    found += std::ranges::count_if(
        slowed, [&](const std::string& nic) { return finds_endpoint(assessment, nic); });
  }
  fmt::print("{:20}{:.0f} to {:.0f}% slow; {} of {} such NICs were found\n", "the claim",
             std::ranges::min(claims), std::ranges::max(claims), found, fabrics * rails);
}

}  // namespace

int main(int argc, char** argv) {
  const int rounds = argc > 1 ? std::stoi(argv[1]) : 15;
  const auto fabrics = static_cast<unsigned>(argc > 2 ? std::stoul(argv[2]) : 20);
  const auto first_seed = static_cast<unsigned>(argc > 3 ? std::stoul(argv[3]) : 100'000);
  time_the_first_rank(rounds);
  if (fabrics == 0) return 0;
  try_the_claims(rounds, first_seed, fabrics);
  const auto names = names_of(FabricKind{});
  for (std::size_t i = 0; i < names.size(); ++i) {
    testing::Score score;
    int passed = 0;
    int overclaimed = 0;
    for (unsigned seed = first_seed; seed < first_seed + fabrics; ++seed) {
      SyntheticFabric fabric = large_fabric(seed, static_cast<FabricKind>(i));
      Results results = measure(fabric, rounds);
      const Assessment assessment = fabric.lighten(results);
      if (assessment.decisions.verdict == Verdict::pass) {
        ++passed;
        overclaimed += assessment.sensitivity.endpoint.value_or(1) <= fabric.deepest_loss() ? 1 : 0;
      }
      score.add(assessment, fabric.truth(),
                fmt::format("{} {}, {}", names.at(i), seed, fabric.describe()));
    }
    fmt::print(stderr, "{}", score.mistakes);
    fmt::print(
        "{:20}{} faults named exactly, {} not, {} other findings; {} of {} pass, {} with a fault "
        "above the claim\n",
        names.at(i), score.right, score.missed, score.wrong, passed, fabrics, overclaimed);
  }
}

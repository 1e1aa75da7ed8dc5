// How often compare raises a false alarm, and how often it catches a loss. With a file of real
// launches of one unchanged system as its argument, it splits those at random instead.
#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "analysis/compare/compare.hpp"
#include "commgauge/formats.hpp"
#include "support/launches.hpp"
#include "support/slow_hosts.hpp"

namespace {

using namespace commgauge;

constexpr int trials = 2000;
constexpr double threshold = 0.05;

void print_rates(const std::string& name, const auto& trial) {
  std::array<double, 4> shares{};
  double alarms = 0;
  for (int i = 0; i < trials; ++i) {
    const ComparisonFacts comparison = trial();
    shares.at(static_cast<std::size_t>(comparison.verdict)) += 100.0 / trials;
    alarms += comparison.changes.empty() ? 0 : 100.0 / trials;
  }
  fmt::print("{:44}{:7.1f}{:8.1f}{:8.1f}{:14.1f}{:12.1f}\n", name, shares[0], shares[1], shares[2],
             shares[3], alarms);
}

void simulate(std::mt19937& random) {
  for (const double ratio : {1.0, 1.15}) {
    print_rates(fmt::format("7 against 1, ratio {}, 1% noise", ratio), [&] {
      const Results week = testing::launches_of({7, 0.01}, random);
      return comparison_facts(week, testing::launches_of({1, 0.01, 0.005, ratio}, random),
                              threshold);
    });
  }
  for (const int launches : {5, 3}) {
    for (const double ratio : {1.0, 1.2}) {
      for (const bool is_shared : {true, false}) {
        const testing::LaunchPlan before{launches, is_shared ? 0.03 : 0, is_shared ? 0.005 : 0.03};
        testing::LaunchPlan after = before;
        after.ratio = ratio;
        print_rates(fmt::format("{} launches, ratio {}, noise by {}", launches, ratio,
                                is_shared ? "launch" : "row"),
                    [&] {
                      const Results baseline = launches_of(before, random);
                      return comparison_facts(baseline, launches_of(after, random), threshold);
                    });
      }
    }
  }
}

// How often every slow host has its own row, with the right direction and ratio, and nothing else.
void slow_hosts(std::mt19937& random) {
  constexpr int matrices = 200;
  fmt::print("\n{:28}  any change in none  just the slow hosts, within 3%\n", "per cent");
  for (const int hosts : {8, 32}) {
    for (const double noise : {0.01, 0.03}) {
      std::array<int, 2> counts{};
      for (int trial = 0; trial < matrices; ++trial) {
        const Results baseline = testing::launches_with({hosts}, 5, noise, random);
        const auto facts_with = [&](const testing::HostCaps& caps) {
          return comparison_facts(baseline, launches_with(caps, 5, noise, random), threshold);
        };
        counts[0] += facts_with({hosts}).changes.empty() ? 0 : 1;
        const testing::HostCaps caps = testing::random_caps(hosts, random);
        counts[1] += names_just_the_slow_hosts(facts_with(caps), caps) ? 1 : 0;
      }
      fmt::print("{:28}{:20.1f}{:32.1f}\n", fmt::format("{} hosts, noise {}", hosts, noise),
                 100.0 * counts[0] / matrices, 100.0 * counts[1] / matrices);
    }
  }
}

void split(const Results& all, std::mt19937& random) {
  std::vector<std::size_t> places(all.provenance.size());
  std::iota(places.begin(), places.end(), 0);
  for (const auto& counts : {std::pair{1U, 1U}, {2U, 2U}, {3U, 3U}, {5U, 5U}, {7U, 1U}}) {
    if (counts.first + counts.second > places.size()) break;
    print_rates(fmt::format("{} against {} of {} real launches", counts.first, counts.second,
                            places.size()),
                [&] {
                  std::shuffle(places.begin(), places.end(), random);
                  std::array<Results, 2> sides;
                  for (const Record& record : all.records) {
                    const std::size_t place = places.at(static_cast<std::size_t>(record.run));
                    if (place < counts.first + counts.second)
                      sides.at(place < counts.first ? 0 : 1).records.push_back(record);
                  }
                  return comparison_facts(sides[0], sides[1], threshold);
                });
  }
}

}  // namespace

int main(int argc, char** argv) try {
  std::mt19937 random(1);
  fmt::print("{:44}   same  slower  faster  inconclusive  any change\n", "per cent");
  if (argc == 1) simulate(random);
  if (argc == 1) slow_hosts(random);
  if (argc > 1) split(read_inputs({argv + 1, argv + argc}), random);
} catch (const std::exception& error) {
  std::puts(error.what());
  return 2;
}

// Writes a year of nightly result files of 256 hosts into a folder, for timing `commgauge history`.
// node100 is slow from night 200, and node007 sinks all year.
//
//   year_of_nights FOLDER [PEERS]    of each host (all)
#include <cmath>
#include <random>

#include "commgauge/formats.hpp"
#include "results/runs.hpp"

int main(int argc, char** argv) try {
  using namespace commgauge;
  if (argc < 2) throw std::invalid_argument("usage: year_of_nights FOLDER [PEERS]");
  constexpr int hosts = 256;
  const int peers = argc > 2 ? std::stoi(argv[2]) : hosts - 1;
  std::mt19937 random(1);
  std::normal_distribution<double> normal;
  Provenance run{.state = RunState::complete};
  for (int host = 0; host < hosts; ++host) run.hosts.push_back(fmt::format("node{:03}", host));
  const std::vector<Label> names(run.hosts.begin(), run.hosts.end());
  std::filesystem::create_directories(argv[1]);
  for (int night = 0; night < 365; ++night) {
    run.started = format_date(1767225600.0 + 86400 * night);
    Results results{{run}, {}};
    const double launch = 0.02 * normal(random);
    for (int pair = 0; pair < hosts * peers; ++pair) {
      const int src = pair / peers;
      const int distance = pair % peers / 2 + 1;
      const int dst = (src + (pair % peers % 2 == 0 ? distance : hosts - distance)) % hosts;
      const double slowness = src == 100 && night >= 200 ? 1.3 : src == 7 ? 1 + night / 6000.0 : 1;
      for (const bool is_rate : {false, true}) {
        const double time_us =
            (is_rate ? 44 * slowness : 2) * std::exp(launch + 0.01 * normal(random));
        results.records.push_back({.op = is_rate ? Operation::bandwidth : Operation::latency,
                                   .ranks = 2,
                                   .nodes = 2,
                                   .src = names[static_cast<std::size_t>(src)],
                                   .dst = names[static_cast<std::size_t>(dst)],
                                   .bytes = is_rate ? mebibyte : 8,
                                   .time_us = std::round(time_us * 1e3) / 1e3,
                                   .method = RecordMethod{.concurrent = hosts / 2}});
      }
    }
    save_result_file(fmt::format("{}/night-{:03}.json", argv[1], night), results);
  }
} catch (const std::exception& error) {
  std::puts(error.what());
  return 2;
}

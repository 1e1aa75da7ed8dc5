// How often history names the very run of a 10% step, tells a drift, and raises a false alarm. With
// a file of real launches of one unchanged system, those take the place of the simulated noise.
#include "commgauge/formats.hpp"
#include "support/nights.hpp"

namespace {

using namespace commgauge;
using namespace commgauge::testing;

constexpr int trials = 500;

// Gives a series whose times are `ratio(night)` times the usual.
using Maker = std::function<History(const std::function<double(std::size_t)>& ratio)>;

void print_rates(const std::string& name, std::size_t nights, double step, const Maker& make,
                 std::mt19937& random) {
  std::array<int, 6> counts{};
  for (int trial = 0; trial < trials; ++trial) {
    const History quiet = make([](std::size_t) { return 1.0; });
    counts[0] += quiet.changes.empty() ? 0 : 1;
    counts[1] += quiet.verdict == Trend::inconclusive ? 1 : 0;
    const std::size_t first = 3 + random() % (nights - 5);
    const History stepped = make([&](std::size_t night) { return night >= first ? step : 1.0; });
    counts[2] += stepped.verdict == Trend::slower ? 1 : 0;
    counts[3] +=
        !stepped.changes.empty() && std::ranges::all_of(stepped.changes,
                                                        [&](const Event& event) {
                                                          return event.run == first &&
                                                                 event.kind == EventKind::step;
                                                        })
            ? 1
            : 0;
    const History drifting = make([&](std::size_t night) {
      return 1 + 2 * (step - 1) * static_cast<double>(night) / static_cast<double>(nights);
    });
    counts[4] += std::ranges::count(drifting.changes, EventKind::drift, &Event::kind) > 0 ? 1 : 0;
    const History blip =
        make([&](std::size_t night) { return night == first ? 1 + 3 * (step - 1) : 1.0; });
    counts[5] +=
        blip.changes.empty() && std::ranges::count(blip.outliers, first, &Event::run) > 0 ? 1 : 0;
  }
  fmt::print("{:34}", fmt::format("{}, {} runs", name, nights));
  for (const int count : counts) fmt::print("{:14.1f}", 100.0 * count / trials);
  fmt::print("\n");
}

void simulate(std::mt19937& random) {
  for (const std::size_t nights : {14U, 30U}) {
    for (const auto& [name, plan] :
         {std::pair{"all sizes", LaunchPlan{.launch_noise = 0.02, .to = gibibyte}},
          {"small sizes", {.launch_noise = 0.02}},
          {"small sizes, own noise", {.launch_noise = 0, .row_noise = 0.02}}}) {
      print_rates(
          name, nights, 1.1,
          [&, own = plan](const auto& ratio) {
            return history_of_sweeps(nights, own, random, ratio);
          },
          random);
    }
  }
  for (const double noise : {0.02, 0.1}) {
    for (const std::size_t nights : {30U, 120U}) {
      print_rates(
          fmt::format("one size, noise {}", noise), nights, 1 + 5 * noise,
          [&](const auto& ratio) {
            return history_of_nights(nights, [&](std::size_t night) {
              Results results = launches_of({1, noise, 0, ratio(night)}, random);
              results.records.resize(1);
              return results;
            });
          },
          random);
    }
  }
  for (const bool is_one : {false, true}) {
    print_rates(
        is_one ? "one of 8 hosts" : "all of 8 hosts", 30, 1.1,
        [&](const auto& ratio) {
          return history_of_nights(30, [&](std::size_t night) {
            return night_of_links(
                8, random, [&](int src, int) { return !is_one || src == 2 ? ratio(night) : 1; });
          });
        },
        random);
  }
}

// What is said of one host in 30 nights: the verdict, its one entry, and its state.
void follow_one_host(std::mt19937& random) {
  using Ratio = std::function<double(std::size_t)>;
  const auto from = [](std::size_t first, const Ratio& ratio) {
    return [=](std::size_t night) { return night < first ? 1 : ratio(night); };
  };
  const std::vector<std::pair<const char*, Ratio>> courses{
      {"healthy", [](std::size_t) { return 1.0; }},
      {"10% slow all along", [](std::size_t) { return 1.1; }},
      {"every other night", from(10, [](std::size_t night) { return night % 2 == 0 ? 1.3 : 1; })},
      {"every third, from the first", [](std::size_t night) { return night % 3 == 0 ? 1.3 : 1; }},
      {"40% of nights", from(10, [&](std::size_t) { return random() % 5 < 2 ? 1.3 : 1; })},
      {"stopped at night 12",
       [](std::size_t night) { return night <= 12 && night % 2 == 0 ? 1.3 : 1; }},
      {"20%, first night 30%", from(15, [](std::size_t night) { return night == 15 ? 1.3 : 1.2; })},
      {"a step of 8%", from(15, [](std::size_t) { return 1.08; })},
      {"sinks by 10%", [](std::size_t night) { return 1 + static_cast<double>(night) / 290; }}};
  fmt::print("\n{:34}{:>11}{:>11}{:>11}{:>11}{:>11}{:>11}{:>11}{:>11}\n", "per cent, 2% noise",
             "worse", "one entry", "night 15", "at fault", "recurring", "sinking", "slower",
             "other host");
  for (const auto& [name, ratio] : courses) {
    std::array<int, 8> counts{};
    for (int trial = 0; trial < trials; ++trial) {
      const History history = history_of_one_host(30, 0.02, random, ratio);
      const HostState state = state_in(history, "h2");
      const bool is_one = history.changes.size() == 1;
      const bool names_another = std::ranges::any_of(history.changes, [](const Event& event) {
        return std::ranges::count(event.hosts, "h2") < std::ssize(event.hosts);
      });
      for (std::size_t i = 0;
           const bool holds :
           {history.verdict == Trend::slower, is_one, is_one && history.changes[0].run == 15,
            state == HostState::at_fault, state == HostState::recurring,
            state == HostState::sinking, state == HostState::slower, names_another})
        counts.at(i++) += holds ? 1 : 0;
    }
    fmt::print("{:34}", name);
    for (const int count : counts) fmt::print("{:11.1f}", 100.0 * count / trials);
    fmt::print("\n");
  }
}

void shuffle_real(const Results& all, std::mt19937& random) {
  std::vector<Results> launches = split_into(all, runs_in(all, true));
  for (Results& launch : launches) {
    for (Provenance& run : launch.provenance) run.started.clear();  // the shuffle gives the order
  }
  for (const double step : {1.1, 1.5}) {
    print_rates(
        fmt::format("real, steps of {}", step), launches.size(), step,
        [&](const auto& ratio) {
          std::ranges::shuffle(launches, random);
          return history_of_nights(launches.size(), [&](std::size_t night) {
            Results results = launches[night];
            for (Record& record : results.records) {
              if (record.time_us) *record.time_us *= ratio(night);
            }
            return results;
          });
        },
        random);
  }
}

}  // namespace

int main(int argc, char** argv) try {
  std::mt19937 random(18);
  fmt::print(
      "{:34}   false alarm  inconclusive   step caught  its very run    drift told  one bad "
      "night\n",
      "per cent");
  if (argc == 1) simulate(random);
  if (argc == 1) follow_one_host(random);
  if (argc > 1) shuffle_real(read_inputs({argv + 1, argv + argc}), random);
} catch (const std::exception& error) {
  std::puts(error.what());
  return 2;
}

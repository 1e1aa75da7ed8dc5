#include "words/diagnosis/soak_words.hpp"

#include <fmt/chrono.h>
#include <fmt/ranges.h>

#include "results/counters.hpp"
#include "results/numbers.hpp"
#include "results/runs.hpp"
#include "results/statistics.hpp"

namespace commgauge {
namespace {

constexpr std::size_t most_times_told = 3;
constexpr std::size_t most_counters_told = 3;

std::string span_in_words(double seconds) {
  if (seconds < 9.95) return fmt::format("{:.1f} s", seconds);
  if (seconds < 180) return fmt::format("{:.0f} s", seconds);
  return seconds < 3 * 3600 ? fmt::format("{:.0f} min", seconds / 60)
                            : fmt::format("{:.1f} hours", seconds / 3600);
}

std::string when_they_began(const cause::SoakEvents& events) {
  const SoakSeries& series = events.series;
  const std::optional<double> origin_s = seconds_of(events.started);
  const auto time_of = [&](double start_s) {
    if (!origin_s) return span_in_words(start_s);
    constexpr double day_s = 24 * 3600;
    return fmt::format("{:%H:%M:%S}", std::chrono::seconds(static_cast<std::int64_t>(
                                          std::fmod(*origin_s + start_s + 0.5, day_s))));
  };
  Names times;
  if (series.count > most_times_told || series.events.size() != series.count) {
    times = {time_of(series.first_s), time_of(series.last_s)};
    return fmt::format("The first began at {}, and the last at {}{}", times[0], times[1],
                       origin_s ? " UTC" : "");
  }
  for (const SoakEvent& event : series.events) times.push_back(time_of(event.start_s));
  return fmt::format("{} began at {}{}", series.count == 1 ? "It" : "They", fmt::join(times, ", "),
                     origin_s ? " UTC" : "");
}

std::string how_often_and_long(const cause::SoakEvents& events) {
  const SoakSeries& series = events.series;
  const auto count = static_cast<double>(series.count);
  std::string text = fmt::format("{} in a soak of {}",
                                 count_of(series.count, events.are_stalls() ? "stall" : "slowdown"),
                                 span_in_words(events.soak_s));
  if (series.count > 2)
    text += ", about every " + span_in_words((series.last_s - series.first_s) / (count - 1));
  text += series.count == 1
              ? ", lasting " + span_in_words(series.total_s)
              : fmt::format(", lasting {} on average and {} at most",
                            span_in_words(series.total_s / count), span_in_words(series.longest_s));
  std::vector<double> shares;
  for (const SoakEvent& event : series.events) shares.push_back(event.share);
  if (!events.are_stalls() && !shares.empty())
    text += fmt::format(", at {:.0f}% of the usual rate", 100 * median(shares));
  return text;
}

// Those of its own ends. The retransmissions of its partners are an effect, and no cause.
std::string counters_that_rose(const SoakSeries& series) {
  std::map<std::tuple<bool, std::string, std::string>, double> sums;  // those of TCP come last
  for (const SoakEvent& event : series.events) {
    for (const auto& [host, rises] : event.counters) {
      if (std::ranges::count(series.ends, host) == 0) continue;
      for (const auto& [name, rise] : rises)
        sums[{is_tcp_counter(name), host, name}] += number_in<double>(rise).value_or(0);
    }
  }
  Names rises;
  for (const auto& [key, sum] : sums)
    rises.push_back(fmt::format("{} {} +{}", std::get<1>(key), std::get<2>(key), sum));
  return rises.empty()
             ? ""
             : ". These counters rose at those times: " + list_some(rises, most_counters_told);
}

std::string evidence_of_events(const cause::SoakEvents& events) {
  return fmt::format("there {} {}. {}{}{}", events.series.count == 1 ? "was" : "were",
                     how_often_and_long(events), when_they_began(events),
                     events.are_of_processor() ? ". A rank got no CPU time then" : "",
                     counters_that_rose(events.series));
}

}  // namespace

CauseWords words_for_events(const cause::SoakEvents& events) {
  if (events.are_of_processor()) {
    return {"a rank stops running at times", evidence_of_events(events),
            "Look on that host for what ran at those times, such as a cron job, a monitoring agent "
            "or a CPU limiter."};
  }
  const std::array traffic{"outgoing traffic", "incoming traffic", "traffic"};
  return {fmt::format("{} {} at times", traffic.at(static_cast<std::size_t>(events.direction())),
                      events.are_stalls() ? "stalls" : "slows down"),
          evidence_of_events(events),
          "Look up those times in the logs of its kernel and its switch, and check its cable, "
          "transceivers and the NIC's temperature."};
}

std::string describe_soak(const reason::Soaked& soaked) {
  const Soak& soak = soaked.soak;
  return fmt::format(
      "The soak test ran on {} for {}{}. It verified every message, and was sending {:.0f}% of the "
      "time. It would have seen the rate fall to {:.0f}% or less for {}{}.",
      count_of(soak.ends, soak.nodes == 1 ? "rank" : "host"), span_in_words(soak.duration_s),
      soak.duration_s < 0.95 * soak.planned_s
          ? " of the " + span_in_words(soak.planned_s) + " planned"
          : "",
      100 * soak.busy_share, 100 * soak.visible_share, span_in_words(soak.visible_s),
      soaked.had_events ? "" : ", and that never happened");
}

std::string describe_warning(const warning::RareSoakEvents& warning) {
  const SoakSeries& worst = warning.worst.series;
  return fmt::format(
      "The soak test saw {}, which is not enough to name a fault. The worst place was {}, where "
      "{}. Run a longer --soak to see whether it comes back.",
      warning.count == 1 ? "one stall or slowdown"
                         : fmt::format("{} stalls or slowdowns", warning.count),
      worst.ends.empty()               ? "the wait between two rounds"
      : worst.place == SoakPlace::pair ? fmt::format("the pair {}", fmt::join(worst.ends, " and "))
                                       : list_some(worst.ends, 4),
      evidence_of_events(warning.worst));
}

}  // namespace commgauge

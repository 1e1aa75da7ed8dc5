// The sentences of a history.
#pragma once

#include "analysis/history/history.hpp"
#include "words/comparison/trend_words.hpp"

namespace commgauge {

// These are values in the JSON too.
constexpr auto names_of(HostState /*tag*/) {
  return std::array{"at fault", "recurring", "sinking", "slower", "recovered", "fine"};
}

// "night-17.json (2026-01-17 02:00)".
std::string title_of(const RunStamp& run);

// "allreduce, 8 B to 4 KiB" or "bandwidth from h2".
std::string describe_subject(const history_subject::Any& subject);
std::string describe_without_sizes(const history_subject::Any& subject);
// "8 B to 4 KiB".
std::string describe_size_range(std::pair<Bytes, Bytes> sizes);
// Empty if there is none.
std::string describe_fault(const KeptFault& fault);

// "allreduce, 8 B to 4 KiB: 12% slower".
std::string describe(const Event& event);
// What it was, when it began, how it ended, and what else changed then.
std::string describe_in_full(const Event& event, const History& history);
// Empty if the event is over.
std::string next_step_of(const Event& event, const History& history);

// Whether a host is fine, for people, and why not.
std::string describe_state(const HostHistory& host);
std::string describe_trouble(const HostHistory& host);

TrendWords describe_verdict(const History& history);
// The same as one paragraph.
std::string describe_basis(const History& history);
Coverage describe(const HistoryCoverage& entry, RateUnit unit);
std::vector<Coverage> describe_coverage(const History& history,
                                        RateUnit unit = RateUnit::gigabytes);

}  // namespace commgauge

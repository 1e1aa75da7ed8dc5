// Runs, as a series counts them: one occasion of measuring, which may be several launches.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "commgauge/results.hpp"

namespace commgauge {

// Since 1970, of a time such as 2026-01-05T02:00:00Z. It is in UTC unless it gives an offset.
std::optional<double> seconds_of(std::string_view time);
// In that form.
std::string utc_now();
// "2026-01-05 02:00", in UTC.
std::string format_date(double seconds);

// A time as seconds_of() reads it, or a span before `now_s` such as 12h, 7d or 2w. Throws
// InputError.
double parse_since(std::string_view text, double now_s);

// The file that a launch was read from. The rows of a CSV may name an earlier one as their source.
const std::string& file_of(const Provenance& launch);

struct RunStamp {
  std::string name;  // its file, or its folder of logs
  std::optional<double> time_s;
};

// By time where that tells, and else by name.
bool is_before(const RunStamp& one, const RunStamp& other);

struct RunPart {
  RunStamp stamp;
  std::vector<int> launches;
};

// A run is a file, or a folder of logs that each measure something else. Launches of one file that
// have times of their own are runs of their own, unless --launches made them; with `splits_files`
// all are.
std::vector<RunPart> runs_in(const Results& results, bool splits_files = false);

// One for each part, with its launches and their records.
std::vector<Results> split_into(const Results& results, std::span<const RunPart> parts);

// The indices of the runs by time, and by name where they have none.
std::vector<std::size_t> order_of(std::span<const RunStamp> stamps);

}  // namespace commgauge

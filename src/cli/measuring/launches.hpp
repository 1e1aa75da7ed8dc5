// --launches: the same measurement in several launches, since the launch is the unit of noise.
#pragma once

#include <filesystem>

#include "cli/measuring/measuring.hpp"

namespace commgauge::cli {

struct Launches {
  Results results;
  int code = 0;                     // of the launch that ended the series early
  std::optional<OutputFile> saved;  // the file or folder
};

// Saves after each launch: all in one file, or one file each if `out` is a folder.
Launches collect_launches(const CommandLine& line, const LocalLaunch& local,
                          const std::optional<OutputFile>& out, const RunOptions& options);

// For the ranks: where this launch leaves its results. Throws InputError under another launcher.
std::filesystem::path file_of_this_launch();
std::optional<LaunchSeries> series_of_this_launch();

}  // namespace commgauge::cli

// Keeps a result file up to date, without ever putting an unfinished run in a finished one's place.
#pragma once

#include <filesystem>

#include "commgauge/results.hpp"

namespace commgauge::cli {

class ResultKeeper {
 public:
  // If `path` holds anything but an unfinished run, the work so far goes beside it.
  explicit ResultKeeper(const std::filesystem::path& path);

  // Throws InputError if it cannot.
  void save(const Results& results, bool is_finished);
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  // Where the last save went.
  [[nodiscard]] const std::filesystem::path& place() const { return place_; }

 private:
  std::filesystem::path path_;
  std::filesystem::path place_;
};

}  // namespace commgauge::cli

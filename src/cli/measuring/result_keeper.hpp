// Keeps a result file up to date, without ever putting an unfinished run in a finished one's place.
#pragma once

#include "cli/output/output_file.hpp"

namespace commgauge::cli {

class ResultKeeper {
 public:
  // If `file` holds a finished run, the work so far goes beside it. Both this and save() throw
  // InputError if they cannot write there.
  explicit ResultKeeper(const OutputFile& file);

  void save(const Results& results, bool is_finished);
  [[nodiscard]] const OutputFile& file() const { return file_; }
  // Where the last save went.
  [[nodiscard]] const OutputFile& place() const { return place_; }

 private:
  OutputFile file_;
  OutputFile place_;
};

}  // namespace commgauge::cli

#include "cli/measuring/result_keeper.hpp"

#include <utility>

namespace commgauge::cli {

ResultKeeper::ResultKeeper(const OutputFile& file) : file_(file), place_(file) {
  file.require_safe();
  std::filesystem::path path = file.path();
  if (file.companion(path, OutputKind::unfinished_results).is_safe()) return;
  path.replace_extension(".incomplete" + path.extension().string());
  place_ = file.companion(path, OutputKind::unfinished_results);
  place_.require_safe();
}

void ResultKeeper::save(const Results& results, bool is_finished) {
  if (!is_finished || place_.path() == file_.path()) return place_.save(results);
  file_.save(results);
  std::exchange(place_, file_).remove();
}

}  // namespace commgauge::cli

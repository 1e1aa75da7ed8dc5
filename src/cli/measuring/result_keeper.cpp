#include "cli/measuring/result_keeper.hpp"

#include <fstream>
#include <utility>

#include "commgauge/formats.hpp"

namespace commgauge::cli {
namespace {

bool is_worth_keeping(const std::filesystem::path& path) {
  std::string head(256, '\0');
  std::ifstream in(path);
  in.read(head.data(), std::ssize(head));
  return in.gcount() > 0 && head.find("\"complete\": false") == std::string::npos;
}

}  // namespace

ResultKeeper::ResultKeeper(const std::filesystem::path& path) : path_(path), place_(path) {
  if (is_worth_keeping(path)) place_.replace_extension(".incomplete" + path.extension().string());
}

void ResultKeeper::save(const Results& results, bool is_finished) {
  if (!is_finished || place_ == path_) return save_result_file(place_, results);
  save_result_file(path_, results);
  std::error_code ignored;
  remove(std::exchange(place_, path_), ignored);
}

}  // namespace commgauge::cli

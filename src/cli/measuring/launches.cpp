#include "cli/measuring/launches.hpp"

#include <unistd.h>

#include <cstdlib>
#include <sstream>
#include <system_error>

#include "cli/measuring/result_keeper.hpp"
#include "cli/output/exit_code.hpp"
#include "cli/output/terminal.hpp"

namespace commgauge::cli {
namespace {

namespace fs = std::filesystem;

constexpr const char* file_variable = "COMMGAUGE_LAUNCH_FILE";
constexpr const char* series_variable = "COMMGAUGE_LAUNCH_SERIES";

class TemporaryFolder {
 public:
  TemporaryFolder() : path_(fs::temp_directory_path() / "commgauge-launch-XXXXXX") {
    if (mkdtemp(path_.data()) == nullptr) {
      throw std::system_error(errno, std::generic_category(), path_);
    }
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }

  [[nodiscard]] fs::path path() const { return path_; }

 private:
  std::string path_;
};

// Launches that are there already stay, so that two series can be collected in turns.
OutputFile free_name_in(const OutputFile& folder) {
  for (int number = 1;; ++number) {
    fs::path path = folder.path() / fmt::format("launch-{}.json", number);
    if (!fs::exists(path)) return folder.companion(std::move(path), OutputKind::results);
  }
}

}  // namespace

Launches collect_launches(const CommandLine& line, const LocalLaunch& local,
                          const std::optional<OutputFile>& out, const RunOptions& options) {
  const int count = options.launches;
  std::error_code ignored;
  if (out && !out->path().has_filename()) fs::create_directories(out->path(), ignored);
  const bool is_folder = out && fs::is_directory(out->path(), ignored);
  if (out && is_folder) free_name_in(*out).require_safe();

  const TemporaryFolder scratch;
  const fs::path file = scratch.path() / "launch.json";
  setenv(file_variable, file.c_str(), 1);
  Launches launches{.saved = out};
  std::optional<ResultKeeper> keeper;
  if (out && !is_folder) keeper.emplace(*out);
  // The ranks draw the bar. They may end too soon to give a log its lines, so those come from here.
  std::optional<ProgressDisplay> display;
  if (!options.quiet && !reaches_a_terminal(STDERR_FILENO))
    display.emplace(ProgressDisplay::Options{.has_thread = false});
  const double start_s = progress::clock_s();
  progress::begin("launching");
  for (int i = 0; i < count && launches.code == exit_ok; ++i) {
    const std::string stage = fmt::format("starting launch {} of {}", i + 1, count);
    if (options.output.is_verbose && !options.quiet) say(stage);
    progress::advance_to(stage, static_cast<double>(i) / count);
    setenv(series_variable,
           fmt::format("{} {} {} {}", i, count, start_s, progress::clock_s()).c_str(), 1);
    launches.code = launch_locally(line, local);
    if (!fs::exists(file)) break;
    Results one = read_inputs({file});
    fs::remove(file);
    if (out && is_folder) free_name_in(*out).save(one);
    append(launches.results, std::move(one));
    if (!keeper) continue;
    // A fault ends the series too.
    keeper->save(launches.results,
                 is_complete(launches.results) && (i + 1 == count || launches.code == exit_fault));
    launches.saved = keeper->place();
  }
  if (const std::size_t done = launches.results.provenance.size(); out && done > 0) {
    say(fmt::format("{} of {} launches saved in {}", done, count,
                    launches.saved.value_or(*out).path().string()));
  }
  return launches;
}

fs::path file_of_this_launch() {
  const char* const file = std::getenv(file_variable);
  if (file != nullptr && is_launched_locally()) return file;
  throw InputError(
      "--launches works only when commgauge starts the ranks itself. Under mpirun, srun or "
      "torchrun, repeat the command in a shell loop, and give each launch its own --out file in "
      "one folder");
}

std::optional<LaunchSeries> series_of_this_launch() {
  LaunchSeries series;
  std::istringstream in{std::string(variable(series_variable))};
  in >> series.finished >> series.count >> series.start_s >> series.launch_start_s;
  return in ? std::optional(series) : std::nullopt;
}

}  // namespace commgauge::cli

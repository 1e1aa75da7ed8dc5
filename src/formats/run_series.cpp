#include "formats/run_series.hpp"

#include <sched.h>

#include <atomic>
#include <future>
#include <map>
#include <mutex>
#include <set>

#include "commgauge/error.hpp"
#include "formats/copied_runs.hpp"
#include "formats/input_set.hpp"
#include "formats/observed_reading.hpp"

namespace commgauge {
namespace {

namespace fs = std::filesystem;

// Each holds a whole run in memory.
constexpr int most_readers = 8;
// A log with fewer may be one of a sweep over pairs, and need the others of its folder to be read.
constexpr std::size_t most_records_of_part = 2000;

int count_readers() {
  cpu_set_t cpus;
  return sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? std::min(CPU_COUNT(&cpus), most_readers)
                                                       : 1;
}

class RunReader {
 public:
  RunReader(const InputOptions& options, const TakeRun& take) : options_(options), take_(take) {}

  std::vector<Coverage> read(const std::vector<std::string>& inputs) {
    std::set<fs::path> seen;
    for (const std::string& input : inputs) {
      std::error_code ignored;
      const bool is_folder = fs::is_directory(input, ignored);
      // A pipe can be read only once.
      if (!is_folder && !fs::is_regular_file(input, ignored)) {
        hand_over(read_inputs({input}, options_), inputs.size() == 1);
        continue;
      }
      for (fs::path& file : is_folder ? files_in(input) : std::vector<fs::path>{input}) {
        if (seen.insert(weakly_canonical(file, ignored)).second)
          files_.push_back({std::move(file)});
      }
    }
    read_whole_runs();
    read_logs();
    if (runs_ == 0) read_inputs(inputs, options_);  // which says why
    return std::move(unread_);
  }

 private:
  struct File {
    fs::path path;
    bool is_taken = false;
  };

  void hand_over(Results results, bool splits_files) {
    count_copies_once(results);
    const std::vector<RunPart> parts = runs_in(results, splits_files);
    if (parts.size() == 1) take_(parts[0].stamp, results);
    if (parts.size() > 1) {
      for (std::size_t i = 0; const Results& run : split_into(results, parts))
        take_(parts[i++].stamp, run);
    }
    const std::scoped_lock lock(mutex_);
    runs_ += parts.size();
    unread_.insert(unread_.end(), results.unread.begin(), results.unread.end());
  }

  void read_if_whole(File& file) {
    InputOptions alone = options_;
    std::vector<std::string> warnings;
    alone.warn = [&](const std::string& warning) { warnings.push_back(warning); };
    Results results;
    try {
      results = read_inputs({file.path}, alone);
    } catch (const InputError&) {
      return;  // it is said when the file is read among the logs
    }
    const auto is_ours = [](const Record& record) { return record.method->tool.empty(); };
    file.is_taken = results.records.size() > most_records_of_part ||
                    std::ranges::all_of(results.records, is_ours);
    if (!file.is_taken) return;
    hand_over(std::move(results), files_.size() == 1);
    const std::scoped_lock lock(mutex_);
    if (options_.warn) std::ranges::for_each(warnings, options_.warn);
  }

  void read_whole_runs() {
    std::atomic<std::size_t> next = 0;
    std::vector<std::future<void>> readers;
    for (int i = count_readers(); i > 0; --i) {
      readers.push_back(std::async(std::launch::async, [&] {
        for (std::size_t index = next++; index < files_.size(); index = next++)
          read_if_whole(files_[index]);
      }));
    }
    for (std::future<void>& reader : readers) reader.get();
  }

  void read_logs() {
    std::map<std::string, std::vector<const File*>> folders;
    for (const File& file : files_)
      folders[(file.path.parent_path() / "").string() + '.'].push_back(&file);
    for (const auto& [folder, files] : folders) {
      InputSet set(options_);
      set.add_read_elsewhere("", folder);  // so that a folder with no run in it stops nothing
      for (const File* file : files) {
        if (file->is_taken) set.add_read_elsewhere(file->path, folder);
        if (!file->is_taken) set.add_file(file->path, folder);
      }
      hand_over(set.finish(), files_.size() == 1);
    }
  }

  const InputOptions& options_;
  const TakeRun& take_;
  std::vector<File> files_;
  std::mutex mutex_;
  std::size_t runs_ = 0;
  std::vector<Coverage> unread_;
};

}  // namespace

std::vector<Coverage> read_runs(const std::vector<std::string>& inputs, const InputOptions& options,
                                const TakeRun& take) {
  const ObservedReading reading(inputs, options);
  return RunReader(options, take).read(inputs);
}

}  // namespace commgauge

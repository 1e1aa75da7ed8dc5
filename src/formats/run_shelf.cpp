#include "formats/run_shelf.hpp"

#include <iostream>
#include <numeric>
#include <utility>

#include "formats/copied_runs.hpp"
#include "formats/input_set.hpp"
#include "formats/json/skim.hpp"
#include "formats/observed_reading.hpp"

namespace commgauge {
namespace {

namespace fs = std::filesystem;

RunOutline outline_of(const Results& results, const RunPart& run) {
  RunOutline outline{run.stamp, {}, end_of(results, run.launches), link_rates_of(results)};
  for (const auto& entry : parts_tested_in(results)) outline.parts.push_back(entry.first);
  return outline;
}

class ShelfBuilder {
 public:
  // A file that holds one run with a time can be read again when it is wanted.
  void add_file(const fs::path& file, const std::string& folder, InputSet& set,
                const InputOptions& options) {
    std::error_code ignored;
    const bool can_read_twice = is_regular_file(file, ignored);
    std::optional<RunOutline> outline = can_read_twice ? skim_result_file(file) : std::nullopt;
    if (outline) {
      set.add_read_elsewhere(file.string(), folder);
      if (options.observer != nullptr)
        options.observer->advance(static_cast<std::int64_t>(file_size(file, ignored)));
    } else {
      set.add_file(file, folder);
      const Results* const results = can_read_twice ? set.latest_results(file.string()) : nullptr;
      if (results == nullptr) return;
      const std::vector<RunPart> runs = runs_in(*results);
      if (runs.size() != 1 || !runs[0].stamp.time_s) return;
      outline = outline_of(*results, runs[0]);
      outline->stamp.name = file.string();
      set.forget_latest_results();
    }
    add(std::move(*outline), [file, folder, &options] {
      InputSet one(options);
      one.add_read_elsewhere("", folder);  // so that damage in a folder is listed, and not thrown
      one.add_file(file, folder);
      return one.finish();
    });
  }

  void add_results(Results results) {
    std::vector<RunPart> runs = runs_by_time(results);
    std::vector<Coverage> unread = std::exchange(results.unread, {});
    std::vector<Results> split;
    if (runs.size() == 1) split.push_back(std::move(results));
    if (runs.size() > 1) split = split_into(std::exchange(results, {}), runs);
    for (Coverage& entry : unread) {
      const auto time_s = seconds_of(entry.started);
      const auto own = std::ranges::find_if(
          runs, [&](const RunPart& run) { return time_s && run.stamp.time_s == time_s; });
      (own == runs.end() ? shelf_.unread
                         : split[static_cast<std::size_t>(own - runs.begin())].unread)
          .push_back(std::move(entry));
    }
    const bool is_alone = runs.size() == 1 && shelf_.runs.empty();
    for (std::size_t i = 0; i < runs.size(); ++i) {
      std::iota(runs[i].launches.begin(), runs[i].launches.end(), 0);
      RunOutline outline = is_alone ? RunOutline{runs[i].stamp} : outline_of(split[i], runs[i]);
      add(std::move(outline),
          [held = std::make_shared<Results>(std::move(split[i]))] { return std::move(*held); });
    }
  }

  RunShelf finish() {
    shelf_.take = [readers = std::move(readers_)](std::span<const std::size_t> indices) {
      Results results;
      for (const std::size_t index : indices) append(results, readers.at(index)());
      count_copies_once(results);
      return results;
    };
    return std::move(shelf_);
  }

 private:
  // Each run that has a time, and all the others as one.
  static std::vector<RunPart> runs_by_time(const Results& results) {
    std::vector<RunPart> runs;
    RunPart undated;
    for (RunPart& run : runs_in(results)) {
      if (run.stamp.time_s) {
        runs.push_back(std::move(run));
      } else {
        if (undated.launches.empty()) undated.stamp = run.stamp;
        std::ranges::copy(run.launches, std::back_inserter(undated.launches));
      }
    }
    std::ranges::sort(undated.launches);
    if (!undated.launches.empty() || (runs.empty() && !results.records.empty()))
      runs.push_back(std::move(undated));
    return runs;
  }

  void add(RunOutline outline, std::function<Results()> read) {
    shelf_.runs.push_back(std::move(outline));
    readers_.push_back(std::move(read));
  }

  RunShelf shelf_;
  std::vector<std::function<Results()>> readers_;
};

}  // namespace

RunShelf shelve_inputs(const std::vector<std::string>& inputs, const InputOptions& options) {
  std::error_code ignored;
  if (inputs.size() == 1 && !fs::is_directory(inputs[0], ignored))
    return shelve(read_inputs(inputs, options));
  const ObservedReading reading(inputs, options);
  ShelfBuilder builder;
  InputSet set(options);
  for (const std::string& input : inputs) {
    if (input == "-") {
      set.add(std::cin, "standard input", "");
    } else if (fs::is_directory(input, ignored)) {
      for (const fs::path& file : files_in(input)) builder.add_file(file, input, set, options);
    } else {
      builder.add_file(input, "", set, options);
    }
  }
  builder.add_results(set.finish());
  return builder.finish();
}

RunShelf shelve(Results results) {
  ShelfBuilder builder;
  builder.add_results(std::move(results));
  return builder.finish();
}

}  // namespace commgauge

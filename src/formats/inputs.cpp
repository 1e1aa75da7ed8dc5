// Finds inputs, and tells their formats apart by content.
#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <iostream>
#include <system_error>

#include "commgauge/error.hpp"
#include "commgauge/text.hpp"
#include "formats/csv/csv_reader.hpp"
#include "formats/json_formats.hpp"
#include "formats/logs/file_names.hpp"
#include "formats/logs/import.hpp"
#include "formats/unread.hpp"

namespace commgauge {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view known_formats =
    "commgauge reads its own result files; logs of nccl-tests and rccl-tests (text or JSON), OSU, "
    "IMB, DeepSpeed and bench_cluster; and tidy CSV, whose header names op, bytes, time_us, and "
    "either ranks or src and dst";

// Shows the start of a stream without using it up, which a pipe would not allow.
class Preview final : public std::streambuf {
 public:
  explicit Preview(std::istream& source) : source_(source), block_(std::size_t{1} << 18U, '\0') {
    fill();
    // Editors and spreadsheets start UTF-8 with a mark that no format has a place for.
    if (start().starts_with("\xef\xbb\xbf")) gbump(3);
  }

  [[nodiscard]] std::string_view start() const { return {gptr(), egptr()}; }

 private:
  void fill() {
    source_.read(block_.data(), static_cast<std::streamsize>(block_.size()));
    setg(block_.data(), block_.data(), block_.data() + source_.gcount());
  }

  int_type underflow() override {
    fill();
    return start().empty() ? traits_type::eof() : traits_type::to_int_type(*gptr());
  }

  std::istream& source_;
  std::string block_;
};

std::ifstream open_input(const fs::path& path) {
  std::ifstream in(path, std::ios::binary);
  in.peek();  // a folder opens, and only then fails
  if (!in) {
    throw InputError(
        fmt::format("cannot read {}: {}", path.string(), std::generic_category().message(errno)));
  }
  return in;
}

template <class Content>
Content read_text(const fs::path& path, Content (*read)(std::istream&, const std::string&)) {
  std::ifstream file;
  if (path != "-") file = open_input(path);
  const std::string name = path == "-" ? "standard input" : path.string();
  Preview preview(path == "-" ? std::cin : file);
  const FileKind kind = file_kind_of(preview.start());
  if (!is_text_file(kind) && kind != FileKind::empty) {
    throw InputError(fmt::format("{} {}", name, why_unread({}, kind)));
  }
  std::istream in(&preview);
  return read(in, name);
}

std::vector<fs::path> files_in(const fs::path& folder) {
  std::vector<fs::path> files;
  try {
    for (fs::recursive_directory_iterator entry(folder), end; entry != end; ++entry) {
      if (entry->path().filename().string().starts_with('.')) {
        entry.disable_recursion_pending();
      } else if (entry->is_regular_file() || !entry->exists()) {
        files.push_back(entry->path());
      }
    }
  } catch (const fs::filesystem_error& error) {
    throw InputError(fmt::format("cannot read {}: {}", folder.string(), error.code().message()));
  }
  if (files.empty()) {
    throw InputError(fmt::format("{} holds no files; {}", folder.string(), known_formats));
  }
  std::ranges::sort(files);
  return files;
}

class Inputs {
 public:
  explicit Inputs(const InputOptions& options) : options_(options) {}

  void add(std::istream& source, const std::string& name, const std::string& folder) {
    Preview preview(source);
    std::istream in(&preview);
    const std::string_view start = preview.start();
    Origin origin{folder, file_kind_of(start)};
    Log log{name};
    if (!is_text_file(origin.kind)) {
      // finish() accounts for it.
    } else if (const JsonFormat* const format = json_format_of(start)) {
      JsonFormat::Content content = format->read(in, name);
      if (auto* results = std::get_if<Results>(&content)) origin.results = std::move(*results);
      if (auto* read_log = std::get_if<Log>(&content)) log = std::move(*read_log);
    } else if (has_csv_header(start)) {
      origin.results = read_csv(in, name, options_);
    } else if (contains(start, "\n") || contains(start, "\r") || !folder.empty()) {
      log = read_text_log(in, name);
    }
    origins_.push_back(std::move(origin));
    logs_.push_back(std::move(log));
  }

  Results finish() {
    complete_pair_sweeps(logs_);
    Results results;
    Skipped skipped;
    LogNames names;
    std::vector<std::size_t> without_runs;
    std::set<std::string> folders_with_runs;
    for (std::size_t i = 0; i < logs_.size(); ++i) {
      Origin& origin = origins_[i];
      if (!origin.results && logs_[i].runs.empty()) {
        if (origin.folder.empty()) refuse(logs_[i], origin);
        without_runs.push_back(i);
        continue;
      }
      names.add(logs_[i].name);
      folders_with_runs.insert(origin.folder);
      for (const auto& [reason, rows] : logs_[i].skipped) skipped[reason] += rows;
      if (!origin.results) cover_lost_parts(logs_[i], results.unread);
      if (origin.results && origin.results->records.empty())
        results.unread.push_back(
            {logs_[i].name, CoverageStatus::untested, logs_[i].name + " has no records."});
      append(results, origin.results ? std::move(*origin.results)
                                     : import_log(std::move(logs_[i]), options_));
    }
    std::vector<std::string> ignored;
    for (const std::size_t i : without_runs) {
      if (!folders_with_runs.contains(origins_[i].folder)) refuse(logs_[i], origins_[i]);
      if (origins_[i].kind == FileKind::report) continue;
      ignored.push_back(logs_[i].name);
      results.unread.push_back(coverage_of_unread(logs_[i], origins_[i].kind, names));
    }
    warn(skipped, ignored);
    return results;
  }

 private:
  struct Origin {
    std::string folder;  // empty for a file that the user named
    FileKind kind;
    std::optional<Results> results = {};
  };

  [[noreturn]] static void refuse(const Log& log, const Origin& origin) {
    throw InputError(
        fmt::format("{} {}. {}", log.name, why_unread(log, origin.kind), known_formats));
  }

  void warn(const Skipped& skipped, const std::vector<std::string>& ignored) const {
    if (!options_.warn) return;
    for (const auto& [reason, rows] : skipped) {
      options_.warn(fmt::format("skipped {}: {}", count_of(rows, "row"), reason));
    }
    if (ignored.empty()) return;
    options_.warn(fmt::format("skipped {} with no measurements: {}",
                              count_of(ignored.size(), "file"), list_some(ignored, 3)));
  }

  const InputOptions& options_;
  std::vector<Origin> origins_;
  std::vector<Log> logs_;
};

}  // namespace

Results read_inputs(const std::vector<std::string>& inputs, const InputOptions& options) {
  Inputs all(options);
  for (const std::string& input : inputs) {
    std::error_code ignored;
    if (input == "-") {
      all.add(std::cin, "standard input", "");
      continue;
    }
    const bool is_folder = fs::is_directory(input, ignored);
    for (const fs::path& file : is_folder ? files_in(input) : std::vector<fs::path>{input}) {
      // In a folder, a link that leads nowhere counts as an empty file.
      std::ifstream in =
          is_folder && !fs::exists(file, ignored) ? std::ifstream() : open_input(file);
      all.add(in, file.string(), is_folder ? input : "");
    }
  }
  return all.finish();
}

Results read_input(std::istream& in, const std::string& name, const InputOptions& options) {
  Inputs one(options);
  one.add(in, name, "");
  return one.finish();
}

Topology read_topology(const fs::path& path) { return read_text<Topology>(path, read_topology); }

Topology read_rail_topology(const fs::path& path) {
  return read_text<Topology>(path, read_rail_topology);
}
Workload read_workload(const fs::path& path) { return read_text<Workload>(path, read_workload); }
BusTable read_bus_table(const fs::path& path) { return read_text<BusTable>(path, read_bus_table); }

}  // namespace commgauge

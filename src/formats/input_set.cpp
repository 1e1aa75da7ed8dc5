#include "formats/input_set.hpp"

#include "commgauge/error.hpp"
#include "formats/catalogue.hpp"
#include "formats/logs/file_names.hpp"
#include "formats/logs/import.hpp"
#include "formats/redaction.hpp"
#include "formats/text/preview.hpp"
#include "formats/text/purposes.hpp"
#include "results/text.hpp"

namespace commgauge {

namespace {

// A result file says near its start when it ran, so one that was cut off still does.
std::string start_time_in(std::string_view start) {
  constexpr std::string_view key = R"("started")";
  const std::size_t at = start.starts_with('{') ? start.find(key) : absent;
  const Words words = at == absent ? Words() : split_words(start.substr(at + key.size(), 64), "\"");
  return words.size() > 1 ? std::string(words[1]) : "";
}

}  // namespace

void InputSet::add(std::istream& source, const std::string& name, const std::string& folder) {
  Preview preview(source, options_.observer);
  add_previewed(preview, name, folder);
}

void InputSet::add_previewed(Preview& preview, const std::string& name, const std::string& folder) {
  std::istream in(&preview);
  Origin origin{folder, file_kind_of(preview.start())};
  Log log{name};
  const std::string started = start_time_in(preview.start());
  try {
    if (origin.kind == FileKind::packed && options_.unpack) return unpack(in, name, folder);
    if (is_text_file(origin.kind)) {
      Content content = read_content(preview.start(), in, name, options_);
      if (auto* results = std::get_if<Results>(&content)) origin.results = std::move(*results);
      if (auto* own = std::get_if<Log>(&content)) log = std::move(*own);
    }
  } catch (const InputError& error) {
    add_error(name, folder, error.what());
    origins_.back().started = started;
    return;
  } catch (const std::bad_alloc&) {
    throw InputError(name + " has more rows than fit in memory; split it, or use a larger machine");
  }
  origins_.push_back(std::move(origin));
  logs_.push_back(std::move(log));
}

void InputSet::add_file(const std::filesystem::path& file, const std::string& folder) {
  std::ifstream in;
  try {
    // In a folder, a link that leads nowhere counts as an empty file.
    std::error_code ignored;
    if (folder.empty() || exists(file, ignored)) in = open_input(file);
  } catch (const InputError& error) {
    return add_error(file.string(), folder, error.what());
  }
  add(in, file.string(), folder);
}

void InputSet::add_error(const std::string& name, const std::string& folder,
                         const std::string& error) {
  if (folder.empty()) throw InputError(error);
  origins_.push_back({.folder = folder, .error = error});
  logs_.push_back({name});
}

void InputSet::add_read_elsewhere(const std::string& name, const std::string& folder) {
  origins_.push_back({.folder = folder, .results = Results{}, .is_read_elsewhere = true});
  logs_.push_back({name});
}

const Results* InputSet::latest_results(const std::string& name) const {
  if (logs_.empty() || logs_.back().name != name) return nullptr;
  const std::optional<Results>& results = origins_.back().results;
  return results ? &*results : nullptr;
}

void InputSet::forget_latest_results() {
  origins_.back().results = Results{};
  origins_.back().is_read_elsewhere = true;
}

void InputSet::unpack(std::istream& in, const std::string& name, const std::string& folder) {
  const std::size_t first = logs_.size();
  options_.unpack(in, name, [&](std::istream& file, const std::string& path) {
    Preview preview(file);  // the observer counts the bytes of the archive itself
    if (path.empty()) return add_previewed(preview, name, folder);
    const auto is_hidden = [](std::string_view part) {
      return (part[0] == '.' && part != "." && part != "..") || part == "__MACOSX";
    };
    if (std::ranges::any_of(split_words(path, "/"), is_hidden)) return;
    add_previewed(preview, fmt::format("{}/{}", name, path.substr(path.starts_with("./") ? 2 : 0)),
                  folder.empty() ? name : folder);
  });
  if (logs_.size() == first) throw InputError(fmt::format("{} holds no files", name));
  // In the order that the files of a folder have.
  std::vector<std::pair<Log, Origin>> files;
  for (std::size_t i = first; i < logs_.size(); ++i)
    files.emplace_back(std::move(logs_[i]), std::move(origins_[i]));
  std::ranges::stable_sort(files, {},
                           [](const auto& file) -> const std::string& { return file.first.name; });
  for (std::size_t i = first; auto& file : files) {
    std::tie(logs_[i], origins_[i]) = std::move(file);
    ++i;
  }
}

void InputSet::import(Log& log, Origin& origin) const {
  if (origin.results && origin.results->records.empty() && !origin.is_read_elsewhere)
    origin.results->unread.push_back({.subject = log.name,
                                      .reason = log.name + " has no records.",
                                      .started = run_of(*origin.results, 0).started});
  if (origin.results || log.runs.empty()) return;
  try {
    origin.results = import_log(log, options_);
    infer_purposes(origin.results->records);
    if (origin.results->records.empty() && !log.gaps.empty())
      throw InputError(log.gaps[0].substr(0, log.gaps[0].size() - 1));
    cover_lost_parts(log, *origin.results);
  } catch (const InputError& error) {
    if (origin.folder.empty()) throw;
    origin.results.reset();
    origin.error = error.what();
  }
}

Results InputSet::finish() {
  complete_pair_sweeps(logs_);
  tell_choices_apart(logs_);
  LogNames names;
  std::set<std::string> folders_with_runs;
  for (std::size_t i = 0; i < logs_.size(); ++i) {
    import(logs_[i], origins_[i]);
    if (origins_[i].results || !origins_[i].error.empty()) names.add(logs_[i].name);
    if (origins_[i].results && !origins_[i].folder.empty())
      folders_with_runs.insert(origins_[i].folder);
  }
  // Where nothing at all was read, a file that only needs a flag is the one to speak of.
  for (const Origin& origin : origins_) {
    if (!origin.error.empty() && !folders_with_runs.contains(origin.folder))
      throw InputError(origin.error);
  }
  Results results;
  Skipped skipped;
  std::vector<std::string> ignored;
  for (std::size_t i = 0; i < logs_.size(); ++i) {
    const Log& log = logs_[i];
    Origin& origin = origins_[i];
    if (origin.results) {
      for (const auto& [reason, rows] : log.skipped) skipped[reason] += rows;
      for (const std::string& gap : log.gaps) warn("warning: " + gap);
      for (const std::string& remark : log.remarks) warn("warning: " + remark);
      bool is_imported = false;
      for (Provenance& launch : origin.results->provenance) {
        if (launch.source.path.empty()) launch.source.path = log.name;
        is_imported = is_imported || launch.imported_from == log.name;
      }
      if (options_.redacts_result_files || is_imported) redact(*origin.results);
      append(results, std::move(*origin.results));
    } else if (!folders_with_runs.contains(origin.folder)) {
      throw InputError(
          fmt::format("{} {}. {}", log.name, why_unread(log, origin.kind), known_formats));
    } else if (!origin.error.empty()) {
      warn("left out " + origin.error);
      results.unread.push_back(
          {.subject = log.name, .reason = origin.error + ".", .started = origin.started});
      redact(results.unread.back());
    } else if (origin.kind != FileKind::report) {
      ignored.push_back(log.name);
      results.unread.push_back(coverage_of_unread(log, origin.kind, names));
    }
  }
  for (const auto& [reason, rows] : skipped)
    warn(fmt::format("skipped {}: {}", count_of(rows, "row"), reason));
  if (!ignored.empty()) {
    warn(fmt::format("skipped {} with no measurements: {}", count_of(ignored.size(), "file"),
                     list_some(ignored, 3)));
  }
  return results;
}

void InputSet::warn(const std::string& warning) const {
  if (options_.warn) options_.warn(warning);
}

}  // namespace commgauge

#include "formats/redaction.hpp"

#include <fmt/format.h>

#include <boost/crc.hpp>
#include <map>
#include <unordered_map>

#include "formats/logs/launch_clues.hpp"
#include "formats/logs/launchers.hpp"
#include "formats/text/harmless.hpp"
#include "results/text.hpp"

namespace commgauge {
namespace {

constexpr std::string_view withheld_mark = "(withheld ";
constexpr std::string_view switch_words =
    "y n yes no on off true false try auto none all inf default enable disable";
// The last word in the name of a setting that chooses devices, transports or algorithms.
constexpr std::string_view choosing_words =
    "hca ifname iface include exclude device devices net plugin provider fabrics transport tls pml "
    "btl mtl osc coll mechanism algo algorithm proto protocol scheme thresh method mode policy "
    "order family level debug subsys domain cell";
constexpr std::size_t longest_choice = 16;

// "^=mlx5_0:1,mlx5_1", "10.0.0.0/8", "allreduce:ring;tree" or "AWS Libfabric".
bool is_list_of_choices(std::string_view value) {
  value.remove_prefix(std::min(value.find_first_not_of("^="), value.size()));
  return std::ranges::all_of(split_words(value, ",;:^. -_"), [](std::string_view part) {
    return holds_only_quantities(part) ||
           (part.size() <= longest_choice &&
            std::ranges::all_of(part, [](char c) { return is_letter(c) || is_digit(c); }));
  });
}

bool is_harmless_setting(const std::string& name, std::string_view value) {
  const bool is_variable = !contains(name, " ");
  return !is_variable || value.starts_with(withheld_mark) ||
         holds_only_quantities(value, switch_words) ||
         (is_system_path(value) && value.find_first_of(" ?=:@") == absent) ||
         (is_one_of(lower_case(name.substr(name.rfind('_') + 1)), choosing_words) &&
          is_list_of_choices(value));
}

// Sixteen bits show that two values differ, and cannot give either away.
void redact_settings(Facts& settings) {
  for (auto& [name, value] : settings) {
    if (is_harmless_setting(name, value)) continue;
    boost::crc_16_type digest;
    digest.process_bytes(value.data(), value.size());
    value = fmt::format("{}{:04x})", withheld_mark, digest.checksum());
  }
}

// Our own flags take nothing private but paths.
void redact_own_command(std::vector<std::string>& command) {
  for (std::string& word : command) {
    const std::size_t value = word.starts_with("--") ? word.find('=') + 1 : 0;
    word = word.substr(0, value) + without_folder(std::string_view(word).substr(value));
  }
}

}  // namespace

void redact(Provenance& run) {
  if (run.imported_from.empty()) {
    redact_own_command(run.command);
  } else {
    run.command = known_arguments({run.command.begin(), run.command.end()});
  }
  redact_settings(run.settings);
  for (RankInfo& rank : run.ranks) {
    redact_settings(rank.settings);
    rank.no_gpu = without_folders(rank.no_gpu);
  }
  run.state_detail =
      run.imported_from.empty() ? without_folders(run.state_detail) : death_in(run.state_detail);
}

// The reason is our sentence. It has the input's words in quotes, which may hold more quotes, or
// after the words that nvbandwidth's reader puts before them.
void redact(Coverage& unread) {
  constexpr std::string_view unfinished = "that did not finish: ";
  std::string& reason = unread.reason;
  const std::size_t own = reason.starts_with(unread.subject) ? unread.subject.size() : 0;
  const std::size_t quote = reason.find(" '", own);
  const std::size_t lead = reason.find(unfinished, own);
  if (quote == absent && lead == absent) return;
  const std::size_t start = lead < quote ? lead + unfinished.size() : quote + 2;
  std::size_t end =
      lead < quote ? reason.size() - (reason.ends_with('.') ? 1 : 0) : reason.rfind('\'');
  if (end < start) end = reason.size();
  reason.replace(start, end - start, death_in(reason.substr(start, end - start)));
}

void redact(Results& results) {
  for (Provenance& run : results.provenance) redact(run);
  for (Coverage& entry : results.unread) redact(entry);
  std::unordered_map<Label, Label> kept;
  for (Record& record : results.records) {
    if (record.reason.empty() || run_of(results, record.run).imported_from.empty()) continue;
    const auto [known, is_new] = kept.try_emplace(record.reason);
    if (is_new) known->second = death_in(record.reason.view());
    record.reason = known->second;
  }
}

void remove_input_folders(Results& results, bool of_result_files_too) {
  std::vector<std::string> paths;
  for (const Provenance& run : results.provenance) {
    if (of_result_files_too || run.imported_from == run.source.path)
      paths.push_back(run.imported_from);
  }
  for (const Coverage& entry : results.unread) paths.push_back(entry.subject);
  std::erase(paths, "");
  std::map<std::string, std::string> names;
  for (std::size_t i = 0; std::string & name : short_paths(paths))
    names[paths[i++]] = std::move(name);
  const auto shorten = [&](const std::string& path, std::string& text) {
    const auto name = names.find(path);
    if (const std::size_t at = text.find(path); name != names.end() && at != absent)
      text.replace(at, name->first.size(), name->second);
  };
  for (Provenance& run : results.provenance) {
    for (std::string& note : run.notes) shorten(run.imported_from, note);
    shorten(run.imported_from, run.imported_from);
  }
  for (Coverage& entry : results.unread) {
    shorten(entry.subject, entry.reason);
    shorten(entry.subject, entry.subject);
    entry.reason = without_folders(entry.reason);
  }
}

}  // namespace commgauge

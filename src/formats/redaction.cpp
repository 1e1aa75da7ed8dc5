#include "formats/redaction.hpp"

#include <fmt/format.h>

#include <boost/crc.hpp>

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
    "order family level debug subsys";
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
  run.state_detail = without_folders(run.state_detail);
}

void remove_input_folders(Results& results) {
  std::vector<std::string*> names;
  for (Provenance& run : results.provenance) {
    if (run.imported_from == run.source.path) names.push_back(&run.imported_from);
  }
  std::vector<std::string> subjects;
  for (Coverage& entry : results.unread) {
    names.push_back(&entry.subject);
    subjects.push_back(entry.subject);
  }
  shorten_paths(names);
  for (std::size_t i = 0; Coverage & entry : results.unread) {
    const std::string& whole = subjects[i++];
    if (const std::size_t at = entry.reason.find(whole); at != absent)
      entry.reason.replace(at, whole.size(), entry.subject);
    entry.reason = without_folders(entry.reason);
  }
}

}  // namespace commgauge

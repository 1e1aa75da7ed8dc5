#include "cli/output/output_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "commgauge/error.hpp"
#include "commgauge/formats.hpp"
#include "formats/descriptions/topology_reader.hpp"
#include "formats/input_set.hpp"
#include "formats/json/printed_results.hpp"
#include "formats/text/preview.hpp"
#include "formats/training/training_files.hpp"
#include "report/placement.hpp"
#include "report/verdict.hpp"

namespace commgauge::cli {
namespace {

namespace fs = std::filesystem;

bool is_same_file(const fs::path& one, const fs::path& other) {
  std::error_code ignored;  // a pipe such as /dev/fd/63 has no place
  return equivalent(one, other, ignored) || weakly_canonical(absolute(one, ignored), ignored) ==
                                                weakly_canonical(absolute(other, ignored), ignored);
}

// Of the kinds that we write, only result files are read out of a folder.
bool is_read_through(const std::string& input, const fs::path& file, OutputKind kind) {
  std::error_code ignored;
  if (!fs::is_directory(input, ignored))
    return is_same_file(input == "-" ? "/dev/stdin" : input, file);
  return kind <= OutputKind::unfinished_results && exists(file, ignored) &&
         std::ranges::any_of(files_in(input), [&](const fs::path& inside) {
           return equivalent(inside, file, ignored);
         });
}

// "gpu07.site.org" or "10.0.0.7", but no plain word, version or key.
bool is_numbered_node(std::string_view name) {
  const bool is_hex = name.find_first_not_of("0123456789abcdefABCDEF.") == absent;
  return std::ranges::any_of(name, is_digit) && (!is_hex || std::ranges::count(name, '.') == 3 ||
                                                 (is_letter(name[0]) && name.size() < 16));
}

bool holds_other_kind(const fs::path& file, OutputKind kind) {
  std::error_code ignored;
  if (!is_regular_file(file, ignored) || is_empty(file, ignored)) return false;
  std::ifstream in = open_input(file);
  Preview preview(in);
  if (kind == OutputKind::page) return file_kind_of(preview.start()) != FileKind::report;
  if (kind == OutputKind::topology) return !preview.start().starts_with(written_topology_mark);
  if (kind == OutputKind::workload) return !preview.start().starts_with(written_workload_mark);
  if (kind == OutputKind::host_list)
    return !std::ranges::all_of(split_words(preview.start(), "\r\n"), is_host_name);
  std::string head(preview.start());
  std::erase_if(head, [](char c) { return contains(" \t\r\n", {&c, 1}); });
  std::istream whole(&preview);
  return !head.starts_with(R"({"format":"commgauge-results")") ||
         (kind == OutputKind::unfinished_results && !contains(head, R"("complete":false)")) ||
         !holds_only_json(whole);
}

const char* describe_kind(OutputKind kind) {
  return std::array{
      "a commgauge result file", "the results of an unfinished run", "a commgauge report",
      "a list of host names",    "a topology that commgauge wrote",  "a workload"}
      .at(static_cast<std::size_t>(kind));
}

}  // namespace

std::string OutputFile::objection() const {
  for (const std::string& input : files_->inputs_) {
    if (is_read_through(input, path_, kind_)) return "this command reads";
  }
  const char* const secret = std::getenv("COMMGAUGE_SECRET_FILE");
  if (secret != nullptr && is_same_file(secret, path_)) return "COMMGAUGE_SECRET_FILE names";
  for (const OutputFile& other : files_->outputs_) {
    if (other.flag_ != flag_ && is_same_file(other.path_, path_))
      return other.flag_ + " writes too";
  }
  return holds_other_kind(path_, kind_) ? fmt::format("is not {}", describe_kind(kind_)) : "";
}

void OutputFile::refuse(std::string_view why) const {
  throw InputError(fmt::format("{0} would replace {1}, which {2}; give {0} another name", flag_,
                               path_.string(), why));
}

void OutputFile::require_safe() const {
  if (const std::string why = objection(); !why.empty()) refuse(why);
  require_writable(path_);
}

void OutputFile::require_names_like(const std::vector<std::string>& hosts) const {
  std::error_code ignored;
  if (!is_regular_file(path_, ignored)) return;
  std::ifstream in = open_input(path_);
  const Preview preview(in);
  const Words names = split_words(preview.start(), "\r\n");
  if (!std::ranges::all_of(names, is_numbered_node) &&
      std::ranges::find_first_of(names, hosts) == names.end())
    refuse("lists neither numbered nodes nor a host of this run");
}

void OutputFile::save(std::string_view text) const {
  require_safe();
  save_text(path_, text);
}

void OutputFile::save(const Results& results) const {
  require_safe();
  save_result_file(path_, results);
}

void OutputFile::remove() const {
  require_safe();
  std::error_code ignored;
  if (is_symlink(path_, ignored)) return save_text(path_, "");
  fs::remove(path_, ignored);
}

void CommandFiles::require_safe_outputs() {
  for (const std::string& topology : std::exchange(topologies_, {})) {
    for (const fs::path& file : files_included_by(topology)) add_input(file);
  }
  for (const OutputFile& output : outputs_) output.require_safe();
}

}  // namespace commgauge::cli

#include "cli/output/output_file.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "commgauge/error.hpp"
#include "commgauge/formats.hpp"
#include "formats/input_set.hpp"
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

bool opens_json_with(std::string_view start, std::string_view member) {
  std::string text(start);
  std::erase_if(text, [](char c) { return contains(" \t\r\n", {&c, 1}); });
  return text.starts_with('{') && contains(text, member);
}

bool is_of_kind(std::string_view start, OutputKind kind) {
  switch (kind) {
    case OutputKind::results:
      return opens_json_with(start, R"("format":"commgauge-results")");
    case OutputKind::unfinished_results:
      return is_of_kind(start, OutputKind::results) &&
             opens_json_with(start, R"("complete":false)");
    case OutputKind::page:
      return file_kind_of(start) == FileKind::report;
    case OutputKind::host_list:
      return std::ranges::all_of(split_words(start, "\r\n"), is_host_name);
    case OutputKind::topology:
      return start.starts_with(written_topology_mark);
    case OutputKind::workload:
      return start.starts_with(written_workload_mark);
  }
  return false;
}

bool holds_other_kind(const fs::path& file, OutputKind kind) {
  std::error_code ignored;
  if (!is_regular_file(file, ignored)) return false;
  std::ifstream in = open_input(file);
  const Preview preview(in);
  return !preview.start().empty() && !is_of_kind(preview.start(), kind);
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
  for (const OutputFile& other : files_->outputs_) {
    if (other.flag_ != flag_ && is_same_file(other.path_, path_))
      return other.flag_ + " writes too";
  }
  return holds_other_kind(path_, kind_) ? fmt::format("is not {}", describe_kind(kind_)) : "";
}

void OutputFile::require_safe() const {
  if (const std::string why = objection(); !why.empty()) {
    throw InputError(fmt::format("{0} would replace {1}, which {2}; give {0} another name", flag_,
                                 path_.string(), why));
  }
  require_writable(path_);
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

}  // namespace commgauge::cli

#include "cli/output/output_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <iterator>

#include "commgauge/error.hpp"
#include "commgauge/formats.hpp"
#include "formats/descriptions/topology_reader.hpp"
#include "formats/input_set.hpp"
#include "formats/json/printed_results.hpp"
#include "formats/text/preview.hpp"
#include "report/placement.hpp"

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

// Other programs read host lists and workloads, so these can carry no mark of ours, and a
// launcher's hostfile may equal a list that we wrote. A hidden file beside each holds the checksum
// of what we wrote there. Unlike an extended attribute, that works on every shared file system.
bool needs_receipt(OutputKind kind) {
  return kind == OutputKind::host_list || kind == OutputKind::workload;
}

constexpr std::string_view receipt_mark = "commgauge may replace the file with this checksum: ";

fs::path receipt_path_of(const fs::path& file) {
  std::error_code ignored;
  const fs::path target = is_symlink(file, ignored) ? weakly_canonical(file, ignored) : file;
  return target.parent_path() / fmt::format(".{}.commgauge", target.filename().string());
}

// FNV-1a, since std::hash may differ from one build to the next.
template <class Bytes>
std::string receipt_for(OutputKind kind, Bytes next, Bytes end) {
  std::uint64_t sum = 0xcbf29ce484222325;
  for (; next != end; ++next) sum = (sum ^ static_cast<unsigned char>(*next)) * 0x100000001b3;
  return fmt::format("{}{:016x} ({})\n", receipt_mark, sum,
                     kind == OutputKind::host_list ? "hosts" : "workload");
}

bool matches_receipt(const fs::path& file, OutputKind kind, std::istream& content) {
  std::error_code ignored;
  if (!is_regular_file(receipt_path_of(file), ignored)) return false;
  std::ifstream receipt = open_input(receipt_path_of(file));
  return Preview(receipt).start() == receipt_for(kind, std::istreambuf_iterator<char>(content), {});
}

bool holds_other_kind(const fs::path& file, OutputKind kind) {
  std::error_code ignored;
  if (!is_regular_file(file, ignored) || is_empty(file, ignored)) return false;
  std::ifstream in = open_input(file);
  if (needs_receipt(kind)) return !matches_receipt(file, kind, in);
  Preview preview(in);
  if (kind == OutputKind::page) return file_kind_of(preview.start()) != FileKind::report;
  if (kind == OutputKind::topology) return !preview.start().starts_with(written_topology_mark);
  if (kind == OutputKind::receipt) return !preview.start().starts_with(receipt_mark);
  std::string head(preview.start());
  std::erase_if(head, [](char c) { return contains(" \t\r\n", {&c, 1}); });
  std::istream whole(&preview);
  return !head.starts_with(R"({"format":"commgauge-results")") ||
         (kind == OutputKind::unfinished_results && !contains(head, R"("complete":false)")) ||
         !holds_only_json(whole);
}

const char* describe_kind(OutputKind kind) {
  return std::array{"a commgauge result file",
                    "the results of an unfinished run",
                    "a commgauge report",
                    "a list of hosts that commgauge is known to have written",
                    "a topology that commgauge wrote",
                    "a workload that commgauge is known to have written",
                    "a checksum that commgauge wrote"}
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

void OutputFile::require_safe() const {
  if (const std::string why = objection(); !why.empty()) {
    throw InputError(fmt::format("{0} would replace {1}, which {2}; give {0} another name{3}",
                                 flag_, path_.string(), why,
                                 needs_receipt(kind_) && why.starts_with("is not")
                                     ? ", or delete the file if it is an earlier output"
                                     : ""));
  }
  require_writable(path_);
  if (needs_receipt(kind_)) receipt().require_safe();
}

OutputFile OutputFile::receipt() const {
  return companion(receipt_path_of(path_), OutputKind::receipt);
}

void OutputFile::save(std::string_view text) const {
  require_safe();
  save_text(path_, text);
  if (needs_receipt(kind_)) receipt().save(receipt_for(kind_, text.begin(), text.end()));
}

void OutputFile::save(const Results& results) const {
  require_safe();
  save_result_file(path_, results);
}

void OutputFile::remove() const {
  require_safe();
  std::error_code ignored;
  if (needs_receipt(kind_)) receipt().remove();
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

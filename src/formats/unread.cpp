#include "formats/unread.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "formats/logs/file_names.hpp"
#include "results/text.hpp"

namespace commgauge {
namespace {

using namespace std::string_view_literals;

// With each number as one 0, so that slurm-7.out and slurm-1003.out have the same.
std::vector<std::string> name_parts_of(const std::string& path) {
  std::string name = lower_case(unpacked_name(path));
  std::ranges::replace_if(name, is_digit, '0');
  name.erase(
      std::unique(name.begin(), name.end(), [](char a, char b) { return a == '0' && b == '0'; }),
      name.end());
  const Words parts = split_words(name, "_-.,+= ");
  return {parts.begin(), parts.end()};
}

std::string ending_of(const std::string& path) {
  const std::vector<std::string> parts =
      name_parts_of(std::filesystem::path(unpacked_name(path)).extension());
  return parts.empty() ? "" : parts[0];
}

}  // namespace

void LogNames::add(const std::string& path) {
  endings_.insert(ending_of(path));
  const std::vector<std::string> parts = name_parts_of(path);
  parts_.insert(parts.begin(), parts.end());
  if (parts.size() > 2) starts_.emplace(parts[0] + fmt::to_string(parts.size()));
}

bool LogNames::share_ending(const std::string& path) const {
  return endings_.contains(ending_of(path));
}

bool LogNames::share_words(const std::string& path) const {
  const std::vector<std::string> parts = name_parts_of(path);
  return std::ranges::all_of(parts,
                             [&](const std::string& part) { return parts_.contains(part); }) ||
         starts_.contains(parts[0] + fmt::to_string(parts.size()));
}

FileKind file_kind_of(std::string_view start) {
  const auto starts_with = [&](std::string_view mark) { return start.starts_with(mark); };
  // gzip, zstd, xz, bzip2 and zip.
  constexpr std::array packers{"\x1f\x8b"sv, "\x28\xb5\x2f\xfd"sv, "\xfd\x37zXZ"sv,
                               "BZh"sv,      "PK\3\4"sv,           "PK\5\6"sv};
  if (start.find_first_not_of(" \t\r\n") == absent) return FileKind::empty;
  if (starts_with("\xff\xfe") || starts_with("\xfe\xff")) return FileKind::utf16;
  // pzstd starts with one of zstd's 16 skippable frames.
  const bool is_skippable =
      (start[0] & 0xf0) == 0x50 && start.substr(1).starts_with("\x2a\x4d\x18");
  if (is_skippable || std::ranges::any_of(packers, starts_with)) return FileKind::packed;
  if (contains(start.substr(0, 256), "\0"sv))
    return start.find("ustar") == 257 ? FileKind::packed : FileKind::binary;
  const bool is_report =
      starts_with("<!DOCTYPE html>") && contains(start, R"(content="commgauge")");
  if (is_report) return FileKind::report;
  if (starts_with("#!")) return FileKind::script;
  const std::string head = lower_case(start.substr(0, 4096));
  constexpr std::array troubles{"error",  "abort",     "fail",      "fatal",   "killed",
                                "denied", "refused",   "not found", "no such", "timed out",
                                "signal", "unable to", "cannot"};
  const auto has_trouble = [&](const char* word) { return contains(head, word); };
  return std::ranges::any_of(troubles, has_trouble) ? FileKind::troubled_text : FileKind::text;
}

std::string why_unread(const Log& log, FileKind kind) {
  if (!log.failure.empty()) {
    return fmt::format("has no table, only the error '{}'{}", log.failure,
                       contains(log.failure, "two processes")
                           ? "; if two were launched, the ranks never joined"
                           : "");
  }
  return std::array{"is not in a format that commgauge reads",
                    "is not in a format that commgauge reads",
                    "is not in a format that commgauge reads",
                    "is empty",
                    "is UTF-16; save it as UTF-8",
                    "is compressed; unpack it first",
                    "is binary; unpack it if it is compressed",
                    "is an HTML report; give the results that it was made from"}
      .at(static_cast<std::size_t>(kind));
}

Coverage coverage_of_unread(const Log& log, FileKind kind, const LogNames& names) {
  // A log may begin with a copy of its script, but then it has a log's ending.
  const std::string ending = ending_of(log.name);
  const bool is_alike = names.share_ending(log.name);
  const bool is_prose = lower_case(std::filesystem::path(log.name).stem().string()) == "readme" ||
                        (!is_alike && (kind == FileKind::script || ending == "md" ||
                                       ending == "sh" || ending == "py"));
  const bool is_lost =
      !is_prose && (!log.failure.empty() || kind == FileKind::utf16 || kind == FileKind::packed ||
                    (is_alike && (kind == FileKind::empty || kind == FileKind::troubled_text ||
                                  names.share_words(log.name))));
  if (!is_lost) return {log.name, CoverageStatus::absent, "It is not the output of a benchmark."};
  return {log.name, CoverageStatus::untested,
          fmt::format("{} {}.", log.name, why_unread(log, kind)), log.failed_hosts};
}

void cover_lost_parts(const Log& log, Results& results) {
  std::vector<Coverage>& coverage = results.unread;
  for (const std::string& gap : log.gaps)
    coverage.push_back({log.name, CoverageStatus::untested, gap});
  for (const auto& [reason, rows] : log.skipped) {
    coverage.push_back({log.name, CoverageStatus::partial,
                        fmt::format("Left out {}: {}.", count_of(rows, "row"), reason)});
  }
  const auto has_died = [](const Provenance& run) { return run.state != RunState::complete; };
  const auto has_rows = [](const auto& reason) { return reason.second > 0; };
  if (results.records.empty() && std::ranges::none_of(log.skipped, has_rows)) {
    coverage.push_back({log.name, CoverageStatus::untested,
                        log.name + " shows the start of a run, but has no rows of results.",
                        log.failed_hosts});
  } else if (!log.failure.empty() && std::ranges::none_of(log.runs, has_died)) {
    coverage.push_back(
        {log.name, CoverageStatus::untested,
         fmt::format("{} has results, but also the error '{}'.", log.name, log.failure),
         log.failed_hosts});
  }
}

}  // namespace commgauge

// Tells a run that was lost from a file that only lies beside the logs.
#pragma once

#include <set>

#include "formats/logs/log.hpp"

namespace commgauge {

// The names of the files that held measurements.
class LogNames {
 public:
  void add(const std::string& path);
  // Whether it has their ending, and if `in_every_part` no word that they lack, numbers apart.
  [[nodiscard]] bool fit(const std::string& path, bool in_every_part) const;

 private:
  std::set<std::string> endings_;
  std::set<std::string> parts_;
};

enum class FileKind : std::uint8_t { text, empty, utf16, packed, binary, report };

// By the start of a file.
FileKind file_kind_of(std::string_view start);
// Such as "is empty".
std::string why_unread(const Log& log, FileKind kind);

// For a file without a run.
Coverage coverage_of_unread(const Log& log, FileKind kind, const LogNames& names);
// For the rows and runs that a log with measurements lost.
void cover_lost_parts(const Log& log, std::vector<Coverage>& coverage);

}  // namespace commgauge

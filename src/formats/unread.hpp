// Tells a run that was lost from a file that only lies beside the logs.
#pragma once

#include <set>

#include "formats/logs/log.hpp"

namespace commgauge {

// The names of the files that held measurements.
class LogNames {
 public:
  void add(const std::string& path);
  [[nodiscard]] bool share_ending(const std::string& path) const;
  // Whether it has the first word and the length of one, or no word that they lack, numbers apart.
  [[nodiscard]] bool share_words(const std::string& path) const;

 private:
  std::set<std::string> endings_;
  std::set<std::string> starts_;
  std::set<std::string> parts_;
};

enum class FileKind : std::uint8_t {
  text,
  troubled_text,
  script,
  empty,
  utf16,
  packed,
  binary,
  report
};

inline bool is_text_file(FileKind kind) { return kind <= FileKind::script; }

// By the start of a file.
FileKind file_kind_of(std::string_view start);
// Such as "is empty".
std::string why_unread(const Log& log, FileKind kind);

// For a file without a run.
Coverage coverage_of_unread(const Log& log, FileKind kind, const LogNames& names);
// For the rows and runs that a log with measurements lost.
void cover_lost_parts(const Log& log, Results& results);

}  // namespace commgauge

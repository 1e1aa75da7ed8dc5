// Joins the inputs of one command, and accounts for each file that gives no records.
#pragma once

#include <fstream>
#include "commgauge/formats.hpp"
#include "formats/unread.hpp"

namespace commgauge {

inline constexpr std::string_view known_formats =
    "commgauge reads its own result files; the output of nccl-tests, rccl-tests, OSU, IMB, "
    "perftest, "
    "nvbandwidth, DeepSpeed and bench_cluster; a square matrix of hosts; and tidy CSV, whose "
    "header "
    "names op, bytes, time_us or a rate, and either ranks or src and dst";

// These throw an InputError that names the path.
std::ifstream open_input(const std::filesystem::path& path);
// All below it that are not hidden, by name.
std::vector<std::filesystem::path> files_in(const std::filesystem::path& folder);

class Preview;

class InputSet {
 public:
  explicit InputSet(const InputOptions& options) : options_(options) {}

  // `folder` is the folder or archive that it is in, and empty for a file that the user named. What
  // is wrong with that one is thrown; any other does not stop the rest.
  void add(std::istream& source, const std::string& name, const std::string& folder);
  // The same, and it opens the file.
  void add_file(const std::filesystem::path& file, const std::string& folder);

  // A file that has results, which the caller has taken. Its name tells what a lost one looks like.
  void add_read_elsewhere(const std::string& name, const std::string& folder);

  // Of the file that was added last, if it is `name` itself and no log. Else null.
  [[nodiscard]] const Results* latest_results(const std::string& name) const;
  // Frees those, as if they had been read elsewhere.
  void forget_latest_results();

  Results finish();

 private:
  struct Origin {
    std::string folder;
    FileKind kind = FileKind::text;
    std::optional<Results> results = {};
    std::string error = {};
    std::string started;  // of a result file with an error
    bool is_read_elsewhere = false;
  };

  void add_previewed(Preview& preview, const std::string& name, const std::string& folder);
  void add_error(const std::string& name, const std::string& folder, const std::string& error);
  void unpack(std::istream& in, const std::string& name, const std::string& folder);
  void import(Log& log, Origin& origin) const;
  void warn(const std::string& warning) const;

  const InputOptions& options_;
  std::vector<Origin> origins_;
  std::vector<Log> logs_;  // one for each origin
};

}  // namespace commgauge

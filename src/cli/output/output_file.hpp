// The one gate through which a command writes or removes a file. It never lets that happen to one
// of the command's inputs, or to a file of another kind than the one being written.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "commgauge/results.hpp"

namespace commgauge::cli {

enum class OutputKind : std::uint8_t {
  results,
  unfinished_results,
  page,
  host_list,
  topology,
  workload
};

class CommandFiles;

// Each of its actions first asks require_safe(), since the file may have come meanwhile.
class OutputFile {
 public:
  // `flag` is the one that the user would change.
  OutputFile(const CommandFiles& files, std::string flag, std::filesystem::path path,
             OutputKind kind)
      : files_(&files), flag_(std::move(flag)), path_(std::move(path)), kind_(kind) {}

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  // Another file that the same flag leads to.
  [[nodiscard]] OutputFile companion(std::filesystem::path path, OutputKind kind) const {
    return {*files_, flag_, std::move(path), kind};
  }

  // Whether writing it would destroy nothing but an earlier output of its kind.
  [[nodiscard]] bool is_safe() const { return objection().empty(); }
  // Throws InputError if it is not, or if it cannot be written.
  void require_safe() const;
  // Any list of words looks like a list of hosts, until the hosts of the run are known.
  void require_names_like(const std::vector<std::string>& hosts) const;

  void save(std::string_view text) const;
  void save(const Results& results) const;
  // A link stays, and its target is emptied.
  void remove() const;

 private:
  [[nodiscard]] std::string objection() const;
  [[noreturn]] void refuse(std::string_view why) const;

  const CommandFiles* files_;
  std::string flag_;
  std::filesystem::path path_;
  OutputKind kind_;
};

// All that the flags of one command name.
class CommandFiles {
 public:
  CommandFiles() = default;
  CommandFiles(const CommandFiles&) = delete;  // its outputs point to it
  CommandFiles& operator=(const CommandFiles&) = delete;

  // A file, a folder, or "-" for standard input.
  void add_input(const std::string& path) { inputs_.push_back(path); }
  // An input whose Include lines lead to more.
  void add_topology(const std::string& path) { add_input(topologies_.emplace_back(path)); }
  OutputFile add_output(const std::string& flag, const std::string& path, OutputKind kind) {
    return outputs_.emplace_back(*this, flag, path, kind);
  }
  // So that a mistake shows before any work is done.
  void require_safe_outputs();

 private:
  friend class OutputFile;

  std::vector<std::string> inputs_;
  std::vector<std::string> topologies_;  // whose includes are not yet among the inputs
  std::vector<OutputFile> outputs_;
};

}  // namespace commgauge::cli

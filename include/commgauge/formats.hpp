// Reading and writing results. Errors are InputError, and name the file.
#pragma once

#include <filesystem>
#include <functional>
#include <iosfwd>
#include <string>
#include <vector>

#include "commgauge/results.hpp"
#include "commgauge/topology.hpp"
#include "commgauge/workload.hpp"

namespace commgauge {

inline constexpr int result_format_version = 1;

// Hands each file of an archive to `take`, with its path there. A file that is only compressed has
// none.
using TakeFile = std::function<void(std::istream& in, const std::string& path)>;
using Unpack = std::function<void(std::istream& in, const std::string& name, const TakeFile& take)>;

// Hears how far the reading of inputs is, on any thread. One begin() and end() may enclose others.
class ReadObserver {
 public:
  virtual ~ReadObserver() = default;
  virtual void begin(const std::vector<std::string>& inputs) = 0;
  // Negative where a reader goes back in its file.
  virtual void advance(std::int64_t bytes) = 0;
  virtual void end() = 0;
};

struct InputOptions {
  // These supply what a log lacks, and never override it.
  std::optional<Operation> op;
  std::optional<int> ranks;
  std::optional<int> nodes;
  std::function<void(const std::string&)> warn;  // hears what was skipped
  std::string unit;                // of figures that name none, such as "Gb/s" or "us"
  std::string flag_prefix = "--";  // of op, ranks and nodes, in messages
  Unpack unpack;                   // without it, archives are refused
  // Result files of release 0.1.0 may hold secrets in their command lines and settings. With this,
  // those are taken out as they are from logs.
  bool redacts_result_files = false;
  ReadObserver* observer = nullptr;
  std::function<void()> on_op_taken;  // hears, on any thread, that an input needed `op`

  // For an input that does not say what it measured.
  [[nodiscard]] std::optional<Operation> take_op() const {
    if (op && on_op_taken) on_op_taken();
    return op;
  }
};

// Each input is a file, a folder of files, or "-" for standard input. Its content decides whether
// it is a result file, a table or another benchmark's log. A file in a folder that cannot be read
// goes into Results::unread.
Results read_inputs(const std::vector<std::string>& inputs, const InputOptions& options = {});

// `name` stands for the stream in error messages.
Results read_input(std::istream& in, const std::string& name, const InputOptions& options = {});
Results read_result_file(std::istream& in, const std::string& name);
Results read_csv(std::istream& in, const std::string& name, const InputOptions& options = {});

// Slurm's topology.conf.
Topology read_topology(std::istream& in, const std::string& name);
Topology read_topology(const std::filesystem::path& path);
// The same, and for a host on several switches the first as "host:0", the second as "host:1"...
Topology read_rail_topology(std::istream& in, const std::string& name);
Topology read_rail_topology(const std::filesystem::path& path);

// The files of SimAI and AICB. A path of "-" is standard input.
Workload read_workload(std::istream& in, const std::string& name);
Workload read_workload(const std::filesystem::path& path);
BusTable read_bus_table(std::istream& in, const std::string& name);
BusTable read_bus_table(const std::filesystem::path& path);
void write_bus_table(std::ostream& out, const BusTable& table);

// A large result is packed into columns.
void write_result_file(std::ostream& out, const Results& results);
// The same document with one object for each record, however many. `more_members` is the text of
// further top-level members, each ended by a comma.
void write_json(std::ostream& out, const Results& results, std::string_view more_members = "");
void write_csv(std::ostream& out, const Results& results);
// Those tools' tables. Comments hold the rest of each sweep's description, so they read back.
void write_nccl_tests(std::ostream& out, const Results& results);
void write_osu(std::ostream& out, const Results& results);

// Replaces `path` atomically: a reader sees the old file or the new one, whole.
void save_result_file(const std::filesystem::path& path, const Results& results);

void save_text(const std::filesystem::path& path, std::string_view text);

// Throws what save_result_file would, and leaves an existing file as it is.
void require_writable(const std::filesystem::path& path);

}  // namespace commgauge

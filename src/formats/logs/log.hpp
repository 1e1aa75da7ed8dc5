// What the readers of other tools' logs find, before it is put on our convention.
#pragma once

#include <deque>
#include <map>
#include <memory>

#include "commgauge/results.hpp"
#include "formats/text/words.hpp"

namespace commgauge {

// Who ran a table, as far as the log says.
struct Group {
  std::optional<int> ranks;
  std::optional<int> nodes;
  std::vector<Label> hosts;  // in the order of their first ranks

  // The first `ranks` of a launch whose ranks ran on these hosts.
  static Group of(std::span<const Label> host_of_rank, std::size_t ranks);

  bool operator==(const Group&) const = default;
};

// What the lines around a table say about its launch.
struct Launch {
  std::vector<std::string> command;    // as far as it is known to be harmless
  std::string program;                 // the benchmark, such as all_reduce_perf
  std::vector<std::string> arguments;  // all of the benchmark's, which are never saved
  Group group;
  std::vector<Label> host_of_rank;
  Facts libraries;
  std::string choices;   // of NCCL's algorithm and protocol
  bool repeats = false;  // it stands in a loop
};

// One sweep of one operation.
struct Table {
  std::size_t line = 0;
  int run = 0;  // index into Log::runs
  Record model;
  std::vector<Record> rows;
  std::vector<Operation> candidates;  // what it may measure; one, if the log is clear
  bool may_be_foreign = false;        // or it measures something that we do not
  std::map<Operation, int> ranks_if;  // what the columns give, once the operation is known
  Group group;
  std::vector<Label> some_hosts;  // from a list that breaks off
  std::optional<int> launched;    // the processes that the command line asks for
  int ranks_per_process = 1;
  bool is_one_of_several = false;  // other processes of its launch printed tables too
  Label choices;                   // of its launch
  Label nic;                       // of a pair's first host
  bool is_skipped = false;
  bool sizes_are_blocks = false;  // as printed, they are one rank's part of the buffer
  bool rates_are_sums = false;    // of both directions, should the operation have two
  bool is_placed = false;         // the rows lack nothing, as when commgauge wrote them
  std::optional<Bytes> died_at;   // the size that has no result because the run ended
};

// Counts what a log holds and we leave out, by reason.
using Skipped = std::map<std::string, std::size_t>;

struct Log {
  std::string name;
  std::vector<Provenance> runs;
  std::deque<Table> tables;
  Skipped skipped;
  std::vector<std::string> gaps;          // what rules out a pass, in sentences
  std::vector<std::string> remarks;       // what only deserves a warning
  std::string failure;                    // the first line that reports one
  std::vector<std::string> failed_hosts;  // that such lines name
  Launch launch;                          // of the run that is about to start
  Launch current;                         // of the last that did
  Group announced_pair;  // for runs between two ranks, until a script announces another

  int writer_rank = 0;  // by the label of the line that is being read

  // Makes `launch` the current one, and gives the run's index.
  int start_run(std::string_view tool);
  // The hosts of a run between two ranks.
  [[nodiscard]] Group pair_of(const Launch& used) const;
  Table& start_table(int run, std::size_t line, Record model);
  // For a table that turns out to be none. Its launch goes to the next run.
  void take_back(Table& table);
  void skip(Table& table, std::string_view what, std::size_t rows);
  void mark_death(Table& table, std::string_view why, Bytes size);
  // Takes back what mark_death() said.
  void revive(Table& table);
};

inline constexpr std::string_view silent_death = "the log ends before the run did";
inline constexpr const char* garbled_row = "a row that breaks off or is garbled";

// Adds a row of the table's kind, and gives it; or nothing if the time is too rounded to use.
Record* add_row(Log& log, Table& table, Bytes bytes, double time_us);
Record& add_untimed_row(Table& table, Bytes bytes, Status status, std::string_view reason);

struct LogLine {
  std::string_view text;  // without prefixes, and without the mark of a comment, which pastes lose
  Words words;
  std::size_t number = 0;
  bool is_whole = true;  // false if the file ends inside it
  bool is_comment = false;
};

// Follows one tool's output, from one writer. A new format is one of these and a line in formats().
class TableReader {
 public:
  virtual ~TableReader() = default;
  virtual void read(const LogLine& line) = 0;
  // A line that says the job was killed or crashed.
  virtual void fail(std::string_view why) = 0;
  // The file has ended, or something else begins.
  virtual void finish() = 0;
  // The table that is being read.
  virtual Table* table() = 0;
};

struct LogFormat {
  // Whether the line is a heading that only this tool prints.
  bool (*recognises)(const Words& words, bool is_comment);
  std::unique_ptr<TableReader> (*make_reader)(Log& log);
};

LogFormat nccl_tests_format();
LogFormat osu_format();
LogFormat imb_format();
LogFormat gpcnet_format();
LogFormat deepspeed_format();
LogFormat perftest_format();
LogFormat nvbandwidth_format();

// A log of no known format has no runs.
Log read_text_log(std::istream& in, const std::string& name);

// The files that tools write beside their text. Each is known by its start.
bool is_nccl_json(std::string_view start);
Log read_nccl_json(std::istream& in, const std::string& name);
bool is_rccl_json(std::string_view start);
Log read_rccl_json(std::istream& in, const std::string& name);
bool is_rccl_csv(std::string_view start);
Log read_rccl_csv(std::istream& in, const std::string& name);
bool is_nvbandwidth_json(std::string_view start);
Log read_nvbandwidth_json(std::istream& in, const std::string& name);

}  // namespace commgauge

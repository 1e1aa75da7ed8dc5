// The OSU Micro-Benchmarks, 5 to 7.
#include <algorithm>
#include <array>

#include "commgauge/text.hpp"
#include "formats/logs/log.hpp"

namespace commgauge {
namespace {

bool is_osu_title(const Words& words) {
  return words.size() > 3 && words[0] == "#" && words[1] == "OSU";
}

bool are_headings(const Words& words) {
  if (words.size() < 3 || words[0] != "#") return false;
  const std::string_view rest(words[1].begin(), words.back().end());
  return (words[1] == "Size" || words[1] == "Avg" || words[1].starts_with("Overall(")) &&
         (contains(rest, "(us)") || contains(rest, "MB/s"));
}

// The words between "OSU MPI" and "Test".
std::optional<Operation> operation_of(std::string_view name) {
  using Entry = std::pair<std::string_view, Operation>;
  constexpr std::array titles{Entry{"Latency", Operation::latency},
                              Entry{"Multi Latency", Operation::latency},
                              Entry{"Bandwidth", Operation::bandwidth},
                              Entry{"Bi-Directional Bandwidth", Operation::bibandwidth},
                              Entry{"Multiple Bandwidth / Message Rate", Operation::multipair}};
  for (const auto& [title, op] : titles) {
    if (name == title) return op;
  }
  for (const std::string_view end : {" Latency", " Personalized Exchange"}) {
    if (name.ends_with(end)) name.remove_suffix(end.size());
  }
  const auto op = operation_called(name);
  return op == Operation::messages ? std::nullopt : op;
}

// "osu_bw", for a table whose title was left out.
std::string title_of_program(std::string_view program) {
  if (!program.starts_with("osu_") || contains(program, "nccl")) return "";
  program.remove_prefix(4);
  return program == "bw"       ? "Bandwidth"
         : program == "bibw"   ? "Bi-Directional Bandwidth"
         : program == "mbw_mr" ? "Multiple Bandwidth / Message Rate"
                               : std::string(program);
}

std::optional<DataType> type_of(std::string_view name) {
  if (name == "MPI_CHAR.") return DataType::int8;
  if (name == "MPI_INT.") return DataType::int32;
  return name == "MPI_FLOAT." ? std::optional(DataType::float32) : std::nullopt;
}

// Headings have spaces inside them, and sometimes only one between them.
std::vector<std::string> split_headings(const Words& words) {
  std::vector<std::string> headings(1);
  for (const std::string_view word : std::span(words).subspan(1)) {
    headings.back() += lower_case(word);
    const std::string& heading = headings.back();
    if (heading.ends_with(')') || heading == "size" || heading == "mb/s" ||
        heading == "messages/s" || heading == "iterations" || heading == "validation") {
      headings.emplace_back();
    }
  }
  if (headings.back().empty()) headings.pop_back();
  return headings;
}

class Osu final : public TableReader {
 public:
  explicit Osu(Log& log) : log_(log) {}

  void read(const LogLine& line) override {
    const Words& words = line.words;
    if (is_osu_title(words)) return read_title(line);
    if (are_headings(words)) return read_headings(line);
    if (table_ == nullptr) return;
    if (contains(line.text, "DATA VALIDATION ERROR")) {
      const bool is_known = std::ranges::count(table_->rows, Status::corrupt, &Record::status) > 0;
      const Bytes next = table_->rows.empty() ? 0 : 2 * table_->rows.back().bytes;
      if (!is_known) add_untimed_row(*table_, next, Status::corrupt, "validation failed");
      return;
    }
    if (words[0] != "#") return read_row(line);
    if (const auto type = word_after(words, "Datatype:"); !type.empty()) {
      if (!table_->is_ours) table_->model.type = type_of(type);
      rows_before_type_ = rows_;
    }
    if (contains(line.text, "Send Buffer on")) read_buffers(line.text);
    if (const auto pairs = to_count(word_after(words, "pairs:"))) read_pairs(*pairs, words);
  }

  void fail(std::string_view why) override {
    if (table_ != nullptr && failure_.empty()) failure_ = why;
  }

  void finish() override {
    if (table_ == nullptr) return;
    if (!foreign_.empty() && !table_->is_ours) {
      table_->rows.clear();
      log_.skip(*table_, foreign_, rows_);
    } else if (!failure_.empty() || (rows_ == 0 && table_->rows.empty())) {
      const Bytes next =
          table_->rows.empty() ? 0 : std::max<Bytes>(2 * table_->rows.back().bytes, 1);
      log_.mark_death(*table_, failure_.empty() ? silent_death : failure_, next);
    }
    table_ = nullptr;
  }

  Table* table() override { return table_; }

 private:
  void start(std::size_t line, std::string_view name, Record model) {
    finish();
    // The command line of a run that printed nothing says nothing about the next one.
    const auto launched = operation_of(title_of_program(log_.launch.program));
    if (launched && launched != operation_of(name)) log_.launch = {};
    const Launch launch = log_.launch;
    model.tool = "osu";
    table_ = &log_.start_table(log_.start_run("osu"), line, model);
    failure_.clear();
    foreign_.clear();
    headings_.clear();
    rows_ = 0;
    rows_before_type_ = absent;
    table_->sizes_are_blocks = true;
    table_->group = launch.host_of_rank.empty()
                        ? launch.group
                        : Group::of(launch.host_of_rank, launch.host_of_rank.size());
    if (name.empty()) return;
    const auto op = operation_of(name);
    if (!op) {
      foreign_ = fmt::format("OSU's {}", name);
      return;
    }
    table_->candidates = {*op};
    table_->sizes_are_blocks = op != Operation::reduce_scatter;
    table_->model.timing = family_of(*op) == Family::collective ? Timing::single : Timing::queued;
    if (family_of(*op) != Family::pair) return;
    if (name == "Multi Latency" && table_->group.ranks != 2) {
      if (table_->group.ranks) table_->model.concurrent = *table_->group.ranks / 2;
      table_->group = {2};
    } else {
      table_->group = log_.pair_of(launch);
    }
  }

  void read_title(const LogLine& line) {
    const Words& words = line.words;
    const std::string_view library = words[2];
    const auto end = std::find(words.begin() + 3, words.end(), "Test");
    const bool is_async = words[3] == "Non-blocking";
    const auto first = words.begin() + (is_async ? 4 : 3);
    const std::string_view name =
        first < end ? std::string_view(first->begin(), end[-1].end()) : "?";
    const bool is_nccl = library == "NCCL" || library == "RCCL" || library == "XCCL";
    const bool on_gpu = is_nccl || library.starts_with("MPI-");
    start(line.number, name,
          {.backend = is_nccl ? BackendKind::nccl : BackendKind::mpi,
           .memory = on_gpu ? MemoryKind::cuda : MemoryKind::host,
           .async = is_async ? std::optional(true) : std::nullopt});
    if (library != "MPI" && !on_gpu) foreign_ = fmt::format("OSU's {} {}", library, name);
    if (words.end() - end == 2 && words.back().starts_with('v')) {
      log_.runs.back().libraries["osu"] = words.back().substr(1);
    }
  }

  void read_buffers(std::string_view text) {
    const bool on_host = contains(text, "(H)");
    if (contains(text, "(M") || on_host == contains(text, "(D)")) {
      foreign_ = "managed or mixed buffers";
    }
    table_->model.memory = on_host ? MemoryKind::host : MemoryKind::cuda;
  }

  void read_pairs(int pairs, const Words& words) {
    if (table_->is_ours || pairs > most_ranks / 2) return;
    table_->model.concurrent = pairs;
    table_->model.window = to_count(word_after(words, "size:"));
    if (table_->group.ranks != 2 * pairs) table_->group = {2 * pairs};
  }

  void read_headings(const LogLine& line) {
    // With -T all they come again, right after each type. In 7.2 and 7.3, the type follows them.
    if (table_ == nullptr || (!headings_.empty() && rows_before_type_ != rows_)) {
      start(line.number, title_of_program(log_.launch.program), {});
    }
    headings_ = split_headings(line.words);
    const auto place_of = [&](std::initializer_list<std::string_view> names) {
      const auto found = std::ranges::find_first_of(headings_, names);
      return found == headings_.end() ? absent
                                      : static_cast<std::size_t>(found - headings_.begin());
    };
    time_ = place_of({"latency(us)", "avglatency(us)", "purecomm.(us)"});
    rate_ = place_of({"bandwidth(mb/s)", "bi-bandwidth(mb/s)", "mb/s"});
    messages_ = place_of({"messages/s"});
    iterations_ = place_of({"iterations"});
    validation_ = place_of({"validation"});
    if (time_ == absent && rate_ == absent) foreign_ = "a table without a time or a rate";
    if (table_->candidates.empty() && foreign_.empty()) leave_operation_open();
  }

  // Without a title, the headings only narrow it down.
  void leave_operation_open() {
    const bool is_mean = headings_.size() > 1 && headings_[1] != "latency(us)";
    if (headings_[0] != "size") {
      table_->candidates = {Operation::barrier};
    } else if (time_ == absent) {
      foreign_ = "a table of rates without its title";
    } else {
      table_->candidates = {Operation::allreduce, Operation::allgather, Operation::alltoall,
                            Operation::broadcast, Operation::reduce,    Operation::gather,
                            Operation::scatter};
      if (!is_mean) table_->candidates = {Operation::latency};
      table_->may_be_foreign = true;
    }
  }

  [[nodiscard]] bool is_row(const Words& cells) const {
    if (cells.size() < headings_.size()) return false;
    for (std::size_t i = 0; i < headings_.size(); ++i) {
      if (i != validation_ && !to_number<double>(cells[i])) return false;
    }
    return cells.size() == headings_.size() || !to_number<double>(cells[headings_.size()]);
  }

  void read_row(const LogLine& line) {
    const Words& cells = line.words;
    if (headings_.empty() || !to_number<double>(cells[0])) return;
    const bool has_size = headings_[0] == "size";
    const auto size = has_size ? to_number<Bytes>(cells[0]) : 0;
    const std::size_t last = headings_.size() - 1;
    if (!size || !is_row(cells) || (!line.is_whole && is_cut(cells[last], last))) {
      if (size) ++log_.skipped["a row that breaks off or is garbled"];
      if (size && !line.is_whole) fail(silent_death);
      return;
    }
    ++rows_;
    if (!foreign_.empty() && !table_->is_ours) return;
    if (validation_ != absent && cells[validation_] != "Pass") {
      add_untimed_row(*table_, *size, Status::corrupt, "validation failed").verified = true;
    } else if (Record* row = add_row(log_, *table_, *size, time_us(cells, *size))) {
      if (!table_->is_ours) row->verified = validation_ != absent;
      if (iterations_ != absent) row->iterations = to_number<std::uint64_t>(cells[iterations_]);
    }
  }

  [[nodiscard]] bool is_cut(std::string_view cell, std::size_t column) const {
    if (column == validation_) return cell != "Pass" && cell != "Fail";
    return column != iterations_ && cell.size() - std::min(cell.find('.'), cell.size()) < 3;
  }

  [[nodiscard]] double time_us(const Words& cells, Bytes size) const {
    const auto at = [&](std::size_t column) {
      return to_number<double>(cells[column]).value_or(0);
    };
    if (time_ != absent) return at(time_);
    if (rate_ == absent || table_->candidates.empty()) return 0;
    const Operation op = table_->candidates[0];
    const double streams = has(op, trait::both_ways)    ? 2
                           : op == Operation::multipair ? table_->model.concurrent.value_or(0)
                                                        : 1;
    // Both are sums over the pairs. The larger figure has more digits.
    if (messages_ != absent && at(messages_) > at(rate_)) return streams * 1e6 / at(messages_);
    return streams * static_cast<double>(size) / at(rate_);
  }

  Log& log_;
  Table* table_ = nullptr;
  std::string foreign_;  // what it measures, if we do not
  std::string failure_;
  std::vector<std::string> headings_;
  std::size_t rows_ = 0;
  std::size_t rows_before_type_ = absent;
  std::size_t time_ = absent;
  std::size_t rate_ = absent;
  std::size_t messages_ = absent;
  std::size_t iterations_ = absent;
  std::size_t validation_ = absent;
};

}  // namespace

LogFormat osu_format() {
  return {[](const Words& words) { return is_osu_title(words) || are_headings(words); },
          [](Log& log) -> std::unique_ptr<TableReader> { return std::make_unique<Osu>(log); }};
}

}  // namespace commgauge

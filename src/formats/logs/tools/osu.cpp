// The OSU Micro-Benchmarks, 3 to 7, in C, Java and Python.
#include <array>

#include "formats/logs/launchers.hpp"
#include "formats/logs/tools/sweep_reader.hpp"
#include "results/text.hpp"

namespace commgauge {
namespace {

constexpr int usual_window = 64;

const std::initializer_list<std::string_view> osu_times{"latency(us)", "avglatency(us)",
                                                        "purecomm(us)", "latavg(us)"};
const std::initializer_list<std::string_view> osu_rates{"bandwidth(mb/s)", "bi-bandwidth(mb/s)",
                                                        "mb/s"};

bool is_osu_title(const Words& words, bool is_comment) {
  if (words.size() < 3 || (!spells(words[0], "osu") && !spells(words[0], "omb"))) return false;
  return has_word(words, "test") || (is_comment && begins(words[1], "mpi"));
}

bool are_osu_headings(const Words& words) {
  if (words.size() < 2 ||
      !(spells(words[0], "size") || begins(words[0], "avg") || begins(words[0], "overall(")))
    return false;
  const std::string_view text(words[0].begin(), words.back().end());
  const bool has_time = mentions(text, "lat") || mentions(text, "overall");
  return std::ranges::none_of(words, [](auto word) { return is_digit(word[0]); }) &&
         (mentions(text, "mb/s") || (has_time && (mentions(text, "us)") || mentions(text, "us]") ||
                                                  contains(text, "µs") || mentions(text, "usec"))));
}

struct OsuTest {
  std::optional<Operation> op;
  std::string test;
  bool is_async = false;
};

// By the words between "OSU MPI" and "Test", or by what follows "osu_" in a program's name.
OsuTest test_called(std::string_view words) {
  struct Entry {
    std::string_view title;
    std::string_view program;
    Operation op;
    const char* test = "";
  };
  constexpr std::array entries{
      Entry{"latency", "latency", Operation::latency},
      Entry{"multilatency", "multilat", Operation::latency, "osu_multi_lat"},
      Entry{"multithreadedlatency", "latencymt", Operation::latency, "osu_latency_mt"},
      Entry{"multiprocesslatency", "latencymp", Operation::latency, "osu_latency_mp"},
      Entry{"bandwidth", "bw", Operation::bandwidth},
      Entry{"bidirectionalbandwidth", "bibw", Operation::bibandwidth},
      Entry{"multiplebandwidthmessagerate", "mbwmr", Operation::multipair},
      Entry{"putbandwidth", "putbw", Operation::put},
      Entry{"getbandwidth", "getbw", Operation::get},
      Entry{"putlatency", "putlatency", Operation::put, "window 1"},
      Entry{"getlatency", "getlatency", Operation::get, "window 1"}};
  std::string name = squeezed(words);
  const auto drop = [&](std::string_view part) {
    const std::size_t at = name.find(part);
    if (at != absent) name.erase(at, part.size());
    return at != absent;
  };
  OsuTest found{.test = drop("persistent") ? "persistent" : "", .is_async = drop("nonblocking")};
  for (const Entry& entry : entries) {
    if (name == entry.title || name == entry.program) return {entry.op, found.test + entry.test};
  }
  drop("latency");
  drop("personalizedexchange");
  if (name.starts_with('i')) found.is_async = drop("i");
  if (name == "reducescatterblock") found.test += "equal blocks";
  found.op = operation_called(name);
  if (found.op == Operation::messages) found.op.reset();
  return found;
}

std::string_view name_in_program(std::string_view program) {
  return program.starts_with("osu_") && !contains(program, "ccl_") ? program.substr(4) : "";
}

std::optional<DataType> osu_type(std::string_view word) {
  const std::string name = squeezed(word);
  if (name == "mpichar" || name == "mpisignedchar") return DataType::int8;
  if (name == "mpibyte" || name == "mpiunsignedchar") return DataType::uint8;
  if (name == "mpiint") return DataType::int32;
  if (name == "mpilong" || name == "mpilonglong") return DataType::int64;
  if (name == "mpidouble") return DataType::float64;
  return name == "mpifloat" ? std::optional(DataType::float32) : std::nullopt;
}

class Osu final : public SweepReader {
 public:
  using SweepReader::SweepReader;

  void read(const LogLine& line) override {
    const Words& words = line.words;
    if (words.empty()) return;
    // Some versions print their title twice.
    if (table_ != nullptr && headings_.empty() && line.text == title_ &&
        line.number == table_->line + 1)
      return;
    if (is_osu_title(words, line.is_comment)) return read_title(line);
    if (are_osu_headings(words)) return read_headings(line);
    if (table_ == nullptr) return;
    if (take_row(line)) return add_figures();
    if (contains(line.text, "DATA VALIDATION ERROR")) {
      const bool is_known = std::ranges::count(table_->rows, Status::corrupt, &Record::status) > 0;
      if (!is_known) add_untimed_row(*table_, 2 * last_size_, Status::corrupt, "validation failed");
    }
    if (const auto type = word_after(words, "datatype:"); !type.empty()) {
      if (!table_->is_placed) table_->model.method.edit()->type = osu_type(type);
      rows_before_type_ = rows_;
    }
    if (begins(line.text, "send buffer on") || begins(line.text, "rank 0 memory on"))
      read_buffers(line.text);
    // We time the default way, and another is another test.
    if (begins(line.text, "synchronization:") && !spells(words.back(), "mpi_win_flush"))
      add_to_test(words.back());
    if (begins(line.text, "window creation:") && !spells(words.back(), "mpi_win_allocate") &&
        table_->model.memory == MemoryKind::host)
      add_to_test(words.back());
    if (const auto pairs = to_count(word_after(words, "pairs:")); pairs && words[0] == "[")
      read_pairs(*pairs, words);
  }

 private:
  void start(std::size_t line, std::string_view name, Record model, bool is_tentative) {
    end_table();
    const OsuTest own = test_called(name);
    // The command line of a run that printed nothing says nothing about the next one.
    const OsuTest launched = test_called(name_in_program(log_.launch.program));
    if (launched.op && !is_tentative &&
        std::tie(launched.op, launched.test) != std::tie(own.op, own.test))
      log_.launch = {};
    model.method.edit()->tool = "osu";
    if (own.is_async) model.method.edit()->async = true;
    start_table(log_.start_run("osu"), line, model, is_tentative);
    add_to_test(own.test);
    const Launch& launch = log_.current;
    rows_before_type_ = absent;
    table_->sizes_are_blocks = own.op != Operation::reduce_scatter;
    table_->group = launch.host_of_rank.empty()
                        ? launch.group
                        : Group::of(launch.host_of_rank, launch.host_of_rank.size());
    // The programs that fan in and out have osu_bw's title.
    if (contains(launch.program, "_fan_")) foreign_ = launch.program;
    if (!own.op && !name.empty()) foreign_ = fmt::format("OSU's {}", name);
    if (!own.op) return;
    table_->candidates = {*own.op};
    const bool is_collective = family_of(*own.op) == Family::collective;
    table_->model.method.edit()->timing = is_collective ? Timing::single : Timing::queued;
    table_->model.in_place = is_collective && has_argument(launch, {"-l", "--in-place"});
    if (family_of(*own.op) != Family::pair) return;
    if (own.test == "window 1") {
      table_->model.method.edit()->window = 1;
    } else if (has(*own.op, trait::windowed)) {
      set_window(argument_of(launch, {"-W", "--window-size"}));
    }
    if (own.test == "osu_multi_lat" && table_->group.ranks != 2) {
      if (table_->group.ranks) table_->model.method.edit()->concurrent = *table_->group.ranks / 2;
      table_->group = {2};
    } else {
      table_->group = log_.pair_of(launch);
    }
  }

  void set_window(std::string_view word) {
    table_->model.method.edit()->window = to_count(word);
    if (table_->model.method->window.value_or(usual_window) != usual_window)
      add_to_test(fmt::format("window {}", word));
  }

  void read_title(const LogLine& line) {
    const Words& words = line.words;
    title_ = line.text;
    const bool is_python = spells(words[1], "python");
    const auto library = words.begin() + (is_python || spells(words[1], "open") ? 2 : 1);
    const bool is_nccl = mentions(library->substr(0, 4), "ccl");
    const bool is_call = begins(*library, "mpi_");  // "MPI_Put-CUDA"
    const bool is_mpi = spells(*library, "mpi") || begins(*library, "mpi-") || is_call;
    const auto first = library + (is_nccl || is_mpi ? 1 : 0);
    const auto end = find_word(words, "test");
    // Only the programs in Java name no library.
    const bool is_java = first != library + 1 || spells(words[1], "open");
    std::string name(first < end ? std::string_view(first->begin(), end[-1].end()) : "?");
    if (is_call)
      name = fmt::format("{} {}", library->substr(0, library->find('-')).substr(4), name);
    start(line.number, name,
          {.backend = is_nccl ? BackendKind::nccl : BackendKind::mpi,
           .memory =
               is_nccl || (is_mpi && contains(*library, "-")) ? MemoryKind::cuda : MemoryKind::host,
           .method = RecordMethod{.test = is_python ? "Python"
                                          : is_java ? "Java"
                                                    : ""}},
          !line.is_comment || is_java);
    if (mentions(*library, "managed")) foreign_ = "managed or mixed buffers";
    if (words.end() - end == 2 && begins(words.back(), "v")) {
      log_.runs.back().libraries["osu"] = words.back().substr(1);
    }
  }

  void read_buffers(std::string_view text) {
    const bool on_host = mentions(text, "(h)");
    if (mentions(text, "(m") || on_host == mentions(text, "(d)"))
      foreign_ = "managed or mixed buffers";
    table_->model.memory = on_host ? MemoryKind::host : MemoryKind::cuda;
  }

  void read_pairs(int pairs, const Words& words) {
    if (table_->is_placed || pairs > most_ranks / 2) return;
    table_->model.method.edit()->concurrent = pairs;
    set_window(word_after(words, "size:"));
    if (word_after(words, "size:") == "varied") foreign_ = "OSU's table for varied window sizes";
    if (table_->group.ranks != 2 * pairs) table_->group = {2 * pairs};
  }

  void read_headings(const LogLine& line) {
    // With -T all they come again, right after each type. In 7.2 and 7.3, the type follows them.
    if (table_ == nullptr || (!headings_.empty() && rows_before_type_ != rows_)) {
      start(line.number, name_in_program(log_.launch.program), {}, false);
    }
    set_headings(line.text);
    if (column(osu_times) == absent && column(osu_rates) == absent)
      foreign_ = "a table without a time or a rate";
    if (column({"transmitsize"}) != absent) foreign_ = "derived data types";
    if (table_->candidates.empty() && foreign_.empty()) leave_operation_open();
  }

  // Without a title, the headings only narrow it down.
  void leave_operation_open() {
    if (column({"purecomm(us)"}) != absent) table_->model.method.edit()->async = true;
    table_->may_be_foreign = headings_[0] == "size";
    if (headings_[0] != "size") {
      table_->candidates = {Operation::barrier};
    } else if (column({"messages/s"}) != absent && !table_->model.method->concurrent) {
      foreign_ = "a table of message rates with no number of pairs";
    } else if (column(osu_times) == absent) {
      table_->candidates = {Operation::bandwidth, Operation::bibandwidth};
      table_->rates_are_sums = true;
    } else if (column({"latency(us)"}) != absent) {
      table_->candidates = {Operation::latency};
    } else {
      // Since 7.0, osu_latency has the heading of the collectives.
      table_->candidates = {Operation::allreduce, Operation::allgather, Operation::alltoall,
                            Operation::broadcast, Operation::reduce,    Operation::gather,
                            Operation::scatter,   Operation::latency};
    }
  }

  void add_figures() {
    const auto errors = at({"validation"});
    if (errors > 0) {
      add_untimed_row(*table_, size(), Status::corrupt, "validation failed")
          .method.edit()
          ->verified = true;
    } else if (Record* row = add_row(log_, *table_, size(), time_us())) {
      if (!table_->is_placed) row->method.edit()->verified = errors.has_value();
      if (const auto count = at({"iterations"}))
        row->details.edit()->iterations = static_cast<std::uint64_t>(*count);
      row->details.edit()->min_us = tail_at({"minlatency(us)", "mincomm(us)", "latmin(us)"});
      row->details.edit()->max_us = tail_at({"maxlatency(us)", "maxcomm(us)", "latmax(us)"});
      row->details.edit()->p50_us = tail_at({"p50taillat(us)"});
      row->details.edit()->p90_us = tail_at({"p90taillat(us)"});
      row->details.edit()->p95_us = tail_at({"p95taillat(us)"});
      row->details.edit()->p99_us = tail_at({"p99taillat(us)"});
      add_overlap(*row);
    }
  }

  [[nodiscard]] double time_us() const {
    if (const auto time = at(osu_times)) return *time;
    if (table_->candidates.empty()) return 0;
    const Operation op = table_->candidates[0];
    const double streams = has(op, trait::both_ways) ? 2
                           : op == Operation::multipair
                               ? table_->model.method->concurrent.value_or(0)
                               : 1;
    // Both are sums over the pairs. The larger figure has more digits.
    const double MBps = at(osu_rates).value_or(0);
    const double messages = at({"messages/s"}).value_or(0);
    return streams * (messages > MBps ? 1e6 / messages : static_cast<double>(size()) / MBps);
  }

  std::string title_;
  std::size_t rows_before_type_ = absent;
};

}  // namespace

LogFormat osu_format() {
  return {[](const Words& words, bool is_comment) {
            return is_osu_title(words, is_comment) || are_osu_headings(words);
          },
          [](Log& log) -> std::unique_ptr<TableReader> { return std::make_unique<Osu>(log); }};
}

}  // namespace commgauge

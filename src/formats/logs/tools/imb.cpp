// The Intel MPI Benchmarks, 3 to 2021: IMB-MPI1, IMB-NBC, IMB-P2P, IMB-RMA and IMB-EXT.
#include "formats/logs/tools/sweep_reader.hpp"
#include "results/text.hpp"

namespace commgauge {
namespace {

bool is_banner(const Words& words, bool is_comment) {
  return words.size() > 3 && begins(words[0], "intel") && has_word(words, "mpi") &&
         (is_comment || has_word(words, "part")) &&
         std::ranges::any_of(words, [](auto word) { return begins(word, "benchmark"); });
}

// A stencil's has its grid after its name.
bool is_imb_title(const Words& words) {
  return words.size() >= 2 && spells(words[0], "benchmarking") &&
         (words.size() == 2 || words[2][0] == '(');
}

bool are_imb_headings(const Words& words) {
  const auto has_part = [&](std::string_view part) {
    return std::ranges::any_of(words, [&](auto word) { return mentions(word, part); });
  };
  return words.size() > 2 &&
         (mentions(words[0], "repetitions") || mentions(words[1], "repetitions") ||
          mentions(words[2], "repetitions")) &&
         (has_part("[usec]") || has_part("/sec"));
}

std::optional<DataType> imb_type(std::string_view word) {
  return spells(word, "mpi_float")    ? DataType::float32
         : spells(word, "mpi_double") ? DataType::float64
         : spells(word, "mpi_int")    ? DataType::int32
         : spells(word, "mpi_char")   ? DataType::int8
         : spells(word, "mpi_byte")   ? DataType::uint8
                                      : std::optional<DataType>();
}

// What a run says above its first table.
struct ImbBanner {
  int year = 0;  // or a small version number; 0 without a banner
  bool is_p2p = false;
  bool has_fences = false;  // IMB-EXT's put and get end with them, and IMB-RMA's with a flush
  MemoryKind memory = MemoryKind::host;
  std::optional<Bytes> largest;
  std::optional<DataType> type;
  std::optional<DataType> reduced_type;
};

class Imb final : public SweepReader {
 public:
  using SweepReader::SweepReader;

  void read(const LogLine& line) override {
    const Words& words = line.words;
    if (words.empty()) return;
    if (is_digit(words[0][0]) && !line.is_comment) return read_row(line);
    if (is_banner(words, line.is_comment)) return read_banner(line);
    if (is_imb_title(words)) return read_title(line);
    if (are_imb_headings(words)) return read_headings(line);
    if (begins(line.text, "maximum message length"))
      banner_.largest = to_number<Bytes>(words.back());
    if (spells(words[0], "mpi_datatype"))
      (has_word(words, "reductions") ? banner_.reduced_type : banner_.type) =
          imb_type(words.back());
    if (mentions(line.text, "entering mpi_finalize")) {
      banner_.largest.reset();
      return finish();
    }
    if (table_ == nullptr) return;
    if (spells(words[0], "mode:")) {
      if (begins(words.back(), "non") && foreign_.empty()) {
        table_->model.method.edit()->window = 1;
        add_to_test("window 1");
      }
    } else if (squeezed(words[0]) == "processes" && words.size() > 2) {
      if (const auto count = to_count(words[2].substr(0, words[2].find(';')))) set_ranks(*count, 1);
    } else if (mentions(line.text, " groups of ") && words.size() > 4) {
      const auto groups = to_count(words[1]);
      const auto ranks = to_count(words[4]);
      if (groups && ranks) set_ranks(*ranks, *groups);
    }
  }

  void finish() override {
    if (column({"bytes"}) != absent && last_size_ * 2 <= banner_.largest) fail(silent_death);
    end_table();
    run_.reset();
    banner_ = {};
  }

 private:
  void start_run() {
    run_ = log_.start_run("imb");
    launch_ = log_.current;
  }

  void read_banner(const LogLine& line) {
    finish();
    start_run();
    banner_.is_p2p = mentions(line.text, "p2p");
    banner_.has_fences = mentions(line.text, "mpi-2");
    if (mentions(line.text, "gpu")) banner_.memory = MemoryKind::cuda;
    const auto found =
        std::ranges::find_if(line.words, [](auto word) { return is_digit(word[0]); });
    if (found == line.words.end()) return;
    banner_.year = to_number<int>(found->substr(0, found->find_first_of(".,"))).value_or(0);
    log_.runs.back().libraries["imb"] = found->substr(0, found->find(','));
  }

  void start(std::size_t line, bool is_tentative) {
    end_table();
    // A title that came to nothing has taken its run with it.
    if (!run_ || *run_ >= std::ssize(log_.runs)) start_run();
    start_table(run_.value_or(0), line,
                {.memory = banner_.memory, .method = RecordMethod{.tool = "imb"}},
                is_tentative && banner_.year == 0);
    name_.clear();
  }

  void read_title(const LogLine& line) {
    start(line.number, !line.is_comment);
    Record& model = table_->model;
    std::string_view name = line.words[1];
    if (begins(name, "multi-")) name.remove_prefix(6);
    name_ = name;
    if (begins(name, "i")) {
      model.method.edit()->async = true;
      name = name.substr(1, name.find("_pure") - 1);
    }
    const bool is_ping = begins(name, "pingpong") && (name.size() == 8 || mentions(name, "source"));
    const auto op = is_ping                      ? Operation::latency
                    : spells(name, "uniband")    ? Operation::bandwidth
                    : spells(name, "biband")     ? Operation::bibandwidth
                    : spells(name, "unidir_put") ? Operation::put
                    : spells(name, "unidir_get") ? Operation::get
                                                 : operation_called(name);
    if (!op || op == Operation::messages) {
      foreign_ = "IMB's " + name_;
      return;
    }
    table_->candidates = {*op};
    if (is_ping && name.size() > 8) model.method.edit()->test = name;
    if (mentions(name, "_block")) model.method.edit()->test = "equal blocks";
    if (banner_.is_p2p) model.method.edit()->test = "IMB-P2P";
    if (banner_.has_fences && has(*op, trait::one_sided))
      model.method.edit()->test = "MPI_Win_fence";
    model.method.edit()->timing =
        family_of(*op) == Family::collective ? Timing::single : Timing::queued;
    if (!has(*op, trait::sizeless))
      model.method.edit()->type = has(*op, trait::reduces) ? banner_.reduced_type : banner_.type;
    // Until 2018, Reduce_scatter printed the whole buffer.
    const bool depends_on_year = spells(name_, "reduce_scatter");
    table_->sizes_are_blocks = !depends_on_year || banner_.year > 2018;
    if (depends_on_year && banner_.year == 0)
      foreign_ = "Reduce_scatter of an unknown version of IMB";
    if (family_of(*op) == Family::pair) table_->group = log_.pair_of(launch_);
  }

  void set_ranks(int ranks, int groups) {
    // IMB-P2P plays in all pairs at once.
    if (banner_.is_p2p && spells(name_, "pingpong")) groups = std::exchange(ranks, 2) / 2;
    if (groups > 1) table_->model.method.edit()->concurrent = groups;
    Group& group = table_->group;
    if (groups > 1) {
      group = {ranks};
    } else if (!launch_.host_of_rank.empty()) {
      group = Group::of(launch_.host_of_rank, static_cast<std::size_t>(ranks));
    } else if (group.ranks != ranks) {
      group = launch_.group.ranks == ranks ? launch_.group : Group{ranks};
    }
    if (spells(name_, "biband") && ranks > 2) foreign_ = "IMB's Biband on several pairs";
    if (spells(name_, "uniband") && ranks > 2) {
      table_->candidates = {Operation::multipair};
      table_->model.method.edit()->concurrent = ranks / 2;
    }
  }

  void read_headings(const LogLine& line) {
    if (table_ == nullptr || rows_ > 0) start(line.number, false);
    set_headings(line.text);
    const bool has_time = column({"t_avg(us)", "t(us)", "t_pure(us)"}) != absent;
    if (!has_time && (name_.empty() || column({"msg/sec"}) == absent)) {
      foreign_ = name_.empty() ? "a table of IMB's rates without its title" : "IMB's " + name_;
    }
    if (!name_.empty()) return;
    // Without a title, only --op can say what it is.
    table_->may_be_foreign = table_->sizes_are_blocks = true;
    if (column({"t_pure(us)"}) != absent) table_->model.method.edit()->async = true;
    if (column({"t(us)"}) != absent) table_->candidates = {Operation::latency};
  }

  void read_row(const LogLine& line) {
    const bool timed_out = contains(line.text, "time-out");
    if (timed_out || contains(line.text, "out-of-mem") || contains(line.text, "int-overflow")) {
      const std::size_t place = column({"bytes"});
      const auto bytes = place < line.words.size() ? to_number<Bytes>(line.words[place]) : 0;
      if (table_ == nullptr || headings_.empty() || !bytes) return;
      ++rows_;
      last_size_ = *bytes;
      add_untimed_row(
          *table_, *bytes, timed_out ? Status::timeout : Status::skipped,
          timed_out ? "IMB's time for each size ran out" : "too large for IMB's settings");
    } else if (take_row(line)) {
      add_figures();
    }
  }

  void add_figures() {
    const auto defects = at({"defects"});
    if (defects > 0) {
      add_untimed_row(*table_, size(), Status::corrupt, "defects were found")
          .method.edit()
          ->verified = true;
    } else if (Record* row = add_row(log_, *table_, size(), time_us())) {
      row->method.edit()->verified = defects.has_value();
      row->details.edit()->iterations = static_cast<std::uint64_t>(at({"repetitions"}).value_or(0));
      row->details.edit()->min_us = tail_at({"t_min(us)"});
      row->details.edit()->max_us = tail_at({"t_max(us)"});
      add_overlap(*row);
    }
  }

  [[nodiscard]] double time_us() const {
    if (const auto time = at({"t_avg(us)", "t(us)", "t_pure(us)"})) return *time;
    // Both rates are sums over pairs and directions. Before 2017, a megabyte was 2^20 bytes.
    const double streams =
        spells(name_, "biband") ? 2 : std::max(table_->group.ranks.value_or(2) / 2, 1);
    const double MBps = at({"mbytes/sec"}).value_or(0);
    const double messages = at({"msg/sec"}).value_or(0);
    if (messages > 100 * MBps || banner_.year == 0) return streams * 1e6 / messages;
    return streams * static_cast<double>(size()) / MBps / (banner_.year < 2017 ? 1.048576 : 1);
  }

  Launch launch_;
  std::optional<int> run_;
  ImbBanner banner_;
  std::string name_;
};

}  // namespace

LogFormat imb_format() {
  return {[](const Words& words, bool is_comment) {
            return is_banner(words, is_comment) || is_imb_title(words) || are_imb_headings(words);
          },
          [](Log& log) -> std::unique_ptr<TableReader> { return std::make_unique<Imb>(log); }};
}

}  // namespace commgauge

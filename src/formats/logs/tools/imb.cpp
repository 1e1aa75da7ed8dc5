// The Intel MPI Benchmarks, 4 to 2021: IMB-MPI1 and IMB-NBC.
#include <algorithm>

#include "commgauge/text.hpp"
#include "formats/logs/log.hpp"

namespace commgauge {
namespace {

bool is_banner(const Words& words) {
  return words.size() > 4 && words[0] == "#" && words[1].starts_with("Intel") &&
         std::ranges::count(words, "MPI") > 0 &&
         std::ranges::any_of(words, [](auto word) { return word.starts_with("Benchmark"); });
}

bool is_imb_title(const Words& words) {
  return words.size() == 3 && words[0] == "#" && words[1] == "Benchmarking";
}

class Imb final : public TableReader {
 public:
  explicit Imb(Log& log) : log_(log) {}

  void read(const LogLine& line) override {
    const Words& words = line.words;
    if (is_banner(words)) return read_banner(words);
    if (is_imb_title(words)) return read_title(line);
    if (contains(line.text, "Maximum message length")) largest_ = to_number<Bytes>(words.back());
    if (contains(line.text, "entering MPI_Finalize")) {
      largest_.reset();
      return finish();
    }
    if (table_ == nullptr) return;
    if (word_after(words, "#processes") == "=") {
      if (const auto count = to_count(words.back())) set_ranks(*count, 1);
    } else if (contains(line.text, " groups of ") && words.size() > 5) {
      const auto groups = to_count(words[2]);
      const auto ranks = to_count(words[5]);
      if (groups && ranks) set_ranks(*ranks, *groups);
    } else if (std::ranges::count(words, "#repetitions") > 0) {
      read_headings(words);
    } else if (!headings_.empty() && to_number<Bytes>(words[0])) {
      read_row(line);
    }
  }

  void fail(std::string_view why) override {
    if (table_ != nullptr && failure_.empty()) failure_ = why;
  }

  void finish() override {
    const bool stops_short = table_ != nullptr && size_ != absent && last_size_ * 2 <= largest_;
    if (stops_short) fail(silent_death);
    end_table();
    run_.reset();
    year_ = 0;
    largest_.reset();
  }

  Table* table() override { return table_; }

 private:
  void start_run() {
    launch_ = log_.launch;
    run_ = log_.start_run("imb");
  }

  void read_banner(const Words& words) {
    finish();
    start_run();
    const auto version = std::ranges::find_if(words, [](auto word) { return is_digit(word[0]); });
    if (version == words.end()) return;
    year_ = to_number<int>(version->substr(0, version->find_first_of(".,"))).value_or(0);
    log_.runs.back().libraries["imb"] = version->substr(0, version->find(','));
  }

  void end_table() {
    if (table_ == nullptr) return;
    if (!foreign_.empty()) {
      log_.skip(*table_, foreign_, rows_);
    } else if (!failure_.empty() || rows_ == 0) {
      log_.mark_death(*table_, failure_.empty() ? silent_death : failure_, 2 * last_size_);
    }
    table_ = nullptr;
  }

  void read_title(const LogLine& line) {
    end_table();
    if (!run_) start_run();
    table_ = &log_.start_table(run_.value_or(0), line.number, {.tool = "imb"});
    failure_.clear();
    foreign_.clear();
    headings_.clear();
    rows_ = last_size_ = 0;
    size_ = absent;
    std::string_view name = line.words[2];
    if (name.starts_with("Multi-")) name.remove_prefix(6);
    name_ = name;
    if (name.starts_with('I')) {
      table_->model.async = true;
      name = name.substr(1, name.find("_pure") - 1);
    }
    const auto op = name == "PingPong"  ? Operation::latency
                    : name == "Uniband" ? Operation::bandwidth
                    : name == "Biband"  ? Operation::bibandwidth
                                        : operation_called(name);
    if (!op || op == Operation::messages) {
      foreign_ = "IMB's " + name_;
      return;
    }
    table_->candidates = {*op};
    table_->model.timing = family_of(*op) == Family::collective ? Timing::single : Timing::queued;
    // Until 2018, Reduce_scatter printed the whole buffer.
    const bool depends_on_year = name_ == "Reduce_scatter";
    table_->sizes_are_blocks = !depends_on_year || year_ > 2018;
    if (depends_on_year && year_ == 0) foreign_ = "Reduce_scatter of an unknown version of IMB";
    if (family_of(*op) == Family::pair) table_->group = log_.pair_of(launch_);
  }

  void set_ranks(int ranks, int groups) {
    if (groups > 1) table_->model.concurrent = groups;
    Group& group = table_->group;
    if (groups > 1) {
      group = {ranks};
    } else if (!launch_.host_of_rank.empty()) {
      group = Group::of(launch_.host_of_rank, static_cast<std::size_t>(ranks));
    } else if (group.ranks != ranks) {
      group = launch_.group.ranks == ranks ? launch_.group : Group{ranks};
    }
    if (name_ == "Biband" && ranks > 2) foreign_ = "IMB's Biband on several pairs";
    if (name_ == "Uniband" && ranks > 2) {
      table_->candidates = {Operation::multipair};
      table_->model.concurrent = ranks / 2;
    }
  }

  void read_headings(const Words& words) {
    headings_.assign(words.begin(), words.end());
    if (headings_[0] == "#") headings_.erase(headings_.begin());
    const auto place_of = [&](std::initializer_list<std::string_view> names) {
      for (const std::string_view name : names) {
        const auto found = std::ranges::find(headings_, name);
        if (found != headings_.end()) return static_cast<std::size_t>(found - headings_.begin());
      }
      return absent;
    };
    size_ = place_of({"#bytes"});
    repetitions_ = place_of({"#repetitions"});
    time_ = place_of({"t_avg[usec]", "t[usec]", "t_pure[usec]"});
    rate_ = place_of({"Mbytes/sec"});
    messages_ = place_of({"Msg/sec"});
    defects_ = place_of({"defects"});
    if (time_ == absent && (messages_ == absent || rate_ == absent)) foreign_ = "IMB's " + name_;
  }

  void read_row(const LogLine& line) {
    const Words& cells = line.words;
    const auto size = size_ < cells.size() ? to_number<Bytes>(cells[size_]) : 0;
    if (!size) return;
    const bool timed_out = contains(line.text, "time-out");
    const bool was_left_out =
        contains(line.text, "out-of-mem") || contains(line.text, "int-overflow");
    if (!timed_out && !was_left_out && !is_row(line)) {
      ++log_.skipped["a row that breaks off or is garbled"];
      if (!line.is_whole) fail(silent_death);
      return;
    }
    ++rows_;
    last_size_ = *size;
    if (!foreign_.empty()) return;
    if (timed_out || was_left_out) {
      add_untimed_row(
          *table_, *size, timed_out ? Status::timeout : Status::skipped,
          timed_out ? "IMB's time for each size ran out" : "too large for IMB's settings");
    } else if (defects_ != absent && to_number<double>(cells[defects_]) > 0) {
      add_untimed_row(*table_, *size, Status::corrupt, "defects were found").verified = true;
    } else if (Record* row = add_row(log_, *table_, *size, time_us(cells, *size))) {
      row->verified = defects_ != absent;
      row->iterations = to_number<std::uint64_t>(cells[repetitions_]);
    }
  }

  [[nodiscard]] bool is_row(const LogLine& line) const {
    if (line.words.size() < headings_.size()) return false;
    const auto cells = std::span(line.words).first(headings_.size());
    const bool ends_whole =
        line.is_whole || (cells.back().size() > 3 && cells.back().end()[-3] == '.');
    return ends_whole && std::ranges::all_of(cells, [](std::string_view cell) {
             return to_number<double>(cell).has_value();
           });
  }

  [[nodiscard]] double time_us(const Words& cells, Bytes size) const {
    const auto at = [&](std::size_t column) {
      return to_number<double>(cells[column]).value_or(0);
    };
    if (time_ != absent) return at(time_);
    // Both rates are sums over pairs and directions. Before 2017, a megabyte was 2^20 bytes.
    const double streams = name_ == "Biband" ? 2 : std::max(table_->group.ranks.value_or(2) / 2, 1);
    if (at(messages_) > 100 * at(rate_) || year_ == 0) return streams * 1e6 / at(messages_);
    return streams * static_cast<double>(size) / at(rate_) / (year_ < 2017 ? 1.048576 : 1);
  }

  Log& log_;
  Launch launch_;
  std::optional<int> run_;
  int year_ = 0;  // or a small version number; 0 without a banner
  std::optional<Bytes> largest_;
  Table* table_ = nullptr;
  std::string name_;
  std::string foreign_;  // what it measures, if we do not
  std::string failure_;
  std::vector<std::string> headings_;
  std::size_t rows_ = 0;
  Bytes last_size_ = 0;
  std::size_t size_ = absent;
  std::size_t repetitions_ = absent;
  std::size_t time_ = absent;
  std::size_t rate_ = absent;
  std::size_t messages_ = absent;
  std::size_t defects_ = absent;
};

}  // namespace

LogFormat imb_format() {
  return {[](const Words& words) { return is_banner(words) || is_imb_title(words); },
          [](Log& log) -> std::unique_ptr<TableReader> { return std::make_unique<Imb>(log); }};
}

}  // namespace commgauge

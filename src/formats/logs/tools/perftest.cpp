// perftest's ib_write_bw, ib_read_lat and their kin.
#include "formats/logs/launchers.hpp"
#include "formats/logs/tools/sweep_reader.hpp"

namespace commgauge {
namespace {

// "RDMA_Write Bidirectional BW Test"
bool is_perftest_title(const Words& words) {
  return words.size() >= 3 && words.size() < 9 && spells(words.back(), "test") &&
         (begins(words[0], "rdma_") || begins(words[0], "send") || spells(words[0], "atomic")) &&
         (has_word(words, "bw") || has_word(words, "latency"));
}

bool are_perftest_headings(const Words& words) {
  return words.size() > 3 && spells(words[0], "bytes") &&
         (mentions(words[1], "iterations") || mentions(words[1], "sl"));
}

// Its notes on CUDA come before the title in some versions, and after it in others.
bool uses_a_gpu(std::string_view text) {
  return begins(text, "allocated gpu buffer") || begins(text, "cumemalloc") ||
         begins(text, "picking device no") || begins(text, "using rocm device") ||
         (begins(text, "use rocm memory") && text.ends_with("ON"));
}

class Perftest final : public SweepReader {
 public:
  using SweepReader::SweepReader;

  void read(const LogLine& line) override {
    const Words& words = line.words;
    if (words.empty()) return;
    if (take_row(line)) return add_figures();
    if (is_perftest_title(words)) return read_title(line);
    if (are_perftest_headings(words)) return read_headings(line);
    on_gpu_ = on_gpu_ || uses_a_gpu(line.text);
    if (table_ == nullptr || !headings_.empty()) return;
    const Words facts = split_words(line.text, " \t:");
    if (begins(line.text, "dual-port")) table_->nic = word_after(facts, "device");
    if (begins(line.text, "link type")) log_.runs.back().network["link type"] = facts.back();
    const std::string_view pairs =
        begins(line.text, "number of qps") ? word_after(facts, "qps") : "";
    if (to_count(pairs) > 1) add_to_test(fmt::format("{} QPs", pairs));
    const std::string_view type =
        begins(line.text, "connection type") ? word_after(facts, "type") : "";
    if (!type.empty() && !spells(type, "rc")) add_to_test(type);
  }

 private:
  void start(std::size_t line, std::string_view verb) {
    end_table();
    start_table(log_.start_run("perftest"), line,
                {.backend = BackendKind::verbs,
                 .method = RecordMethod{.tool = "perftest",
                                        .test = verb,
                                        .timing = Timing::queued,
                                        .statistic = Statistic::first_rank,
                                        .verified = false}});
    table_->group = log_.pair_of(log_.current);
    on_gpu_ = on_gpu_ ||
              !argument_of(log_.current, {"--use_cuda", "--use_cuda_bus_id", "--use_rocm"}).empty();
  }

  static std::string verb_in(std::string_view name) {
    const char* const verb = mentions(name, "write")    ? "RDMA write"
                             : mentions(name, "read")   ? "RDMA read"
                             : mentions(name, "atomic") ? "atomic"
                             : mentions(name, "send")   ? "send"
                                                        : "";
    return fmt::format("{}{}", verb, mentions(name, "_imm") ? " with immediate" : "");
  }

  void read_title(const LogLine& line) {
    const Words& words = line.words;
    start(line.number, verb_in(words[0]));
    if (spells(words[0], "atomic")) add_to_test(words[1]);
    if (has_word(words, "multicast") || has_word(words, "forwarding")) foreign_ = line.text;
    table_->candidates = {has_word(words, "latency")         ? Operation::latency
                          : has_word(words, "bidirectional") ? Operation::bibandwidth
                                                             : Operation::bandwidth};
  }

  void read_headings(const LogLine& line) {
    // With -U or -H they come again, after a list of every sample.
    if (table_ == nullptr || rows_ > 0) start(line.number, verb_in(log_.launch.program));
    set_headings(line.text);
    if (std::exchange(on_gpu_, false)) table_->model.memory = MemoryKind::cuda;
    if (has_argument(log_.current, {"-C", "--report-cycles"})) foreign_ = "times in cycles";
    if (!table_->candidates.empty()) return;
    if (column({"t_avg(us)", "t_typical(us)"}) != absent) {
      table_->candidates = {Operation::latency};
    } else if (log_.current.command.empty()) {
      table_->candidates = {Operation::bandwidth, Operation::bibandwidth};
      table_->rates_are_sums = true;
    } else {
      table_->candidates = {has_argument(log_.current, {"-b", "--bidirectional"})
                                ? Operation::bibandwidth
                                : Operation::bandwidth};
    }
  }

  void add_figures() {
    if (at({"msgrate(mpps)"}) == 0 &&
        at({"bwaverage(gb/sec)", "bwaverage(mib/sec)", "bwaverage(mb/sec)"}) == 0) {
      add_untimed_row(*table_, size(), Status::failed, "no message arrived");
      return;
    }
    Record* const row = add_row(log_, *table_, size(), time_us());
    if (row == nullptr) return;
    row->details.edit()->iterations = static_cast<std::uint64_t>(at({"iterations"}).value_or(0));
    row->details.edit()->min_us = tail_at({"t_min(us)"});
    row->details.edit()->max_us = tail_at({"t_max(us)"});
    row->details.edit()->p50_us = tail_at({"t_typical(us)"});
    row->details.edit()->p99_us = tail_at({"99%percentile(us)"});
    row->details.edit()->p999_us = tail_at({"999%percentile(us)"});
  }

  [[nodiscard]] double time_us() const {
    if (const auto time = at({"t_avg(us)", "t_typical(us)"})) return *time;
    const double directions = has(table_->candidates[0], trait::both_ways) ? 2 : 1;
    // Its MB has always been 2^20 bytes.
    const auto Gbps = at({"bwaverage(gb/sec)"});
    const double rate = Gbps.value_or(at({"bwaverage(mib/sec)", "bwaverage(mb/sec)"}).value_or(0));
    const double messages = at({"msgrate(mpps)"}).value_or(0);
    // A small rate has few digits.
    if (rate < 10 && messages > 0.001) return directions / messages;
    return directions * static_cast<double>(size()) / rate / (Gbps ? 125 : 1.048576);
  }

  bool on_gpu_ = false;
};

}  // namespace

LogFormat perftest_format() {
  return {[](const Words& words, bool /*is_comment*/) {
            return is_perftest_title(words) || are_perftest_headings(words) ||
                   uses_a_gpu({words[0].begin(), words.back().end()});
          },
          [](Log& log) -> std::unique_ptr<TableReader> { return std::make_unique<Perftest>(log); }};
}

}  // namespace commgauge

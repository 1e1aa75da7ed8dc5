// The table of DeepSpeed's communication benchmarks, which bench_cluster's share.
#include "formats/logs/tools/sweep_reader.hpp"

namespace commgauge {
namespace {

bool is_deepspeed_title(const Words& words) {
  return words.size() >= 7 && words[0] == "----" && words[1] == "Performance" &&
         words[6] == "devices";
}

class DeepSpeed final : public SweepReader {
 public:
  using SweepReader::SweepReader;

  void read(const LogLine& line) override {
    if (is_deepspeed_title(line.words)) return read_title(line);
    if (table_ != nullptr && !line.is_comment && is_digit(line.text[0])) read_row(line);
  }

 private:
  void read_title(const LogLine& line) {
    end_table();
    const std::string_view name = line.words[3];
    const auto ranks = to_count(line.words[5]);
    // One message after another from rank 0 to rank 1. On more ranks, p2p sends to each in turn.
    const bool is_stream = name == "pt2pt" || (name == "p2p" && ranks == 2);
    const auto op = is_stream ? Operation::bandwidth : operation_called(name);
    start_table(log_.start_run("deepspeed"), line.number,
                {.backend = BackendKind::nccl,
                 .memory = MemoryKind::cuda,
                 .in_place = op == Operation::allreduce || op == Operation::broadcast,
                 .method = RecordMethod{.tool = "deepspeed",
                                        .timing = Timing::queued,
                                        .statistic = Statistic::first_rank,
                                        .verified = false}});
    if (op && op != Operation::messages) table_->candidates = {*op};
    if (table_->candidates.empty()) foreign_ = name;
    table_->group = {ranks};
    table_->sizes_are_blocks = op == Operation::allgather;
  }

  // The size is rounded, but the description, "elements x bytes", is exact.
  void read_row(const LogLine& line) {
    std::span<const std::string_view> cells = std::span(line.words).subspan(1);
    if (!cells.empty() && cells[0].ends_with('B')) cells = cells.subspan(1);
    const Words shape = cells.empty() ? Words() : split_words(cells[0], "x");
    const double bytes = shape.size() != 2 ? 0
                                           : to_number<double>(shape[0]).value_or(0) *
                                                 to_number<double>(shape[1]).value_or(0);
    const bool has_unit = cells.size() > 2 && (cells[2] == "us" || cells[2] == "ms");
    if (bytes < 1 || bytes > 1e15 || cells.size() < (has_unit ? 5U : 4U)) {
      if (bytes >= 1) ++log_.skipped[garbled_row];
      if (!line.is_whole) fail(silent_death);
      return;
    }
    ++rows_;
    last_size_ = static_cast<Bytes>(bytes);
    add_row(log_, *table_, last_size_,
            to_number<double>(cells[1]).value_or(0) * (cells[2] == "ms" ? 1e3 : 1));
  }
};

}  // namespace

LogFormat deepspeed_format() {
  return {
      [](const Words& words, bool /*is_comment*/) { return is_deepspeed_title(words); },
      [](Log& log) -> std::unique_ptr<TableReader> { return std::make_unique<DeepSpeed>(log); }};
}

}  // namespace commgauge

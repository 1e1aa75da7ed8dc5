#include "formats/csv/csv_reader.hpp"

#include <algorithm>
#include <map>
#include <sstream>

#include "formats/csv/csv_cells.hpp"
#include "formats/csv/csv_header.hpp"
#include "formats/csv/lost_verdict.hpp"
#include "formats/text/line_reader.hpp"
#include "formats/text/purposes.hpp"
#include "formats/text/words.hpp"
#include "results/runs.hpp"

namespace commgauge {
namespace {

constexpr std::size_t no_column = std::string::npos;

class CsvReader {
 public:
  CsvReader(std::istream& in, const std::string& name, const InputOptions& options)
      : lines_(in, name), name_(name), options_(options) {}

  Results read() {
    const auto separator = find_header(lines_, cells_);
    if (!separator) throw InputError(name_ + " has no header that names op, bytes and time_us");
    separator_ = *separator;
    read_header();
    std::vector<Record> records;
    while (next_row()) {
      const bool remark = cells_[0].starts_with('#') || cells_[0].starts_with("```");
      if (remark || std::ranges::all_of(cells_, &std::string::empty)) continue;
      if (is_repeated_header()) {
        read_header();
      } else {
        read_row(records);
      }
    }
    if (launches_.empty())
      launches_.push_back({.state = RunState::complete, .imported_from = name_});
    for (Provenance& launch : launches_) launch.notes = notes_;
    infer_purposes(records);
    std::vector<Coverage> unread;
    for (const auto& [index, loss] : losses_) {
      const std::optional<Coverage> entry =
          loss.coverage(launches_[static_cast<std::size_t>(index)]);
      if (entry && (unread.empty() || unread.back() != *entry)) unread.push_back(*entry);
    }
    return {std::move(launches_), std::move(records), std::move(unread)};
  }

 private:
  // Files that were joined with cat have one for each part.
  [[nodiscard]] bool is_repeated_header() const {
    return cells_[0].size() == first_name_.size() && column_name(cells_[0]) == first_name_
               ? looks_like_header(cells_, separator_)
               : op_column_ < cells_.size() && cells_[op_column_].size() == 2 &&
                     looks_like_header(cells_, separator_);
  }

  void read_header() {
    const std::vector<std::string> header = cells_;
    std::ranges::transform(cells_, cells_.begin(), column_name);
    first_name_ = cells_[0];
    adopt_other_names(cells_);
    const auto place_of = [&](std::string_view name) {
      if (std::ranges::count(cells_, name) > 1) {
        lines_.fail(fmt::format("two columns are named {}; rename one", name));
      }
      const auto found = std::ranges::find(cells_, name);
      return found == cells_.end() ? no_column : static_cast<std::size_t>(found - cells_.begin());
    };
    places_.clear();
    const Record model;
    // `run` only tells launches apart, and may be any text.
    launch_columns_ = {place_of("run"), place_of("started"), place_of("source_file")};
    loss_columns_ = {place_of(run_state_column), place_of(lost_verdict_column),
                     place_of(uncleared_column)};
    runs_.clear();
    for_each_field(model, [&](std::string_view name, const auto& /*field*/) {
      places_.push_back(name == "run" ? no_column : place_of(name));
    });
    const bool has_pairs = place_of("src") != no_column && place_of("dst") != no_column;
    op_column_ = place_of("op");
    bytes_column_ = place_of("bytes");
    backend_column_ = place_of("backend");
    memory_column_ = place_of("memory");
    figures_.clear();
    if (place_of("time_us") == no_column) choose_figures(header, has_pairs);
    const bool is_self_explaining =
        has_pairs && !figures_.empty() && figures_[0].kind != FigureColumn::Kind::time;
    if (op_column_ == no_column && !options_.op && !is_self_explaining)
      lines_.fail(fmt::format("add the column op, or give {}op", options_.flag_prefix));
    if (bytes_column_ == no_column && !is_self_explaining) lines_.fail("add the column bytes");
    if (place_of("ranks") == no_column && !has_pairs && !options_.ranks) {
      lines_.fail(fmt::format("add the column ranks, or src and dst; or give {}ranks",
                              options_.flag_prefix));
    }
    status_column_ = place_of("status");
    width_ = cells_.size();
    while (cells_[width_ - 1].empty()) --width_;
  }

  // A list of pairs may have both a rate and a latency, and then each row is two records.
  void choose_figures(const std::vector<std::string>& header, bool has_pairs) {
    const std::vector<FigureColumn> columns = figure_columns(header);
    if (columns.empty()) lines_.fail("add the column time_us, or one of rates such as busbw_GBps");
    const bool are_bare_pairs =
        has_pairs && bytes_column_ == no_column && op_column_ == no_column && !options_.op;
    for (FigureColumn column : columns) {
      if (!figures_.empty() && (!are_bare_pairs || column.kind == FigureColumn::Kind::time ||
                                figures_.size() == 2 || column.is_rate() == figures_[0].is_rate()))
        continue;
      try {
        const FigureUnit unknown{column.is_rate(), 0};
        column.unit = settle_unit(column.unit.value_or(unknown), options_.unit,
                                  fmt::format("the column '{:.40}'", header[column.place]));
      } catch (const InputError& error) {
        lines_.fail(error.what());
      }
      if (bytes_column_ == no_column) add_once(notes_, nominal_size_note(name_, column.is_rate()));
      figures_.push_back(column);
    }
  }

  // A quoted cell may run over several lines.
  bool next_row() {
    const auto first = lines_.next();
    if (!first || split_cells(*first, separator_, cells_)) return first.has_value();
    std::string row(*first);
    for (int more = 0; more < 100 && row.size() < LineReader::longest_line; ++more) {
      const auto line = lines_.next();
      if (!line) break;
      if (split_cells(row.append(" ").append(*line), separator_, cells_)) return true;
    }
    lines_.fail("a quote above this line is never closed");
  }

  void read_row(std::vector<Record>& records) {
    std::size_t used = cells_.size();
    while (used > width_ && cells_[used - 1].empty()) --used;
    if (used != width_) {
      lines_.fail(fmt::format("this row has {}, but the header has {}; {}", count_of(used, "cell"),
                              width_,
                              used < width_ ? "is the file cut off?"
                                            : "quote any text or number that holds the separator"));
    }
    Record record{.op = options_.op.value_or(Operation::latency), .run = launch_of_row()};
    auto next = places_.begin();
    for_each_field(record, [&](const char* name, auto& field) {
      const std::size_t column = *next++;
      if (column == no_column || is_empty_cell(cells_[column])) return;
      try {
        std::string& cell = cells_[column];
        if (column == bytes_column_ && is_digit(cell[0]) && is_letter(cell.back()))
          cell = std::to_string(parse_size(cell));
        parse_cell(cell, separator_, field);
        if (separator_ == ';' && name == std::string_view("time_us")) check_marks(cells_[column]);
      } catch (const InputError& error) {
        // A user's own table may have a column of such a name, with another meaning.
        if (!is_trailing_column(name)) lines_.fail(fmt::format("{}: {}", name, error.what()));
        field = {};
      }
    });
    place(record);
    read_loss(record);
    if (figures_.empty()) records.push_back(checked(record));
    for (const FigureColumn& column : figures_)
      records.push_back(checked(with_figure(record, column)));
  }

  void read_loss(const Record& record) {
    const auto cell = [&](std::size_t i) {
      return has_cell(loss_columns_.at(i)) ? lower_case(cells_[loss_columns_.at(i)]) : "";
    };
    // A user's own table may have such columns, with other words in them.
    const RunState state = parse_name<RunState>(cell(0)).value_or(RunState::complete);
    const std::string verdict = cell(1) == "fail" || cell(1) == "unknown" ? cell(1) : "";
    if (state != RunState::complete) launches_[static_cast<std::size_t>(record.run)].state = state;
    if (state != RunState::complete || !verdict.empty())
      losses_[record.run].add(record, verdict, cell(2));
  }

  Record with_figure(Record record, const FigureColumn& column) {
    if (op_column_ == no_column && !options_.op && column.is_rate())
      record.op = Operation::bandwidth;
    if (bytes_column_ == no_column) record.bytes = nominal_size(record.op != Operation::latency);
    const std::string& cell = cells_[column.place];
    if (is_empty_cell(cell) || record.status != Status::ok) return record;
    if (column.kind == FigureColumn::Kind::rate && bus_factor(record.op, record.ranks) != 1) {
      lines_.fail(fmt::format("a rate of {} is ambiguous; name its column algbw or busbw",
                              name_of(record.op)));
    }
    try {
      if (separator_ == ';') check_marks(cell);
      set_figure(record, parse_number_cell(cell, false, separator_),
                 column.unit.value_or(FigureUnit{}), column.kind == FigureColumn::Kind::busbw);
    } catch (const InputError& error) {
      lines_.fail(error.what());
    }
    // Tools print 0.00 for the rate of a small message.
    if (column.is_rate() && (record.bytes == 0 || (!record.time_us && record.bytes < mebibyte))) {
      record.status = Status::skipped;
      record.reason = "the input gives a rate of 0, so the time is unknown";
    }
    return record;
  }

  // Beside decimal commas, the point in 1.234 may part thousands.
  void check_marks(const std::string& time) {
    const bool has_comma = time.find(',') != std::string::npos;
    has_decimal_commas_ |= has_comma;
    if (!has_comma && time.size() < 8 && is_grouped(time, '.')) pointed_time_ = time;
    if (!has_decimal_commas_ || pointed_time_.empty()) return;
    throw InputError(
        fmt::format("the point in '{}' could mark decimals or thousands, as other times have "
                    "commas; save numbers without grouping",
                    pointed_time_));
  }

  int launch_of_row() {
    const auto cell = [&](std::size_t i) {
      return launch_columns_.at(i) == no_column ? std::string_view()
                                                : cells_[launch_columns_.at(i)];
    };
    const bool is_as_before =
        !runs_.empty() && std::tuple(cell(0), cell(1), cell(2)) == last_run_->first;
    if (is_as_before) return last_run_->second;
    bool is_new = false;
    std::tie(last_run_, is_new) =
        runs_.try_emplace(RunKey(cell(0), cell(1), cell(2)), static_cast<int>(launches_.size()));
    if (is_new) {
      const bool has_time = !is_empty_cell(cell(1));
      if (has_time && !seconds_of(cell(1)))
        add_once(notes_, fmt::format("{} has times in the column `started` that are not written "
                                     "like 2026-01-05T02:00:00Z. Those times are ignored.",
                                     name_));
      launches_.push_back({.state = RunState::complete,
                           .imported_from = name_,
                           .started = std::string(has_time ? cell(1) : ""),
                           .source = {std::string(cell(2))}});
    }
    return last_run_->second;
  }

  [[nodiscard]] bool has_cell(std::size_t column) const {
    return column != no_column && !is_empty_cell(cells_[column]);
  }

  void place(Record& record) const {
    if (!has_cell(backend_column_)) record.method.edit()->backend_assumed = true;
    if (!has_cell(memory_column_) && record.backend == BackendKind::nccl)
      record.memory = MemoryKind::cuda;
    if (!has_cell(op_column_) && !options_.take_op() && op_column_ != no_column)
      lines_.fail("op is empty");
    if (record.ranks == 0 && record.src.empty()) record.ranks = options_.ranks.value_or(0);
    if (!record.nodes && record.src.empty()) record.nodes = options_.nodes;
    if (record.src.empty() != record.dst.empty()) lines_.fail("give both src and dst, or neither");
    if (record.ranks == 0 && record.src.empty()) lines_.fail("give ranks, or src and dst");
    if (record.ranks == 0) record.ranks = family_of(record.op) == Family::copy ? 1 : 2;
  }

  [[nodiscard]] Record checked(Record record) const {
    if (record.status == Status::ok && !has_cell(status_column_) && !record.time_us) {
      record.status = Status::skipped;
      record.reason = "the input gives no time";
    }
    if (record.status != Status::ok) {
      clear_time(record);
    } else if (record.time_us.value_or(0) < 1e-9) {
      lines_.fail("time_us must be above 0; for a run that failed, leave it empty and set status");
    } else if (bytes_column_ != no_column && !has_cell(bytes_column_) &&
               !has(record.op, trait::sizeless)) {
      lines_.fail("bytes is empty");
    }
    return record;
  }

  LineReader lines_;
  std::string name_;
  const InputOptions& options_;
  using RunKey = std::tuple<std::string, std::string, std::string>;
  std::map<RunKey, int> runs_;  // since the last header
  std::map<RunKey, int>::iterator last_run_;
  std::vector<Provenance> launches_;
  std::array<std::size_t, 3> launch_columns_{};
  std::array<std::size_t, 3> loss_columns_{};
  std::map<int, LossReader> losses_;  // by launch
  char separator_ = ',';
  bool has_decimal_commas_ = false;
  std::string pointed_time_;
  std::vector<std::string> cells_;
  std::vector<std::size_t> places_;  // the column of each field of a record
  std::size_t op_column_ = no_column;
  std::size_t bytes_column_ = no_column;
  std::size_t status_column_ = no_column;
  std::size_t backend_column_ = no_column;
  std::size_t memory_column_ = no_column;
  std::vector<FigureColumn> figures_;  // in place of time_us
  std::vector<std::string> notes_;
  std::string first_name_;
  std::size_t width_ = 0;
};

}  // namespace

bool has_csv_header(std::string_view start) {
  std::istringstream in{std::string(start)};
  LineReader lines(in, "");
  std::vector<std::string> cells;
  return find_header(lines, cells).has_value();
}

Results read_csv(std::istream& in, const std::string& name, const InputOptions& options) {
  return CsvReader(in, name, options).read();
}

}  // namespace commgauge

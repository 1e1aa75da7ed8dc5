// Tidy CSV: one measurement a row, and columns found by name.
#include <algorithm>

#include "commgauge/formats.hpp"
#include "formats/csv_cells.hpp"
#include "formats/line_reader.hpp"

namespace commgauge {
namespace {

constexpr int most_lines_above_header = 100;
constexpr std::size_t absent = std::string::npos;

bool is_empty_cell(std::string_view cell) {
  return cell.empty() || cell == "N/A" || cell == "NA" || cell == "n/a" || cell == "nan" ||
         cell == "NaN" || cell == "-";
}

class CsvReader {
 public:
  CsvReader(std::istream& in, const std::string& name, std::size_t lines_read)
      : lines_(in, name, lines_read), name_(name) {}

  std::vector<Record> read() {
    find_header();
    std::vector<Record> records;
    while (next_row()) {
      const bool remark = cells_[0].starts_with('#') || cells_[0].starts_with("```");
      if (remark || std::ranges::all_of(cells_, &std::string::empty)) continue;
      if (is_repeated_header()) {
        read_header();
      } else {
        records.push_back(read_record());
      }
    }
    return records;
  }

 private:
  void find_header() {
    for (int i = 0; i < most_lines_above_header; ++i) {
      const auto line = lines_.next();
      if (!line) break;
      for (const char separator : {',', ';', '\t', '|'}) {
        separator_ = separator;
        if (split_cells(*line, separator, cells_) && looks_like_header()) return read_header();
      }
    }
    throw InputError(name_ +
                     " is neither a commgauge result file nor a tidy CSV, whose header names op, "
                     "bytes, time_us, and either ranks or src and dst");
  }

  static std::string column_name(std::string_view cell) {
    std::string name = lower_case(cell);
    std::ranges::replace_if(
        name, [](char c) { return c == ' ' || c == '-'; }, '_');
    return name;
  }

  [[nodiscard]] bool looks_like_header() const {
    return std::ranges::count_if(cells_, [](const std::string& cell) {
             const std::string name = column_name(cell);
             return name == "op" || name == "bytes" || name == "time_us" || name == "src";
           }) >= 2;
  }

  // Files that were joined with cat have one for each part.
  [[nodiscard]] bool is_repeated_header() const {
    return op_column_ < cells_.size() && cells_[op_column_].size() == 2 && looks_like_header();
  }

  void read_header() {
    std::ranges::transform(cells_, cells_.begin(), column_name);
    const auto place_of = [&](std::string_view name) {
      if (std::ranges::count(cells_, name) > 1) {
        lines_.fail(fmt::format("two columns are named {}; rename one", name));
      }
      const auto found = std::ranges::find(cells_, name);
      return found == cells_.end() ? absent : static_cast<std::size_t>(found - cells_.begin());
    };
    places_.clear();
    const Record model;
    // `run` counts within another file's provenance.
    for_each_field(model, [&](std::string_view name, const auto& /*field*/) {
      places_.push_back(name == "run" ? absent : place_of(name));
    });
    for (const char* needed : {"op", "bytes", "time_us"}) {
      if (place_of(needed) == absent) lines_.fail(fmt::format("add the column {}", needed));
    }
    if (place_of("ranks") == absent && (place_of("src") == absent || place_of("dst") == absent)) {
      lines_.fail("add the column ranks, or src and dst");
    }
    op_column_ = place_of("op");
    bytes_column_ = place_of("bytes");
    status_column_ = place_of("status");
    width_ = cells_.size();
    while (cells_[width_ - 1].empty()) --width_;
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

  Record read_record() {
    std::size_t used = cells_.size();
    while (used > width_ && cells_[used - 1].empty()) --used;
    if (used != width_) {
      lines_.fail(fmt::format("it has {}, and the header has {}; {}", count_of(used, "cell"),
                              width_,
                              used < width_ ? "is the file cut off?"
                                            : "quote any text or number that holds the separator"));
    }
    Record record;
    auto place = places_.begin();
    for_each_field(record, [&](const char* name, auto& field) {
      const std::size_t column = *place++;
      if (column == absent || is_empty_cell(cells_[column])) return;
      try {
        parse_cell(cells_[column], separator_, field);
      } catch (const InputError& error) {
        lines_.fail(fmt::format("{}: {}", name, error.what()));
      }
    });
    complete(record);
    return record;
  }

  void complete(Record& record) const {
    if (is_empty_cell(cells_[op_column_])) lines_.fail("op is empty");
    if (record.src.empty() != record.dst.empty()) lines_.fail("give both src and dst, or neither");
    if (record.ranks == 0 && record.src.empty()) lines_.fail("give ranks, or src and dst");
    if (record.ranks == 0) record.ranks = family_of(record.op) == Family::copy ? 1 : 2;
    const bool has_status = status_column_ != absent && !is_empty_cell(cells_[status_column_]);
    if (!has_status && !record.time_us) {
      record.status = Status::skipped;
      record.reason = "the input gives no time";
    }
    if (record.status != Status::ok) {
      record.time_us = record.time_low_us = record.time_high_us = std::nullopt;
    } else if (record.time_us.value_or(0) < 1e-9) {
      lines_.fail("time_us must be above 0; for a run that failed, leave it empty and set status");
    } else if (is_empty_cell(cells_[bytes_column_]) && !has(record.op, trait::sizeless)) {
      lines_.fail("bytes is empty");
    }
  }

  LineReader lines_;
  std::string name_;
  char separator_ = ',';
  std::vector<std::string> cells_;
  std::vector<std::size_t> places_;  // the column of each field of a record
  std::size_t op_column_ = absent;
  std::size_t bytes_column_ = absent;
  std::size_t status_column_ = absent;
  std::size_t width_ = 0;
};

}  // namespace

Results read_csv(std::istream& in, const std::string& name, std::size_t lines_read) {
  return {.provenance = {{.state = RunState::complete, .imported_from = name}},
          .records = CsvReader(in, name, lines_read).read()};
}

}  // namespace commgauge

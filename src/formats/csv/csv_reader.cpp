#include "formats/csv/csv_reader.hpp"

#include <algorithm>
#include <sstream>
#include <unordered_map>

#include "formats/csv/csv_cells.hpp"
#include "formats/text/line_reader.hpp"

namespace commgauge {
namespace {

constexpr int most_lines_above_header = 100;
constexpr std::size_t no_column = std::string::npos;

bool is_empty_cell(std::string_view cell) {
  return cell.empty() || cell == "N/A" || cell == "NA" || cell == "n/a" || cell == "nan" ||
         cell == "NaN" || cell == "-";
}

std::string column_name(std::string_view cell) {
  std::string name = lower_case(cell);
  std::ranges::replace_if(
      name, [](char c) { return c == ' ' || c == '-'; }, '_');
  return name;
}

bool looks_like_header(const std::vector<std::string>& cells) {
  return std::ranges::count_if(cells, [](const std::string& cell) {
           const std::string name = column_name(cell);
           return name == "op" || name == "bytes" || name == "time_us" || name == "src";
         }) >= 2;
}

// Gives the separator, and leaves the header in `cells`.
std::optional<char> find_header(LineReader& lines, std::vector<std::string>& cells) {
  for (int i = 0; i < most_lines_above_header;) {
    const auto line = lines.next();
    if (!line) break;
    for (const char separator : {',', ';', '\t', '|'}) {
      if (split_cells(*line, separator, cells) && looks_like_header(cells)) return separator;
    }
    i += trimmed(*line).empty() ? 0 : 1;
  }
  return std::nullopt;
}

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
        records.push_back(read_record());
      }
    }
    const Provenance run{.state = RunState::complete, .imported_from = name_};
    return {std::vector(std::max<std::size_t>(runs_.size(), 1), run), std::move(records)};
  }

 private:
  // Files that were joined with cat have one for each part.
  [[nodiscard]] bool is_repeated_header() const {
    return op_column_ < cells_.size() && cells_[op_column_].size() == 2 &&
           looks_like_header(cells_);
  }

  void read_header() {
    std::ranges::transform(cells_, cells_.begin(), column_name);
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
    run_column_ = place_of("run");
    ++headers_;
    for_each_field(model, [&](std::string_view name, const auto& /*field*/) {
      places_.push_back(name == "run" ? no_column : place_of(name));
    });
    for (const char* needed : {"op", "bytes", "time_us"}) {
      if (place_of(needed) != no_column || (options_.op && needed == std::string_view("op")))
        continue;
      lines_.fail(fmt::format("add the column {}", needed));
    }
    const bool has_pairs = place_of("src") != no_column && place_of("dst") != no_column;
    if (place_of("ranks") == no_column && !has_pairs && !options_.ranks) {
      lines_.fail("add the column ranks, or src and dst; or give --ranks");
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
    Record record{.op = options_.op.value_or(Operation::latency), .run = launch_of_row()};
    auto place = places_.begin();
    for_each_field(record, [&](const char* name, auto& field) {
      const std::size_t column = *place++;
      if (column == no_column || is_empty_cell(cells_[column])) return;
      try {
        parse_cell(cells_[column], separator_, field);
        if (separator_ == ';' && name == std::string_view("time_us")) check_marks(cells_[column]);
      } catch (const InputError& error) {
        lines_.fail(fmt::format("{}: {}", name, error.what()));
      }
    });
    complete(record);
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
    const std::string key =
        std::to_string(headers_) + (run_column_ == no_column ? "" : ' ' + cells_[run_column_]);
    return runs_.try_emplace(key, static_cast<int>(runs_.size())).first->second;
  }

  void complete(Record& record) const {
    if (!options_.op && is_empty_cell(cells_[op_column_])) lines_.fail("op is empty");
    if (record.ranks == 0 && record.src.empty()) record.ranks = options_.ranks.value_or(0);
    if (!record.nodes && record.src.empty()) record.nodes = options_.nodes;
    if (record.src.empty() != record.dst.empty()) lines_.fail("give both src and dst, or neither");
    if (record.ranks == 0 && record.src.empty()) lines_.fail("give ranks, or src and dst");
    if (record.ranks == 0) record.ranks = family_of(record.op) == Family::copy ? 1 : 2;
    const bool has_status = status_column_ != no_column && !is_empty_cell(cells_[status_column_]);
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
  const InputOptions& options_;
  std::unordered_map<std::string, int> runs_;
  int headers_ = 0;
  std::size_t run_column_ = no_column;
  char separator_ = ',';
  bool has_decimal_commas_ = false;
  std::string pointed_time_;
  std::vector<std::string> cells_;
  std::vector<std::size_t> places_;  // the column of each field of a record
  std::size_t op_column_ = no_column;
  std::size_t bytes_column_ = no_column;
  std::size_t status_column_ = no_column;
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

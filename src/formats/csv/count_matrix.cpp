#include "formats/csv/count_matrix.hpp"

#include "formats/csv/csv_cells.hpp"
#include "formats/text/line_reader.hpp"
#include "formats/text/words.hpp"

namespace commgauge {
namespace {

constexpr int most_counted_ranks = 4096;
constexpr std::size_t most_count_columns = 16384;

bool starts_like_number(std::string_view cell) {
  return !cell.empty() &&
         (is_digit(cell[0]) ||
          (cell.size() > 1 && contains("+-.", cell.substr(0, 1)) && is_digit(cell[1])));
}

bool is_total(std::string_view cell) { return spells(cell, "total") || spells(cell, "sum"); }

bool heads_no_counts(std::string_view cell) {
  constexpr std::array names{"",       "rank", "layer", "step", "from", "to",   "src",   "source",
                             "sender", "id",   "index", "name", "host", "note", "notes", "comment"};
  return is_total(cell) || std::ranges::count(names, squeezed(cell)) > 0;
}

class CountMatrixReader {
 public:
  CountMatrixReader(std::istream& in, const std::string& name, int ranks)
      : lines_(in, name), name_(name), ranks_(static_cast<std::size_t>(ranks)) {}

  std::vector<Bytes> read(Bytes count_bytes) {
    while (const auto line = lines_.next()) {
      try {
        read_line(line->substr(0, line->find('#')));
      } catch (const InputError& error) {
        lines_.fail(error.what());
      }
    }
    drop_numbering();
    if (rows_.size() != ranks_ || rows_[0].size() % ranks_ != 0) {
      throw InputError(
          fmt::format("{} has {} of {}; {} ranks need one row for each sending rank, and one "
                      "column for each receiving rank or for each expert",
                      name_, count_of(rows_.size(), "row"),
                      count_of(rows_.empty() ? 0 : rows_[0].size(), "count"), ranks_));
    }
    return in_bytes(count_bytes);
  }

 private:
  // Python and JSON put brackets around each row, and may put all rows on one line.
  void read_line(std::string_view line) {
    const std::size_t open = line.find('[');
    const bool opens_list =
        open != absent && (open + 1 == line.size() || !is_letter(line[open + 1]));
    if (!opens_list && !is_in_brackets_) return read_row(line);
    for (const char c : line) {
      if (c == ']' && is_in_brackets_) read_row(bracketed_);
      if (c == '[' || c == ']') {
        is_in_brackets_ = c == '[';
        bracketed_.clear();
      } else {
        bracketed_ += c == ',' ? ' ' : c;
      }
    }
    bracketed_ += ' ';
    if (bracketed_.size() > LineReader::longest_line) throw InputError("a bracket is not closed");
  }

  void read_row(std::string_view line) {
    const std::size_t mark = line.find_first_of(";|\t");
    const char separator = mark != absent ? line[mark] : contains(line, ",") ? ',' : ' ';
    if (!split_cells(trimmed(line), separator, cells_)) throw InputError("a quote is not closed");
    const auto is_blank = [](const std::string& cell) { return cell.empty(); };
    if (separator == ' ') std::erase_if(cells_, is_blank);
    while (!cells_.empty() && cells_.back().empty()) cells_.pop_back();
    if (cells_.size() > 1 && std::ranges::none_of(cells_, starts_like_number) && rows_.empty())
      heading_ = cells_;
    if (cells_.empty() || is_total(cells_[0])) return;
    const bool is_headed = cells_.size() == heading_.size() && separator != ' ';
    for (std::size_t i = heading_.size(); is_headed && i-- > 0;) {
      if (heads_no_counts(heading_[i]))
        cells_.erase(cells_.begin() + static_cast<std::ptrdiff_t>(i));
    }
    const auto first = std::ranges::find_if(cells_, starts_like_number);
    if (first == cells_.end()) return;
    const auto is_word = [](const std::string& cell) {
      return !is_empty_cell(cell) && !starts_like_number(cell);
    };
    const bool is_title = first + 1 == cells_.end() ||
                          (separator == ' ' && std::any_of(first, cells_.end(), is_word));
    if (rows_.empty() && is_title && !is_headed) return;
    if (rows_.size() > ranks_)
      throw InputError(fmt::format("there are more rows than the {} ranks", ranks_));
    if (cells_.size() > most_count_columns)
      throw InputError(fmt::format("a row may have {} counts at most", most_count_columns));
    std::vector<double>& row = rows_.emplace_back();
    for (auto cell = first; cell != cells_.end(); ++cell)
      row.push_back(parse_number_cell(*cell, true, separator));
    // A heading of numbers may leave the corner empty.
    const std::size_t usual = rows_.size() == 2 && counts_up(rows_[0])
                                  ? row.size()
                                  : rows_[rows_.size() > 2 ? 1 : 0].size();
    if (row.size() != usual)
      throw InputError(fmt::format("this row has {}, but the rows above it have {}",
                                   count_of(row.size(), "count"), usual));
  }

  static bool counts_up(const std::vector<double>& numbers) {
    return numbers[0] <= 1 && std::ranges::adjacent_find(numbers, [](double a, double b) {
                                return b != a + 1;
                              }) == numbers.end();
  }

  // Spreadsheets and pandas number the rows and the columns.
  void drop_numbering() {
    const bool is_numbered = rows_.size() == ranks_ + 1 && counts_up(rows_[0]);
    if (is_numbered) rows_.erase(rows_.begin());
    if (rows_.size() != ranks_) return;
    const bool may_be_heading = !is_numbered && heading_.empty() && rows_[0].size() > 2 &&
                                rows_[0][0] == 0 && counts_up(rows_[0]);
    if (may_be_heading || rows_[0].size() != rows_[1].size())
      throw InputError(
          fmt::format("{}: the first row looks like a heading, which leaves too few rows for {} "
                      "ranks. If that row holds counts, add a heading above it",
                      name_, ranks_));
    std::vector<double> firsts;
    for (const std::vector<double>& row : rows_) firsts.push_back(row[0]);
    if (rows_[0].size() % ranks_ != 1 || !counts_up(firsts)) return;
    for (std::vector<double>& row : rows_) row.erase(row.begin());
  }

  [[nodiscard]] std::vector<Bytes> in_bytes(Bytes count_bytes) const {
    std::vector<Bytes> bytes(ranks_ * ranks_);
    double total = 0;
    for (std::size_t from = 0; from < ranks_; ++from) {
      const std::vector<double>& row = rows_[from];
      for (std::size_t i = 0; i < row.size(); ++i) {
        total += row[i] * static_cast<double>(count_bytes);
        if (total > 1e15)
          throw InputError(name_ + " adds up to more than a petabyte; is --count-size right?");
        bytes[from * ranks_ + i / (row.size() / ranks_)] +=
            static_cast<Bytes>(row[i]) * count_bytes;
      }
    }
    if (total == 0) throw InputError(name_ + " has no count above 0");
    return bytes;
  }

  LineReader lines_;
  std::string name_;
  std::size_t ranks_;
  std::vector<std::string> cells_;
  std::vector<std::string> heading_;
  std::string bracketed_;
  bool is_in_brackets_ = false;
  std::vector<std::vector<double>> rows_;
};

}  // namespace

std::vector<Bytes> read_count_matrix(std::istream& in, const std::string& name, int ranks,
                                     Bytes count_bytes) {
  if (ranks > most_counted_ranks)
    throw InputError(fmt::format(
        "{}: a matrix of counts can cover at most {} ranks. Split the ranks with --groups", name,
        most_counted_ranks));
  return CountMatrixReader(in, name, ranks).read(count_bytes);
}

}  // namespace commgauge

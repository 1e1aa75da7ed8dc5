#include "formats/csv/host_matrix.hpp"

#include <filesystem>
#include <map>
#include <sstream>

#include <set>
#include "formats/csv/csv_cells.hpp"
#include "formats/csv/figure_units.hpp"
#include "formats/logs/file_names.hpp"
#include "formats/text/line_reader.hpp"
#include "formats/text/words.hpp"

namespace commgauge {
namespace {

using TextRow = std::vector<std::string>;

constexpr std::size_t most_matrix_hosts = 2048;
constexpr std::size_t most_title_lines = 100;

TextRow cells_of(std::string_view line, char separator) {
  TextRow cells;
  if (separator == ' ') {
    const Words words = split_words(line);
    return {words.begin(), words.end()};
  }
  if (separator == '|' && trimmed(line).starts_with('|') && trimmed(line).ends_with('|'))
    line = trimmed(line).substr(1);
  if (!split_cells(line, separator, cells)) cells.clear();
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  return cells;
}

// Blank, or a rule under the header.
bool is_filler(std::string_view line) { return line.find_first_not_of(" \t,;|-+=:\"") == absent; }

bool is_failure(std::string_view cell) {
  return begins(cell, "fail") || begins(cell, "err") || begins(cell, "timeout") ||
         spells(cell, "down");
}

bool is_blank(std::string_view cell) {
  return is_empty_cell(cell) || spells(cell, "x") || cell == "--" || cell == "—";
}

bool is_summary(std::string_view name) {
  constexpr std::array names{"mean", "avg",   "average", "median", "min",
                             "max",  "total", "sum",     "stddev", "std"};
  return std::ranges::any_of(names, [&](const char* own) { return spells(name, own); });
}

struct MatrixHead {
  char separator = ',';
  std::string corner;
  TextRow hosts;
};

// If the first line names the hosts, and the second is the row of one of them.
std::optional<MatrixHead> head_of(std::string_view top, std::string_view first) {
  for (const char separator : {',', ';', '\t', '|', ' '}) {
    TextRow hosts = cells_of(top, separator);
    const TextRow row = cells_of(first, separator);
    if (hosts.size() < 2 || row.empty()) continue;
    const auto is_own = [own = lower_case(row[0])](const std::string& host) {
      return spells(host, own);
    };
    const auto is_figure = [](const std::string& cell) {
      return is_blank(cell) || is_failure(cell) || is_digit(cell[0]);
    };
    if (2 * std::count_if(row.begin() + 1, row.end(), is_figure) < std::ssize(row) - 1) continue;
    // Between spaces the corner may be any number of words. Else it is one cell, or left out.
    const bool has_no_corner = is_own(hosts[0]) || hosts.size() + 1 == row.size();
    const std::size_t corner = has_no_corner ? 0
                               : separator == ' '
                                   ? hosts.size() + 1 - std::min(row.size(), hosts.size() + 1)
                                   : 1;
    MatrixHead head{separator};
    for (std::size_t i = 0; i < std::min(corner, hosts.size()); ++i) head.corner += hosts[i] + ' ';
    head.hosts.assign(hosts.begin() + static_cast<std::ptrdiff_t>(std::min(corner, hosts.size())),
                      hosts.end());
    const auto is_name = [](const std::string& host) {
      return !host.empty() && !number_in<double>(host) && !contains(host, " ");
    };
    if (head.hosts.size() > 1 && std::ranges::all_of(head.hosts, is_name) &&
        std::ranges::any_of(head.hosts, is_own))
      return head;
  }
  return std::nullopt;
}

// "1 MiB" or "65536 bytes".
std::optional<Bytes> size_in(std::string_view title) {
  const Words words = split_words(title, " \t,;()[]=\"");
  for (std::size_t i = 0; i < words.size(); ++i) {
    std::string_view unit = words[i];
    const auto number = take_number<double>(unit);
    if (unit.empty() && i + 1 < words.size()) unit = words[i + 1];
    const std::string name = lower_case(unit);
    const std::size_t power = name == "b" || name == "bytes" ? 0
                              : name.size() > 1 && (name.substr(1) == "ib" || name.substr(1) == "b")
                                  ? std::string_view(" kmg").find(name[0])
                                  : absent;
    const double bytes = number.value_or(0) * std::pow(1024.0, power == absent ? 9 : power);
    // Gigabytes are more often a host's memory.
    const bool is_meant =
        bytes < gibibyte || (i > 0 && spells(words[i - 1], "at")) || mentions(title, "message");
    if (bytes >= 1 && is_meant && bytes <= static_cast<double>(largest_size))
      return static_cast<Bytes>(bytes);
  }
  return std::nullopt;
}

Operation operation_in_title(const std::string& title, bool is_rate) {
  const std::string words = squeezed(title);
  if (is_rate && (contains(words, "bibw") || contains(words, "bidirectional")))
    return Operation::bibandwidth;
  return operation_in_name(words).value_or(is_rate ? Operation::bandwidth : Operation::latency);
}

class MatrixReader {
 public:
  MatrixReader(std::istream& in, const std::string& name) : lines_(in, name), name_(name) {}

  // Stops at the first row of the next matrix.
  std::optional<MatrixHead> find_next() {
    title_.clear();
    std::string above;
    for (std::size_t count = 0; count < most_title_lines && next_line(); ++count) {
      if (auto head = head_of(above, line_)) return head;
      if (is_summary(split_words(above + " -", " \t,;|")[0])) above.clear();
      title_ += std::exchange(above, line_) + ' ';
    }
    return std::nullopt;
  }

  void read(MatrixHead head, const InputOptions& options, Results& results) {
    const std::size_t count = head.hosts.size();
    if (count > most_matrix_hosts)
      lines_.fail(fmt::format(
          "a matrix may have at most {} hosts. For more, use a CSV file with one row for each pair",
          most_matrix_hosts));
    FigureUnit unit;
    try {
      auto own = unit_in(head.corner);
      if (!own) own = unit_in(title_);
      if (!own && options.unit.empty()) own = unit_in(std::filesystem::path(name_).stem().string());
      unit = settle_unit(own, options.unit, "the corner or title of this matrix");
    } catch (const InputError& error) {
      lines_.fail(error.what());
    }
    const std::optional<Bytes> size = size_in(title_ + head.corner);
    if (!size) add_once(results.provenance[0].notes, nominal_size_note(name_, unit.is_rate));
    const std::string title = title_ + head.corner;
    const Operation op = options.take_op().value_or(operation_in_title(title, unit.is_rate));
    const Record model{
        .op = op,
        .ranks = family_of(op) == Family::pair ? 2 : options.ranks.value_or(2),
        .bytes = size.value_or(nominal_size(unit.is_rate)),
        .method = RecordMethod{.test = trimmed(title).substr(0, 60), .backend_assumed = true}};
    add_records(head, read_cells(head), unit, model, results.records);
  }

 private:
  static constexpr double no_figure = -1;
  static constexpr double failure = -2;

  bool next_line() {
    while (const auto line = lines_.next()) {
      if (is_filler(*line)) continue;
      line_ = *line;
      return true;
    }
    return false;
  }

  double figure_of(const std::string& cell, char separator) const {
    try {
      return is_blank(cell)     ? no_figure
             : is_failure(cell) ? failure
                                : parse_number_cell(cell, false, separator);
    } catch (const InputError& error) {
      lines_.fail(error.what());
    }
  }

  // Row by row, in the order of the columns. The hosts get the letter case that their rows have.
  std::vector<double> read_cells(MatrixHead& head) {
    const std::size_t count = head.hosts.size();
    std::map<std::string, std::size_t> left;
    for (std::size_t i = 0; i < count; ++i) {
      if (!is_summary(head.hosts[i]) && !left.emplace(lower_case(head.hosts[i]), i).second)
        lines_.fail(fmt::format("two columns are named {:.60}; rename one", head.hosts[i]));
    }
    std::vector<double> figures(count * count, no_figure);
    for (bool has_line = true; !left.empty(); has_line = left.empty() || next_line()) {
      TextRow row = has_line ? cells_of(line_, head.separator) : TextRow();
      const auto place = row.empty() ? left.end() : left.find(lower_case(row[0]));
      if (place == left.end())
        lines_.fail(fmt::format("the matrix is not square: it lacks a row for {:.60}",
                                left.begin()->first));
      // Between spaces, an empty diagonal leaves no trace.
      if (head.separator == ' ' && row.size() == count)
        row.insert(row.begin() + static_cast<std::ptrdiff_t>(place->second) + 1, "-");
      if (row.size() > count + 1 || (head.separator == ' ' && row.size() <= count)) {
        lines_.fail(fmt::format("this row has {} for {}; put - where a figure is missing",
                                count_of(row.size() - 1, "figure"), count_of(count, "host")));
      }
      for (std::size_t i = 1; i < row.size(); ++i) {
        if (!is_summary(head.hosts[i - 1]))
          figures[place->second * count + i - 1] = figure_of(row[i], head.separator);
      }
      head.hosts[place->second] = row[0];
      left.erase(place);
    }
    return figures;
  }

  static void add_records(const MatrixHead& head, const std::vector<double>& figures,
                          FigureUnit unit, const Record& model, std::vector<Record>& records) {
    const std::size_t count = head.hosts.size();
    // A script that measures each pair once leaves one triangle empty, or at 0.
    std::array<bool, 2> is_used{};
    for (std::size_t i = 0; i < figures.size(); ++i) {
      if (i / count != i % count && (figures[i] > 0 || figures[i] == failure))
        is_used.at(i / count < i % count ? 0 : 1) = true;
    }
    const std::string corner = squeezed(head.corner);
    const bool rows_receive = corner.starts_with("dstsrc") || corner.starts_with("tofrom");
    const std::vector<Label> hosts(head.hosts.begin(), head.hosts.end());
    std::vector<bool> is_host(count);
    for (std::size_t i = 0; i < count; ++i) is_host[i] = !is_summary(head.hosts[i]);
    for (std::size_t i = 0; i < figures.size(); ++i) {
      if (i / count == i % count || !is_host[i / count] || !is_host[i % count] ||
          !is_used.at(i / count < i % count ? 0 : 1))
        continue;
      Record& record = records.emplace_back(model);
      record.src = hosts[rows_receive ? i % count : i / count];
      record.dst = hosts[rows_receive ? i / count : i % count];
      if (figures[i] > 0) {
        set_figure(record, figures[i], unit, !mentions(model.method->test.view(), "algbw"));
      } else {
        record.status = figures[i] == no_figure ? Status::skipped : Status::failed;
        record.reason = figures[i] == no_figure ? "its cell in the matrix is empty"
                                                : "its cell in the matrix shows a failure";
      }
    }
  }

  LineReader lines_;
  std::string name_;
  std::string line_;
  std::string title_;
};

}  // namespace

bool has_host_matrix(std::string_view start) {
  std::istringstream in{std::string(start)};
  return MatrixReader(in, "").find_next().has_value();
}

Results read_host_matrices(std::istream& in, const std::string& name, const InputOptions& options) {
  MatrixReader reader(in, name);
  Results results{{{.state = RunState::complete, .imported_from = name}}};
  while (const auto head = reader.find_next()) reader.read(*head, options, results);
  // A title names a test only where the file has two of one operation.
  std::map<Operation, std::set<std::string_view>> titles;
  for (const Record& record : results.records) titles[record.op].insert(record.method->test.view());
  for (Record& record : results.records) {
    if (titles[record.op].size() == 1) record.method.edit()->test = {};
  }
  return results;
}

}  // namespace commgauge

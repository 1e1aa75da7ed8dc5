// The JSON and CSV that rccl-tests writes with -x. They have the same fields, one row to a line.
#include <istream>

#include <sstream>
#include "formats/csv/csv_cells.hpp"
#include "formats/logs/json_values.hpp"
#include "formats/logs/nccl/nccl_run.hpp"
#include "formats/text/line_reader.hpp"
#include "results/text.hpp"

namespace commgauge {
namespace {

// By their names, in lower case and without marks.
using Fields = std::map<std::string, std::string, std::less<>>;

class RcclReport {
 public:
  explicit RcclReport(const std::string& name) : log_{name} {}

  void add(Fields fields, std::size_t line, char separator = ',') {
    const auto number = [&](const char* name) -> std::optional<double> {
      try {
        if (is_empty_cell(fields[name])) return std::nullopt;
        return parse_number_cell(fields[name], name != std::string_view("time"), separator);
      } catch (const InputError& error) {
        throw InputError(fmt::format("{}, row {}: {}: {}", log_.name, line, name, error.what()));
      }
    };
    const std::string& name = fields[fields.contains("name") ? "name" : "collective"];
    // It counts processes as ranks, and without MPI it has only `gpus`.
    const double processes = number("ranks").value_or(1);
    const double each = number("gpusperrank").value_or(number("gpus").value_or(0));
    const double bytes = number("size").value_or(-1);
    if (name.empty() || bytes < 0 || bytes > 1e15 || !number("time") || processes * each < 1 ||
        processes * each > most_ranks) {
      throw InputError(
          fmt::format("{}, row {}: a row needs a name, a size, a time and the number of GPUs",
                      log_.name, line));
    }
    const auto size = static_cast<Bytes>(bytes);
    const double nodes =
        number("nodes").value_or(processes / number("rankspernode").value_or(processes));
    Group group{static_cast<int>(processes * each)};
    if (nodes >= 1 && nodes <= processes && nodes == std::floor(nodes))
      group.nodes = static_cast<int>(nodes);
    Table& table = table_of(name, group, line);
    table.ranks_per_process = static_cast<int>(each);
    if (table.candidates.empty()) return log_.skip(table, "rccl-tests' " + name, 1);
    table.model.method.edit()->type = nccl_type_called(fields["type"]);
    table.model.method.edit()->reduction = parse_name<Reduction>(lower_case(fields["redop"]));
    table.model.in_place = fields["inplace"] == "1" || spells(fields["inplace"], "true");
    table.model.method.edit()->verified = number("wrong").has_value();
    if (number("wrong") > 0) {
      add_untimed_row(table, size, Status::corrupt, fields["wrong"] + " wrong values");
    } else {
      add_row(log_, table, size, number("time").value_or(0));
    }
  }

  Log finish(bool is_whole) {
    if (!is_whole && !log_.tables.empty()) {
      Table& table = log_.tables.back();
      log_.mark_death(table, silent_death, table.rows.empty() ? 0 : table.rows.back().bytes);
    }
    return std::move(log_);
  }

 private:
  Table& table_of(const std::string& name, const Group& group, std::size_t line) {
    if (!log_.tables.empty() && spells(name, name_) && log_.tables.back().group == group)
      return log_.tables.back();
    name_ = lower_case(name);
    Table& table = log_.start_table(log_.start_run("rccl-tests"), line,
                                    {.backend = BackendKind::nccl,
                                     .memory = MemoryKind::cuda,
                                     .method = RecordMethod{.tool = "rccl-tests"}});
    table.group = group;
    if (const auto op = operation_called(name); op && op < Operation::messages)
      table.candidates = {*op};
    return table;
  }

  Log log_;
  std::string name_;
};

// The heading of a row, and the separator that a spreadsheet may have changed.
std::optional<char> split_rccl_heading(std::string_view line, std::vector<std::string>& names) {
  if (!mentions(line.substr(0, 16), "cycle") || contains(line, "{")) return std::nullopt;
  for (const char separator : {',', ';', '\t'}) {
    if (!split_cells(line, separator, names) || names.size() < 8) continue;
    std::ranges::transform(names, names.begin(), squeezed);
    if (names[0] == "numcycle") return separator;
  }
  return std::nullopt;
}

}  // namespace

bool is_rccl_json(std::string_view start) {
  return contains(start, "\"numCycle\"") && contains(start, "\"inPlace\"");
}

Log read_rccl_json(std::istream& in, const std::string& name) {
  RcclReport report(name);
  std::size_t rows = 0;
  const auto take = [&](int /*depth*/, Json::parse_event_t event, const Json& value) {
    if (event != Json::parse_event_t::object_end) return true;
    Fields fields;
    for (const auto& item : value.items()) fields[squeezed(item.key())] = text_of(item.value());
    if (fields.contains("numcycle")) report.add(std::move(fields), ++rows);
    return false;
  };
  if ((in >> std::ws).peek() == '[') return report.finish(parse_in_parts(in, name, take));
  // The first versions wrote an object on each line, with no list around them.
  LineReader lines(in, name);
  bool is_whole = true;
  while (const auto line = lines.next()) {
    std::istringstream text{std::string(*line)};
    if (!trimmed(*line).empty()) is_whole = parse_in_parts(text, name, take) && is_whole;
  }
  return report.finish(is_whole);
}

bool is_rccl_csv(std::string_view start) {
  std::vector<std::string> names;
  const Words lines = split_words(start.substr(0, 4096), "\r\n");
  return std::ranges::any_of(
      lines, [&](auto line) { return split_rccl_heading(line, names).has_value(); });
}

Log read_rccl_csv(std::istream& in, const std::string& name) {
  RcclReport report(name);
  LineReader lines(in, name);
  std::vector<std::string> names;
  std::vector<std::string> cells;
  char separator = 0;
  while (const auto line = lines.next()) {
    if (const auto found = split_rccl_heading(*line, cells)) {
      separator = *found;
      names = cells;
      std::erase(names, "");
      continue;
    }
    if (separator == 0 || line->starts_with('#') || line->starts_with("```") ||
        !split_cells(*line, separator, cells))
      continue;
    while (!cells.empty() && cells.back().empty()) cells.pop_back();
    if (cells.empty()) continue;
    // Its heading leaves out the nodes, which every row has.
    const auto ranks = std::ranges::find(names, "ranks");
    if (cells.size() == names.size() + 1 && ranks != names.end() &&
        std::ranges::count(names, "nodes") == 0)
      names.insert(ranks, "nodes");
    if (cells.size() != names.size() && !lines.is_whole()) return report.finish(false);
    if (cells.size() != names.size())
      lines.fail(fmt::format("this row has {}, but the header has {}",
                             count_of(cells.size(), "cell"), names.size()));
    Fields fields;
    for (std::size_t i = 0; i < cells.size(); ++i) fields[names[i]] = cells[i];
    report.add(std::move(fields), lines.number(), separator);
  }
  return report.finish(true);
}

}  // namespace commgauge

#include "formats/json/printed_results.hpp"

#include <nlohmann/json.hpp>
#include <sstream>

#include <fmt/format.h>
#include "commgauge/error.hpp"
#include "commgauge/formats.hpp"
#include "results/text.hpp"

namespace commgauge {
namespace {

constexpr std::string_view format_line = R"("format": "commgauge-results",)";

// Standard error may cut in between any two lines, and none of its lines start like JSON.
bool is_part_of_document(std::string_view line) {
  line = trimmed(line);
  return line.starts_with('"') || line.starts_with("{\"") || line.starts_with("[\"") ||
         line.starts_with("[{") ||
         (!line.empty() &&
          line.find_first_not_of("{}[],-+.eE0123456789") == std::string_view::npos);
}

}  // namespace

// The libraries' debug lines may push the results far down, but our progress comes before those.
bool has_printed_results(std::string_view start) {
  const std::size_t at = start.find(format_line);
  if (at == std::string_view::npos)
    return start.find("commgauge: ") != std::string_view::npos && start.size() > 100'000;
  const std::size_t first = start.find_first_not_of(" \t\r\n");
  const std::string_view top = first_line(start.substr(first));
  return at > first + top.size() && trimmed(top) != "{" &&
         trimmed(first_line(start.substr(at))) == format_line;
}

bool holds_only_json(std::istream& in) { return nlohmann::json::accept(in); }

Results read_printed_results(std::istream& in, const std::string& name) {
  Results results;
  std::stringstream document;
  std::optional<std::size_t> margin;  // inside a document
  const auto finish = [&] {
    append(results, read_result_file(document, name));
    document = {};
    margin.reset();
  };
  bool has_closed_records = false;
  std::string line;
  for (std::size_t number = 1; std::getline(in, line); ++number) {
    if (const std::size_t at = line.find(format_line); at != std::string::npos) {
      if (margin) finish();
      margin = at;
      document << "{\n";
    }
    if (!margin) continue;
    const std::string_view text = std::string_view(line).substr(std::min(*margin, line.size()));
    if (!is_part_of_document(text)) {
      if (line.find("\":") == std::string::npos) continue;
      throw InputError(
          fmt::format("{}:{}: this line of the results has a different prefix from the first line. "
                      "Save the log without line prefixes",
                      name, number));
    }
    document << text << '\n';
    if (has_closed_records && text.starts_with('}')) finish();
    has_closed_records = text.starts_with(']') && trimmed(text) == "]";
  }
  if (margin) finish();
  if (results.provenance.empty())
    throw InputError(name +
                     " is a log of commgauge, but holds no results. To get the results into the "
                     "log, run commgauge with --out -");
  return results;
}

}  // namespace commgauge

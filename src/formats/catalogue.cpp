#include "formats/catalogue.hpp"

#include <array>
#include <sstream>

#include "formats/csv/csv_reader.hpp"
#include "formats/csv/host_matrix.hpp"
#include "formats/json/printed_results.hpp"

namespace commgauge {
namespace {

struct Format {
  std::string_view openers;  // the characters that it can start with, if those are few
  bool (*recognises)(std::string_view start);
  Content (*read)(std::istream& in, const std::string& name, const InputOptions& options);
};

template <auto reader>
Content content_from(std::istream& in, const std::string& name, const InputOptions& options) {
  if constexpr (requires { reader(in, name, options); }) {
    return reader(in, name, options);
  } else {
    return reader(in, name);
  }
}

bool names_our_format(std::string_view start) { return contains(start, "\"commgauge-results\""); }

// It may be cut off inside its first keys. Our reader then says what is wrong with it.
bool may_be_our_format(std::string_view start) {
  return contains(start, "\"records\"") || !contains(start, "}");
}

// A list of rows, or a row on each line. A log's labels are in brackets too.
bool opens_rccl_json(std::string_view start) {
  return contains(start.substr(0, 16), "{") && is_rccl_json(start);
}

// A script may print a matrix above the tables that it comes from, or run other tools besides ours.
template <auto is_there>
bool has_no_table_but(std::string_view start) {
  std::istringstream in{std::string(start.substr(0, start.find_last_of("\r\n")))};  // whole lines
  return is_there(start) && read_text_log(in, "").runs.empty();
}

// The first that recognises a file reads it.
constexpr std::array formats{
    Format{"", has_no_table_but<has_printed_results>, content_from<read_printed_results>},
    Format{"{", names_our_format, content_from<read_result_file>},
    Format{"{", is_nvbandwidth_json, content_from<read_nvbandwidth_json>},
    Format{"{", is_nccl_json, content_from<read_nccl_json>},
    Format{"{[", opens_rccl_json, content_from<read_rccl_json>},
    Format{"{", may_be_our_format, content_from<read_result_file>},

    Format{"", is_rccl_csv, content_from<read_rccl_csv>},
    Format{"", has_csv_header, content_from<read_csv>},
    Format{"", has_no_table_but<has_host_matrix>, content_from<read_host_matrices>},
};

}  // namespace

Content read_content(std::string_view start, std::istream& in, const std::string& name,
                     const InputOptions& options) {
  const std::string_view opener =
      start.substr(std::min(start.find_first_not_of(" \t\r\n"), start.size()), 1);
  for (const Format& format : formats) {
    const bool opens_so = format.openers.empty() || contains(format.openers, opener);
    if (opens_so && format.recognises(start)) return format.read(in, name, options);
  }
  // One endless line is no log.
  if (start.find_first_of("\r\n") == absent && start.size() > 1U << 16U) return Log{name};
  return read_text_log(in, name);
}

}  // namespace commgauge

// SimAI's busbw.yaml, which only looks like YAML, and the same as YAML proper.
#include <algorithm>
#include <ostream>
#include <set>

#include "commgauge/error.hpp"
#include "commgauge/formats.hpp"
#include "formats/text/line_reader.hpp"
#include "formats/text/words.hpp"
#include "results/text.hpp"

namespace commgauge {
namespace {

class BusTableReader {
 public:
  BusTableReader(std::istream& in, const std::string& name) : lines_(in, name), table_{name} {}

  BusTable read() {
    while (const auto line = lines_.next()) {
      if (!section_ && contains(*line, "GiB/s")) table_.is_binary = true;
      if (!section_ && (contains(*line, "Gb/s") || contains(*line, "Gbit")))
        lines_.fail("this line mentions gigabits, but the bandwidths must be in GB/s");
      // SimAI writes "allreduce,: 300".
      std::string spaced;
      for (const char c : lower_case(line->substr(0, line->find('#')))) {
        spaced += c == ':' ? " : " : std::string(1, c);
      }
      read_words(split_words(spaced, " \t,;{}\"'"));
    }
    if (table_.rates.empty()) {
      throw InputError(fmt::format(
          "{} has no bandwidths; it needs sections TP, DP, EP or PP, with lines such as "
          "'allreduce: 300'",
          table_.name));
    }
    return std::move(table_);
  }

 private:
  void read_words(const Words& words) {
    const auto is_key = [&](std::size_t i) { return i + 1 < words.size() && words[i + 1] == ":"; };
    for (std::size_t i = 0; i < words.size();) {
      const auto group = parse_name<Parallelism>(words[i]);
      if (is_key(i) && group && group != Parallelism::dp_ep) {
        section_ = group;
        i += 2;
      } else if (!section_ || words[i] == "...") {
        return;  // a title
      } else if (!is_key(i)) {
        lines_.fail(fmt::format("'{:.40}' stands where 'key: value' belongs", words[i]));
      } else {
        const bool has_value = i + 2 < words.size() && !is_key(i + 2);
        set(words[i], has_value ? words[i + 2] : "null");
        i += has_value ? 3 : 2;
      }
    }
  }

  void set(std::string_view key, std::string_view text) {
    const Parallelism section = section_.value();
    const bool is_pipeline = section == Parallelism::pp;
    const auto op = is_pipeline ? std::optional(Operation::sendrecv) : operation_called(key);
    if (is_pipeline ? key != "busbw" : std::ranges::count(bus_table_collectives, op) == 0) {
      lines_.fail(fmt::format(
          "'{:.40}' is unknown: TP, DP and EP have allreduce, allgather, reducescatter and "
          "alltoall, and PP has busbw",
          key));
    }
    if (!seen_.emplace(section, op.value()).second) {
      lines_.fail(fmt::format("{} is given twice in this section; keep one", key));
    }
    if (text == "null" || text == "~") return;
    const auto rate = to_number<double>(text);
    if (!(rate >= 1e-9 && rate <= 1e12)) {
      lines_.fail(fmt::format("'{:.40}' is not a bandwidth above 0, or null", text));
    }
    table_.rates[{section, op.value()}] = rate.value();
  }

  LineReader lines_;
  BusTable table_;
  std::optional<Parallelism> section_;
  std::set<std::pair<Parallelism, Operation>> seen_;
};

}  // namespace

BusTable read_bus_table(std::istream& in, const std::string& name) {
  return BusTableReader(in, name).read();
}

void write_bus_table(std::ostream& out, const BusTable& table) {
  // SimAI throws the first line away.
  out << fmt::format("# Bus bandwidths in {}, from commgauge\n",
                     table.is_binary ? "GiB/s" : "GB/s");
  const auto write = [&](Parallelism section, Operation op) {
    const auto found = table.rates.find({section, op});
    out << fmt::format("  {}: {}\n", bus_table_key(op),
                       found == table.rates.end() ? "null" : format_number(found->second));
  };
  for (const Parallelism section : {Parallelism::tp, Parallelism::dp, Parallelism::ep}) {
    out << upper_case(name_of(section)) << ":\n";
    for (const Operation op : bus_table_collectives) write(section, op);
  }
  out << "PP:\n";
  write(Parallelism::pp, Operation::sendrecv);
}

}  // namespace commgauge

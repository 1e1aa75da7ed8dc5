#include "formats/csv/figure_units.hpp"

#include <array>

#include "commgauge/error.hpp"
#include "formats/text/words.hpp"
#include "results/text.hpp"

namespace commgauge {
namespace {

// "GB" or "Mbit", before a `per` such as "/s". Only a mix of cases shows that they were meant.
std::optional<FigureUnit> rate_unit(std::string_view amount, std::string_view per) {
  const std::size_t power =
      amount.empty() ? absent : std::string_view("kmgt").find(lower_case(amount)[0]);
  if (power == absent) return std::nullopt;
  const bool is_binary = begins(amount.substr(1), "i");
  const std::string_view base = amount.substr(is_binary ? 2 : 1);
  const double GBps = std::pow(is_binary ? 1024.0 : 1000.0, power + 1) / 1e9;
  if (spells(base, "bit") || spells(base, "bits")) return FigureUnit{true, GBps / 8};
  if (spells(base, "byte") || spells(base, "bytes")) return FigureUnit{true, GBps};
  if (!spells(base, "b")) return std::nullopt;
  if (is_binary || (base == "B" && per == lower_case(per))) return FigureUnit{true, GBps};
  return FigureUnit{true, base == "b" && amount != lower_case(amount) ? GBps / 8 : 0};
}

std::optional<FigureUnit> time_unit(std::string_view word) {
  using Entry = std::pair<std::string_view, double>;
  constexpr std::array units{
      Entry{"us", 1},           Entry{"usec", 1},           Entry{"µs", 1},      Entry{"μs", 1},
      Entry{"microseconds", 1}, Entry{"ns", 1e-3},          Entry{"nsec", 1e-3}, Entry{"ms", 1e3},
      Entry{"msec", 1e3},       Entry{"milliseconds", 1e3}, Entry{"s", 1e6},     Entry{"sec", 1e6},
      Entry{"seconds", 1e6}};
  for (const auto& [name, factor] : units) {
    if (spells(word, name)) return FigureUnit{false, factor};
  }
  return std::nullopt;
}

}  // namespace

std::optional<FigureUnit> unit_in(std::string_view text, std::string* rest) {
  Words words = split_words(text, " \t_-()[],;:|/\\.\"");
  std::erase_if(words, [](std::string_view word) { return spells(word, "per"); });
  std::optional<FigureUnit> found;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::string_view word = words[i];
    const std::string_view next = i + 1 < words.size() ? words[i + 1] : "";
    const std::size_t end = word.size() - std::min<std::size_t>(word.size(), 2);
    // After a number, it is the speed of the links or the length of the test.
    const bool is_quantity =
        i > 0 && to_number<double>(words[i - 1]) && words[i - 1].end() + 1 == word.begin();
    auto unit = spells(next, "s") || spells(next, "sec") ? rate_unit(word, next) : std::nullopt;
    if (unit) ++i;
    if (!unit && spells(word.substr(end), "ps"))
      unit = rate_unit(word.substr(0, end), word.substr(end));
    if (!unit) unit = time_unit(word);
    if (is_quantity) unit.reset();
    if (unit && (unit->is_rate || !found || !found->is_rate)) found = unit;
    if (!unit && rest != nullptr) *rest += squeezed(word);
  }
  return found;
}

FigureUnit settle_unit(std::optional<FigureUnit> own, const std::string& given,
                       std::string_view what) {
  if (own && own->factor > 0) return *own;
  if (const auto unit = unit_in(given);
      unit && unit->factor > 0 && (!own || own->is_rate == unit->is_rate))
    return *unit;
  throw InputError(
      fmt::format("{} {}; name the unit there or with --input-unit, as in GB/s, Gb/s or us", what,
                  own && own->is_rate ? "is ambiguous: it could be in bits or in bytes"
                                      : "is ambiguous: it has no unit"));
}

Bytes nominal_size(bool is_rate) { return is_rate ? 64 * mebibyte : 8; }

std::string nominal_size_note(const std::string& file, bool is_rate) {
  return fmt::format("{} gives no message size for its {}, so {} is assumed.", file,
                     is_rate ? "rates" : "latencies", format_memory(nominal_size(is_rate)));
}

void set_figure(Record& record, double figure, FigureUnit unit, bool is_busbw) {
  if (!unit.is_rate) {
    record.time_us = figure * unit.factor;
  } else if (figure == 0) {
    record.status = Status::failed;
    record.reason = "its rate is 0";
  } else {
    // A rate at one microsecond, over the rate that there was.
    record.time_us = 1;
    record.time_us =
        (is_busbw ? busbw_GBps(record) : algbw_GBps(record)).value_or(0) / (figure * unit.factor);
  }
}

}  // namespace commgauge

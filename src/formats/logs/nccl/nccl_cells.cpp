#include "formats/logs/nccl/nccl_cells.hpp"

namespace commgauge {
namespace {

using Cells = std::vector<NcclCell>;

// Below this, two decimals say too little about the time.
constexpr double least_telling_GBps = 0.1;

// Digits with no 0 in front, two decimals at most, and an exponent of two digits.
std::size_t length_of_figure(std::string_view word) {
  if (word.starts_with("N/A")) return 3;
  if (word.starts_with("-1")) return 2;
  const auto digits_from = [&](std::size_t start, std::size_t most) {
    return std::min({word.find_first_not_of("0123456789", start), word.size(), start + most});
  };
  std::size_t end = digits_from(0, word.starts_with('0') ? 1 : 12);
  if (end > 0 && word.substr(end).starts_with('.')) end = digits_from(end + 1, 2);
  const bool has_exponent =
      word.substr(end).starts_with("e+") || word.substr(end).starts_with("e-");
  return end > 0 && has_exponent && digits_from(end + 2, 2) == end + 4 ? end + 4 : end;
}

bool is_figure(std::string_view word) {
  if (word.size() > 1 && word[0] == '0' && is_digit(word[1])) return false;
  return to_number<double>(word) || word == "N/A" || word == "-1" || word == "inf" ||
         word == "nan" || word == "-nan";
}

double value_of(const NcclCell& cell) { return to_number<double>(cell.text).value_or(0); }

bool is_count(const NcclCell& cell) {
  return !contains(cell.text, ".") || contains(cell.text, "e");
}

// Takes the cells of one placement, and gives the index after them.
std::size_t take_placement(const Cells& cells, std::size_t at, const NcclColumns& columns,
                           NcclPlacement& placement) {
  placement.time_us = value_of(cells[at]);
  // The rates only serve to tell the operation, and a garbled one would mislead.
  if (!cells[at + 1].may_be_garbled && !cells[at + 2].may_be_garbled) {
    placement.algbw_GBps = value_of(cells[at + 1]);
    placement.busbw_GBps = value_of(cells[at + 2]);
  }
  at += 3;
  if (at == cells.size() || (cells[at].starts_line && !is_count(cells[at]))) {
    placement.wrong = 0;
    placement.may_be_garbled = true;
    return at;
  }
  const NcclCell& wrong = cells[at++];
  if (wrong.text != "N/A") placement.wrong = to_number<double>(wrong.text).value_or(1e15);
  placement.may_be_garbled = placement.wrong > 0 && (wrong.may_be_garbled || wrong.starts_line);
  if (!columns.has_tails || at + 4 > cells.size()) return at;
  placement.tails = {.min_us = to_number<float>(cells[at].text),
                     .max_us = to_number<float>(cells[at + 1].text),
                     .p99_us = to_number<float>(cells[at + 2].text)};
  return at + 4;
}

bool starts_placement(const Cells& cells, std::size_t at, Bytes size, bool follows_junk) {
  const double time_us = value_of(cells[at]);
  const double algbw = value_of(cells[at + 1]);
  const double busbw = value_of(cells[at + 2]);
  const auto has_its_decimals = [&](std::size_t i) {
    return !is_count(cells[i]) || value_of(cells[i]) >= 1e4;
  };
  if (time_us == 0 || !has_its_decimals(at) || !has_its_decimals(at + 1) ||
      !has_its_decimals(at + 2) || busbw > 2 * algbw + 0.02)
    return false;
  if (algbw < least_telling_GBps && (follows_junk || cells[at].may_be_garbled)) return false;
  const double expected = static_cast<double>(size) / time_us / 1e3;
  const double slack = 0.0051 + expected * (0.002 + 0.0051 / time_us);
  // Hypercube and the old gathers have the bus factor, of a half or more, inside algbw.
  const double least =
      busbw == algbw && !follows_junk && !cells[at].may_be_garbled ? expected / 2 : expected;
  return algbw >= least - slack && algbw <= expected + slack;
}

struct Salvage {
  std::vector<NcclPlacement> placements;
  std::size_t junk = 0;
};

Salvage salvage(const Cells& cells, Bytes size, const NcclColumns& columns) {
  Salvage found;
  bool follows_junk = false;
  for (std::size_t at = 0;
       at + 3 <= cells.size() && found.placements.size() < columns.placements;) {
    if (!starts_placement(cells, at, size, follows_junk)) {
      follows_junk = true;
      ++found.junk;
      ++at;
      continue;
    }
    NcclPlacement& placement =
        found.placements.emplace_back(NcclPlacement{columns.starts_in_place || at >= 3});
    at = take_placement(cells, at, columns, placement);
    follows_junk = false;
  }
  if (found.placements.size() == 2) found.placements[0].in_place = false;
  return found;
}

}  // namespace

std::optional<NcclCell> cell_in(std::string_view word, const NcclRun& run) {
  if (word.ends_with('*')) word.remove_suffix(1);  // rccl-tests' mark on an error that is too large
  if (is_figure(word)) return NcclCell{std::string(word)};
  const std::size_t length = length_of_figure(word);
  if (length == 0) return std::nullopt;
  const std::string_view front = word.substr(0, word.find_first_of(":["));
  if (is_figure(front) && word[front.size()] == '[') return NcclCell{std::string(front)};
  for (const auto& [rank, device] : run.devices) {
    const std::string_view host = device.host.view().substr(0, device.host.view().find('.'));
    if (host.empty() || front.size() == word.size() || !front.ends_with(host)) continue;
    const std::string_view figure = front.substr(0, front.size() - host.size());
    if (figure.empty()) return std::nullopt;
    if (length_of_figure(figure) == figure.size()) return NcclCell{std::string(figure)};
  }
  return NcclCell{std::string(word.substr(0, length)), true};
}

std::vector<NcclPlacement> placements_in(const Cells& cells, Bytes size,
                                         const NcclColumns& columns) {
  if (cells.size() == columns.placements * columns.each() &&
      std::ranges::none_of(cells, &NcclCell::starts_line)) {
    std::vector<NcclPlacement> placements;
    for (std::size_t at = 0; at < cells.size(); at += columns.each()) {
      if (cells[at].text == "N/A") continue;
      take_placement(cells, at, columns,
                     placements.emplace_back(NcclPlacement{columns.starts_in_place || at > 0}));
    }
    return placements;
  }
  // Text may also have cut one figure in two.
  Salvage best = salvage(cells, size, columns);
  for (std::size_t i = 1; i < cells.size(); ++i) {
    if (!cells[i].starts_line || !is_figure(cells[i - 1].text + cells[i].text)) continue;
    Cells joined = cells;
    joined[i - 1].text += cells[i].text;
    joined.erase(joined.begin() + static_cast<std::ptrdiff_t>(i));
    Salvage other = salvage(joined, size, columns);
    if (std::pair(other.placements.size(), best.junk) >
            std::pair(best.placements.size(), other.junk) &&
        best.junk > 0)
      best = std::move(other);
  }
  return best.placements;
}

}  // namespace commgauge

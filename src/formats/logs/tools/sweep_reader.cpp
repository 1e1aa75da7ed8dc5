#include "formats/logs/tools/sweep_reader.hpp"

#include <array>

#include "results/text.hpp"

namespace commgauge {
namespace {

// These tools print two decimals, so whatever follows those is another program's.
std::optional<double> figure_before_text(std::string_view cell) {
  const std::size_t point = cell.find('.');
  return point == absent || point + 3 > cell.size() ? std::nullopt
                                                    : to_number<double>(cell.substr(0, point + 3));
}

}  // namespace

void SweepReader::fail(std::string_view why) {
  if (table_ != nullptr && failure_.empty()) failure_ = why;
}

void SweepReader::start_table(int run, std::size_t line, const Record& model, bool is_tentative) {
  table_ = &log_.start_table(run, line, model);
  failure_.clear();
  foreign_.clear();
  headings_.clear();
  rows_ = unread_ = last_size_ = 0;
  is_tentative_ = is_tentative;
}

void SweepReader::end_table() {
  if (table_ == nullptr) return;
  Table& table = *std::exchange(table_, nullptr);
  if (is_tentative_ && headings_.empty() && unread_ == 0) {
    log_.take_back(table);
  } else if (!foreign_.empty() && !table.is_placed) {
    table.rows.clear();
    log_.skip(table, foreign_, std::max(rows_, unread_));
  } else if (!failure_.empty() || (rows_ + unread_ == 0 && table.rows.empty())) {
    log_.mark_death(table, failure_.empty() ? silent_death : failure_,
                    rows_ == 0 ? 0 : std::max<Bytes>(2 * last_size_, 1));
  }
}

void SweepReader::add_to_test(std::string_view more) {
  const Label test = table_->model.method->test;
  if (!more.empty())
    table_->model.method.edit()->test =
        fmt::format("{}{}{:.40}", test, test.empty() ? "" : ", ", more);
}

void SweepReader::set_headings(std::string_view text) {
  constexpr std::array without_unit{
      "size",    "bytes", "mb/s",       "messages/s",  "mbytes/sec", "msg/sec",      "group",
      "defects", "sl",    "iterations", "repetitions", "validation", "transmitsize", "tpsaverage"};
  headings_.assign(1, "");
  for (const char c : lower_case(text)) {
    if (contains(" \t#\\.", {&c, 1})) continue;
    std::string& heading = headings_.back();
    heading += c == '[' ? '(' : c == ']' ? ')' : c;
    for (const std::string_view unit : {"(usec)", "(µs)"}) {
      if (heading.ends_with(unit))
        heading.replace(heading.size() - unit.size(), unit.size(), "(us)");
    }
    if (heading == "(b)" || heading == "(bytes)") heading.clear();
    if (heading.ends_with(')') || std::ranges::count(without_unit, heading) > 0)
      headings_.emplace_back();
  }
  if (headings_.back().empty()) headings_.pop_back();
}

std::size_t SweepReader::column(Names names) const {
  for (const std::string_view name : names) {
    const auto found = std::ranges::find(headings_, name);
    if (found != headings_.end()) return static_cast<std::size_t>(found - headings_.begin());
  }
  return absent;
}

bool SweepReader::read_figures(const LogLine& line) {
  const Words& cells = line.words;
  if (cells.size() < headings_.size()) return false;
  figures_.clear();
  for (const std::string& heading : headings_) {
    std::string_view cell = cells[figures_.size()];
    if (cell.size() > 4 && cell.starts_with("**") && cell.ends_with("**"))
      cell = cell.substr(2, cell.size() - 4);
    const bool is_last = figures_.size() + 1 == headings_.size();
    std::optional<double> figure = to_number<double>(cell);
    if (heading == "validation") {
      if (!begins(cell, "pass") && !begins(cell, "fail")) return false;
      figure = begins(cell, "fail") ? 1 : 0;
    } else if (is_last && cells.size() > headings_.size()) {
      if (figure && to_number<double>(cells[headings_.size()])) return false;
      if (contains(cell, ".")) figure = figure_before_text(cell);
    } else if (is_last && (!figure || (!line.is_whole && heading != "iterations"))) {
      if (!figure || !figure_before_text(cell)) figure = figure_before_text(cell);
    }
    if (!figure || ((heading == "size" || heading == "bytes") && contains(cell, "."))) return false;
    figures_.push_back(*figure);
  }
  return true;
}

bool SweepReader::take_row(const LogLine& line) {
  const Words& cells = line.words;
  if (table_ == nullptr || line.is_comment || !to_number<double>(cells[0])) return false;
  // Once other text has come between, two whole numbers are more likely part of it.
  const bool is_stray = rows_ > 0 && line.number > last_line_ + 1 && !contains(line.text, ".");
  if (!headings_.empty() && !is_stray && read_figures(line)) {
    last_line_ = line.number;
    ++rows_;
    last_size_ = size();
    return foreign_.empty() || table_->is_placed;
  }
  if (cells.size() == 1 || to_number<double>(cells[1])) ++unread_;
  if (headings_.empty() || !foreign_.empty()) return false;
  ++log_.skipped[garbled_row];
  if (!line.is_whole) fail(silent_death);
  return false;
}

std::optional<double> SweepReader::at(Names names) const {
  const std::size_t place = column(names);
  return place < figures_.size() ? std::optional(figures_[place]) : std::nullopt;
}

std::optional<float> SweepReader::tail_at(Names names) const {
  const double time_us = at(names).value_or(0);
  return time_us > 0 ? std::optional(static_cast<float>(time_us)) : std::nullopt;
}

void SweepReader::add_overlap(Record& row) const {
  const auto percent = at({"overlap(%)"});
  if (!percent || *percent > 100) return;
  row.details.edit()->overlap = static_cast<float>(*percent / 100);
  row.details.edit()->compute_us = tail_at({"compute(us)", "t_cpu(us)"});
  row.details.edit()->overall_us = tail_at({"overall(us)", "t_ovrl(us)"});
}

}  // namespace commgauge

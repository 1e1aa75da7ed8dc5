// What the tools share that print a title, a line of headings and then a line for each size.
#pragma once

#include <initializer_list>

#include "formats/logs/log.hpp"

namespace commgauge {

class SweepReader : public TableReader {
 public:
  explicit SweepReader(Log& log) : log_(log) {}

  void fail(std::string_view why) final;
  void finish() override { end_table(); }
  Table* table() final { return table_; }

 protected:
  using Names = std::initializer_list<std::string_view>;

  // A title that a script could have printed counts only once headings follow it.
  void start_table(int run, std::size_t line, const Record& model, bool is_tentative = false);
  void end_table();
  void add_to_test(std::string_view more);

  // They come out as "avglatency(us)", however they were spaced, bracketed and capitalised.
  void set_headings(std::string_view text);
  // Of the first of these names that is there.
  [[nodiscard]] std::size_t column(Names names) const;

  // Whether the line is a row, whose figures are then at(). One that only starts so is counted.
  bool take_row(const LogLine& line);
  // In `validation`, a Pass is 0 and a Fail is 1.
  [[nodiscard]] std::optional<double> at(Names names) const;
  // For a time beside the main one.
  [[nodiscard]] std::optional<float> tail_at(Names names) const;
  // Where the table has them: the computation's time, the overall time and the percentage hidden.
  void add_overlap(Record& row) const;
  [[nodiscard]] Bytes size() const { return static_cast<Bytes>(at({"size", "bytes"}).value_or(0)); }

  Log& log_;
  Table* table_ = nullptr;
  std::string foreign_;  // what it measures, if we do not
  std::vector<std::string> headings_;
  std::size_t rows_ = 0;
  Bytes last_size_ = 0;

 private:
  bool read_figures(const LogLine& line);

  std::string failure_;
  std::vector<double> figures_;
  std::size_t unread_ = 0;     // lines of figures that are no rows
  std::size_t last_line_ = 0;  // of a row
  bool is_tentative_ = false;
};

}  // namespace commgauge

// Times and rates under a heading that names their unit. Errors are InputError, and name no place.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "commgauge/record.hpp"

namespace commgauge {

struct FigureUnit {
  bool is_rate = false;
  double factor = 1;  // to GB/s, or to microseconds; 0 if it could be bits or bytes
};

// The last unit that a heading or a title names, as in "busbw_GBps" or "Latency (us)". `rest` gets
// the other words, squeezed.
std::optional<FigureUnit> unit_in(std::string_view text, std::string* rest = nullptr);

// A file's own unit if it is certain, else the one that the user gave. `what` has the figures.
FigureUnit settle_unit(std::optional<FigureUnit> own, const std::string& given,
                       std::string_view what);

// For figures that come without a size.
Bytes nominal_size(bool is_rate);
std::string nominal_size_note(const std::string& file, bool is_rate);

// Gives the record its time, from its bytes if the figure is a rate. A rate of 0 is a failure.
void set_figure(Record& record, double figure, FigureUnit unit, bool is_busbw = false);

}  // namespace commgauge

// Aligned columns of text.
#pragma once

#include <iosfwd>
#include <optional>
#include <string>
#include <vector>

#include "report/colour.hpp"

namespace commgauge {

using Row = std::vector<std::string>;

// `alignment` has an 'l' or 'r' for each column; its last letter serves for any further ones.
// Columns that are empty below the first row are left out.
void print_columns(std::ostream& out, const std::vector<Row>& rows, std::string_view alignment);

// Further lines start under the end of `lead`.
void print_wrapped(std::ostream& out, const std::string& lead, const std::string& text,
                   std::optional<Tone> tone_of_lead = {});

}  // namespace commgauge

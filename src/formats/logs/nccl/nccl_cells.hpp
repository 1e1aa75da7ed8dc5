// The figures of one row of nccl-tests. It is printed in pieces, so another program's text may
// stand between any two characters, with digits of its own.
#pragma once

#include "formats/logs/nccl/nccl_run.hpp"

namespace commgauge {

struct NcclCell {
  std::string text;
  bool may_be_garbled = false;  // other text touches it
  bool starts_line = false;
};

// The figure that a word starts with, as far as nccl-tests could have printed it. It is certain if
// the rest is the name of one of the run's hosts.
std::optional<NcclCell> cell_in(std::string_view word, const NcclRun& run);

// How the figures of a row lie.
struct NcclColumns {
  std::size_t placements = 2;
  bool starts_in_place = false;
  bool has_tails = false;

  [[nodiscard]] std::size_t each() const { return has_tails ? 8 : 4; }
};

// Cells that one line gave in full are taken as they stand. Of any others, only a time that agrees
// with the size and the bandwidths after it counts.
std::vector<NcclPlacement> placements_in(const std::vector<NcclCell>& cells, Bytes size,
                                         const NcclColumns& columns);

}  // namespace commgauge

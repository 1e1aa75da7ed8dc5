// Older logs do not name their collective, and excerpts do not list their ranks. The columns often
// settle both: count against size, busbw against time, and which of redop and root are in use.
#include <algorithm>
#include <array>

#include "formats/logs/nccl/nccl_run.hpp"

namespace commgauge {
namespace {

struct Program {
  std::optional<Operation> op;  // absent for hypercube
  bool prints_reduction;
  bool checks_in_place;
};

constexpr std::array programs{
    Program{Operation::allreduce, true, true},  Program{Operation::reduce_scatter, true, true},
    Program{Operation::reduce, true, true},     Program{Operation::sendrecv, true, false},
    Program{Operation::allgather, false, true}, Program{Operation::alltoall, false, false},
    Program{Operation::broadcast, false, true}, Program{Operation::gather, false, true},
    Program{Operation::scatter, false, true},   Program{std::nullopt, false, true}};

constexpr double rounding_GBps = 0.00501;

// Hypercube gathers by hand.
Operation shape_of(const Program& program) { return program.op.value_or(Operation::allgather); }

bool fits_headings(const Program& program, const NcclLayout& layout) {
  const Operation op = shape_of(program);
  if (!layout.is_old) return true;
  return layout.has_root == has(op, trait::rooted) &&
         layout.has_redop == (has(op, trait::reduces) || op == Operation::alltoall);
}

bool fits_cells(const Program& program, const NcclLayout& layout, const NcclRow& row) {
  const Operation op = shape_of(program);
  const bool reduces = layout.is_old ? has(op, trait::reduces) : program.prints_reduction;
  if (row.reduction.has_value() != reduces || row.root.has_value() != has(op, trait::rooted)) {
    return false;
  }
  if (row.placements.size() != 2 || !row.placements[0].wrong ||
      std::ranges::any_of(row.placements, &NcclPlacement::may_be_garbled))
    return true;
  // Early versions checked everything.
  return row.placements[1].wrong ? program.checks_in_place || layout.is_old
                                 : !program.checks_in_place;
}

bool fits_figures(const Program& program, const NcclLayout& layout, const NcclRow& row, int ranks) {
  const Operation op = shape_of(program);
  const double blocks = has(op, trait::in_blocks) ? ranks : 1;
  if (row.type &&
      static_cast<double>(row.count) * static_cast<double>(size_of(*row.type)) * blocks !=
          static_cast<double>(row.size)) {
    return false;
  }
  return std::ranges::all_of(row.placements, [&](const NcclPlacement& placement) {
    const auto has_factor = [&](double factor) {
      // Very large rates are printed with fewer decimals.
      const double rounding = placement.busbw_GBps < 1000 ? rounding_GBps : 0.501;
      return std::abs(placement.algbw_GBps * factor - placement.busbw_GBps) <=
             rounding * (1 + factor);
    };
    const bool once_in_algbw = op == Operation::allgather || op == Operation::reduce_scatter;
    if (!program.op) return has_factor(1);
    return has_factor(bus_factor(op, ranks)) || (layout.is_old && once_in_algbw && has_factor(1));
  });
}

// The counts that the last row leaves open, if they are few.
std::vector<int> rank_counts_to_try(Operation op, const NcclRun& run) {
  const NcclRow& row = *std::ranges::max_element(run.rows, {}, &NcclRow::size);
  if (has(op, trait::in_blocks) && row.type && row.count > 0) {
    const Bytes ranks = row.size / size_of(*row.type) / row.count;
    return {static_cast<int>(std::clamp<Bytes>(ranks, 1, most_ranks))};
  }
  if (op != Operation::allreduce || row.placements.empty()) return {};
  const NcclPlacement& figures = row.placements[0];
  const auto ranks_at = [&](double sign) {
    const double factor = (figures.busbw_GBps + sign * rounding_GBps) /
                          std::max(figures.algbw_GBps - sign * rounding_GBps, 1e-9);
    return std::clamp(2 / std::max(2 - factor, 1e-9), 1.0, 1e9);
  };
  if (ranks_at(1) - ranks_at(-1) > 64 || ranks_at(1) > most_ranks) return {};
  std::vector<int> counts;
  for (auto ranks = static_cast<int>(ranks_at(-1)); ranks <= ranks_at(1) + 1; ++ranks) {
    counts.push_back(ranks);
  }
  return counts;
}

}  // namespace

std::optional<Operation> operation_of_program(std::string_view program) {
  program.remove_prefix(program.rfind('/') + 1);
  const auto op = operation_called(program.substr(0, program.find("_perf")));
  // Their alltoallv has uneven counts of its own, which no log gives.
  return op == Operation::alltoallv ? std::nullopt : op;
}

std::vector<NcclReading> possible_readings(const NcclRun& run, std::optional<int> ranks) {
  std::vector<NcclReading> readings;
  for (const Program& program : programs) {
    const auto fits_rows = [&](auto fits) { return std::ranges::all_of(run.rows, fits); };
    const auto fits_ranks = [&](int count) {
      return fits_rows(
          [&](const NcclRow& row) { return fits_figures(program, run.layout, row, count); });
    };
    if (!fits_headings(program, run.layout) ||
        !fits_rows([&](const NcclRow& row) { return fits_cells(program, run.layout, row); })) {
      continue;
    }
    const Operation op = shape_of(program);
    std::vector<int> counts = ranks              ? std::vector{*ranks}
                              : run.rows.empty() ? std::vector<int>()
                                                 : rank_counts_to_try(op, run);
    if (counts.empty()) {
      const bool any_count_fits = op == Operation::allreduce || has(op, trait::in_blocks);
      const auto is_whole = [](const NcclRow& row) {
        return !row.type || row.count * size_of(*row.type) == row.size;
      };
      if (any_count_fits ? has(op, trait::in_blocks) || fits_rows(is_whole) : fits_ranks(2)) {
        readings.push_back({program.op, std::nullopt});
      }
      continue;
    }
    std::erase_if(counts, [&](int count) { return !fits_ranks(count); });
    if (counts.empty()) continue;
    readings.push_back({program.op, counts.size() == 1 ? std::optional(counts[0]) : std::nullopt});
  }
  return readings;
}

}  // namespace commgauge

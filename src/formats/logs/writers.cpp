// Our results in the layouts of nccl-tests and OSU, for scripts and dashboards that read those.
#include <algorithm>
#include <cmath>
#include <ostream>

#include "commgauge/formats.hpp"
#include "formats/logs/annotation.hpp"
#include "results/text.hpp"
#include "results/variant.hpp"

namespace commgauge {
namespace {

struct Sweep {
  Record model;  // what its records share
  std::vector<const Record*> records;
};

// A table is one variant, as one launch measured it on one pair.
Record model_of(const Record& record) {
  Record model = variant_fields_of(record);
  model.src = record.src;
  model.dst = record.dst;
  if (is_recheck(record)) model.purpose = Purpose::recheck;
  model.phase = record.phase;
  model.method.edit()->congestion = record.method->congestion;
  model.details.edit()->imbalance = record.details->imbalance;
  model.run = record.run;
  if (record.time_us) model.reason = record.reason;
  return model;
}

std::vector<Sweep> sweeps_of(const Results& results, bool joins_placements) {
  std::vector<Sweep> sweeps;
  std::map<std::pair<int, std::string>, std::size_t> index_of;
  for (const Record& record : results.records) {
    Record model = model_of(record);
    model.in_place = model.in_place && !joins_placements;
    const auto [entry, is_new] =
        index_of.try_emplace({record.run, annotation_of(model)}, sweeps.size());
    if (is_new) sweeps.push_back({model, {}});
    sweeps[entry->second].records.push_back(&record);
  }
  return sweeps;
}

// Two decimals, as those tools print, or as many more as keep four digits.
std::string figure(double value) {
  const int decimals = value > 0 ? 3 - static_cast<int>(std::floor(std::log10(value))) : 2;
  return fmt::format("{:.{}f}", value, std::clamp(decimals, 2, 9));
}

// Rows without a time are comments, since scripts expect a number in each cell.
bool write_untimed(std::ostream& out, const Record& record) {
  if (!record.time_us) out << annotation_of(record) << '\n';
  return !record.time_us;
}

std::string nccl_program(Operation op) {
  const std::string_view name = op == Operation::allreduce   ? "all_reduce"
                                : op == Operation::allgather ? "all_gather"
                                                             : name_of(op);
  return fmt::format("{}_perf", name);
}

void write_nccl_head(std::ostream& out, const Sweep& sweep, const Results& results) {
  const auto [first, last] = std::ranges::minmax(sweep.records, {}, &Record::bytes);
  out << fmt::format(
      "# Collective test starting: {}\n# nThread 1 nGpus 1 minBytes {} maxBytes {}\n{}\n#\n",
      nccl_program(sweep.model.op), first->bytes, last->bytes, annotation_of(sweep.model));
  const Provenance& run = run_of(results, sweep.model.run);
  if (std::ssize(run.ranks) == sweep.model.ranks) {
    out << "# Using devices\n";
    for (int rank = 0; const RankInfo& info : run.ranks) {
      out << printable(fmt::format("#  Rank {:2} Group  0 Pid      0 on {:>10} device {:2} [{}] {}",
                                   rank++, info.host, info.local_rank,
                                   info.gpu ? info.gpu->pci_address : "0x00",
                                   info.gpu ? info.gpu->name : "CPU"))
          << '\n';
    }
    out << "#\n";
  }
  const auto line = [&](std::array<const char*, 5> lead, std::array<const char*, 4> part) {
    const std::string twice =
        fmt::format("  {:>7}  {:>6}  {:>6}  {:>6}", part[0], part[1], part[2], part[3]);
    out << fmt::format("# {:>10}  {:>12}  {:>8}  {:>6}  {:>6}{}{}\n", lead[0], lead[1], lead[2],
                       lead[3], lead[4], twice, twice);
  };
  out << fmt::format("#{:>74}{:>31}\n", "out-of-place", "in-place");
  line({"size", "count", "type", "redop", "root"}, {"time", "algbw", "busbw", "#wrong"});
  line({"(B)", "(elements)", "", "", ""}, {"(us)", "(GB/s)", "(GB/s)", ""});
}

void write_nccl_row(std::ostream& out, std::array<const Record*, 2> placements) {
  const Record& any = *(placements[0] != nullptr ? placements[0] : placements[1]);
  const DataType type = any.method->type.value_or(DataType::uint8);
  const auto blocks =
      static_cast<Bytes>(has(any.op, trait::in_blocks) ? std::max(any.ranks, 1) : 1);
  out << fmt::format("{:12}  {:12}  {:>8}  {:>6}  {:6}", any.bytes,
                     any.bytes / size_of(type) / blocks, name_of(type),
                     any.method->reduction ? name_of(*any.method->reduction) : "none",
                     any.method->root.value_or(-1));
  for (const Record* record : placements) {
    if (record == nullptr) {
      out << fmt::format("  {0:>7}  {0:>6}  {0:>6}  {0:>6}", "N/A");
      continue;
    }
    out << fmt::format("  {:>7}  {:6.2f}  {:6.2f}  {:>6}", figure(record->time_us.value_or(0)),
                       algbw_GBps(*record).value_or(0), busbw_GBps(*record).value_or(0),
                       record->method->verified == true ? "0" : "N/A");
  }
  out << '\n';
}

void write_nccl_sweep(std::ostream& out, Sweep& sweep) {
  std::ranges::stable_sort(sweep.records, {}, &Record::bytes);
  std::vector<std::array<const Record*, 2>> rows;
  double busbw_sum = 0;
  double timed = 0;
  for (const Record* record : sweep.records) {
    if (write_untimed(out, *record)) continue;
    const std::size_t side = record->in_place ? 1 : 0;
    const Record* const other = rows.empty() ? nullptr : rows.back().at(1 - side);
    if (other == nullptr || other->bytes != record->bytes || rows.back().at(side) != nullptr) {
      rows.emplace_back();
    }
    rows.back().at(side) = record;
    busbw_sum += busbw_GBps(*record).value_or(0);
    ++timed;
  }
  for (const auto& row : rows) write_nccl_row(out, row);
  const auto count = [&](Status status) {
    return std::ranges::count(sweep.records, status, &Record::status);
  };
  // A run that died has no footer there either, and one that says OK would pass it.
  if (count(Status::corrupt) == 0 && count(Status::failed) + count(Status::timeout) > 0) return;
  out << fmt::format(
      "# Out of bounds values : {} {}\n# Avg bus bandwidth    : {:g}\n#\n"
      "# Collective test concluded: {}\n",
      count(Status::corrupt), count(Status::corrupt) > 0 ? "FAILED" : "OK",
      busbw_sum / std::max(timed, 1.0), nccl_program(sweep.model.op));
}

std::string osu_title(const Record& model) {
  std::string name(name_of(model.op));
  name[0] = static_cast<char>(std::toupper(name[0]));
  if (model.op == Operation::bibandwidth) name = "Bi-Directional Bandwidth";
  if (model.op == Operation::multipair) name = "Multiple Bandwidth / Message Rate";
  if (model.op == Operation::alltoall) name = "All-to-All Personalized Exchange";
  if (model.op == Operation::alltoallv) name = "All-to-Allv Personalized Exchange";
  if (has(model.op, trait::one_sided))
    return fmt::format("# OSU MPI_{}{} Bandwidth Test", name,
                       model.memory == MemoryKind::host ? "" : "-CUDA");
  if (model.op != Operation::latency && !has(model.op, trait::windowed)) name += " Latency";
  const char* const library = model.backend == BackendKind::nccl ? "NCCL"
                              : model.memory == MemoryKind::host ? "MPI"
                                                                 : "MPI-CUDA";
  return fmt::format("# OSU {} {} Test", library, name);
}

void write_osu_row(std::ostream& out, const Record& record, bool has_overlap) {
  const bool is_block = has(record.op, trait::in_blocks) && record.op != Operation::reduce_scatter;
  const Bytes size = record.bytes / static_cast<Bytes>(is_block ? std::max(record.ranks, 1) : 1);
  const double time_us = record.time_us.value_or(0);
  const double MBps = algbw_GBps(record).value_or(0) * 1e3;
  const double pairs = record.method->concurrent.value_or(1);
  if (has_overlap) {
    out << fmt::format("{:<10}{:>18}{:>18}{:>18}{:>18.2f}\n",
                       has(record.op, trait::sizeless) ? "" : fmt::to_string(size),
                       figure(record.details->overall_us.value_or(0)),
                       figure(record.details->compute_us.value_or(0)), figure(time_us),
                       100 * record.details->overlap.value_or(0));
  } else if (has(record.op, trait::sizeless)) {
    out << fmt::format("{:>17}\n", figure(time_us));
  } else if (has(record.op, trait::windowed) && record.bytes == 0) {
    out << annotation_of(record) << '\n';
  } else if (record.op == Operation::multipair) {
    out << fmt::format("{:<10}{:>18}{:>18}\n", size, figure(MBps * pairs),
                       figure(pairs * 1e6 / time_us));
  } else {
    out << fmt::format("{:<10}{:>18}\n", size,
                       figure(has(record.op, trait::windowed) ? MBps : time_us));
  }
}

}  // namespace

void write_nccl_tests(std::ostream& out, const Results& results) {
  for (Sweep& sweep : sweeps_of(results, true)) {
    write_nccl_head(out, sweep, results);
    write_nccl_sweep(out, sweep);
    out << '\n';
  }
}

void write_osu(std::ostream& out, const Results& results) {
  for (Sweep& sweep : sweeps_of(results, false)) {
    const Operation op = sweep.model.op;
    if (op == Operation::multipair && !sweep.model.method->concurrent)
      sweep.model.method.edit()->concurrent = 1;
    out << '\n' << osu_title(sweep.model) << '\n' << annotation_of(sweep.model) << '\n';
    if (op == Operation::multipair) {
      out << fmt::format("# [ pairs: {} ]\n", sweep.model.method->concurrent.value_or(1));
    }
    const bool has_overlap = std::ranges::all_of(sweep.records,
                                                 [](const Record* one) {
                                                   return one->details->overlap || !one->time_us;
                                                 }) &&
                             sweep.records[0]->details->overlap;
    if (has_overlap) out << (has(op, trait::sizeless) ? "#     " : "# Size");
    out << (has_overlap
                ? "           Overall(us)       Compute(us)    Pure Comm.(us)        Overlap(%)\n"
            : op == Operation::multipair ? "# Size                  MB/s        Messages/s\n"
            : op == Operation::latency   ? "# Size          Latency (us)\n"
            : has(op, trait::windowed)   ? "# Size      Bandwidth (MB/s)\n"
            : has(op, trait::sizeless)   ? "# Avg Latency(us)\n"
                                         : "# Size       Avg Latency(us)\n");
    for (const Record* record : sweep.records) {
      if (!write_untimed(out, *record)) write_osu_row(out, *record, has_overlap);
    }
  }
}

}  // namespace commgauge

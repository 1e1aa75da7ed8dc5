#include "report/tables.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <ostream>
#include <set>

#include "report/columns.hpp"
#include "report/congestion.hpp"
#include "report/heat_map.hpp"
#include "report/inputs.hpp"
#include "report/message_tables.hpp"
#include "results/text.hpp"
#include "results/variant.hpp"

namespace commgauge {
namespace {

std::string where(const Record& record) {
  if (family_of(record.op) == Family::copy) return record.src.empty() ? "" : " on each GPU";
  if (!record.src.empty() && family_of(record.op) == Family::pair) {
    return fmt::format(" from {} to {}", record.src, record.dst);
  }
  std::string text = " on " + count_of(static_cast<std::size_t>(record.ranks), "rank");
  if (!record.src.empty()) return text + fmt::format(" of {} and {}", record.src, record.dst);
  if (record.nodes && record.method->stride.value_or(1) == 1) {
    text += " of " + count_of(static_cast<std::size_t>(*record.nodes), "host");
  }
  return text;
}

std::string title_of(const Record& record) {
  std::vector<std::string> details{record.method->tool.str(), describe_path(record)};
  std::erase(details, "");
  const auto add = [&](const auto& field, const char* pattern) {
    if (field) details.push_back(fmt::format(fmt::runtime(pattern), name_of(*field)));
  };
  if (record.method->type != DataType::uint8 || record.method->reduction)
    add(record.method->type, "{}");
  add(record.method->reduction, "{}");
  if (record.method->root) details.push_back(fmt::format("root {}", *record.method->root));
  if (record.in_place) details.emplace_back("in place");
  if (record.method->async == true) details.emplace_back("async");
  add(record.method->buffers, "{} buffers");
  if (const auto timing = record.method->timing) {
    details.emplace_back(timing == Timing::single   ? "timed one at a time"
                         : timing == Timing::queued ? "timed back to back"
                                                    : "timed as a CUDA graph");
  }
  if (record.method->verified == false) details.emplace_back("NOT verified");
  if (record.method->concurrent > 1) {
    const char* const noun = record.method->stride || family_of(record.op) == Family::collective
                                 ? "groups"
                             : family_of(record.op) == Family::copy ? "GPUs"
                                                                    : "pairs";
    details.push_back(fmt::format("the {} of {} {} at once",
                                  record.method->tool.empty() ? "slowest" : "mean",
                                  record.method->concurrent.value_or(0), noun));
  }
  const std::string title = std::string(name_of(record.op)) + where(record);
  return details.empty() ? title : fmt::format("{} ({})", title, fmt::join(details, ", "));
}

std::string explanation_of(const Record& record) {
  if (record.method->statistic == Statistic::first_rank)
    return "Each time is the mean that the first rank measured.";
  if (record.method->statistic == Statistic::mean_of_ranks && record.ranks > 2) {
    return "Times are the mean over ranks.";
  }

  if (has(record.op, trait::round_trip))
    return record.method->test.view().starts_with("RDMA read") ||
                   record.method->test.view().starts_with("atomic")
               ? "The time is a whole round trip."
               : "The time is half a round trip.";
  if (has(record.op, trait::both_ways))
    return "Each time is for one message. The rates add up both directions.";
  if (family_of(record.op) == Family::pairs)
    return "Each time and rate is for one pair, in one direction.";
  if (record.op == Operation::incast)
    return "Bytes and rates count all that the root receives. Each time includes its reply.";
  if (has(record.op, trait::windowed))
    return "Each time is for one message. The rates are for one direction.";
  if (record.details->imbalance > 1) {
    return fmt::format(
        "Bytes and rates are the mean over the ranks. The busiest rank sends or receives {:.3g} "
        "times as much.",
        record.details->imbalance.value_or(0));
  }
  const double factor = bus_factor(record.op, record.ranks);
  if (has(record.op, trait::sizeless) || factor == 1) return "";
  return fmt::format(
      "algbw = bytes / time. busbw = algbw x {:.4g}, which is the rate on each link.", factor);
}

std::string number(const auto& value) { return value ? format_number(*value) : ""; }

void print_sweep(std::ostream& out, const std::string& title,
                 const std::vector<const Record*>& records, RateUnit unit) {
  const Record& first = *records.front();
  const bool has_bus =
      family_of(first.op) == Family::collective || has(first.op, trait::to_each_peer);
  const auto rate = [&](std::optional<double> GBps) {
    return GBps ? format_number(in_unit(*GBps, unit)) : "";
  };
  std::vector<Row> rows{{"GPU", "bytes", "window", "time us", "95% interval", "p99 us",
                         fmt::format("{}{}", has_bus ? "algbw " : "", name_of(unit)),
                         fmt::format("busbw {}", name_of(unit)), "compute us", "overall us",
                         "overlap", ""}};
  for (const Record* record : records) {
    const bool bounded = record->details->time_low_us && record->details->time_high_us;
    rows.push_back(
        {family_of(first.op) == Family::copy ? record->src.str() : "",
         has(first.op, trait::sizeless) ? "" : fmt::to_string(record->bytes),
         record->method->window ? fmt::to_string(*record->method->window) : "",
         number(record->time_us),
         bounded
             ? number(record->details->time_low_us) + " - " + number(record->details->time_high_us)
             : "",
         number(record->details->p99_us), rate(algbw_GBps(*record)),
         has_bus ? rate(busbw_GBps(*record)) : "", number(record->details->compute_us),
         number(record->details->overall_us),
         record->details->overlap ? fmt::format("{:.0f}%", 100 * *record->details->overlap) : "",
         remark_on(*record)});
  }
  out << '\n' << printable(title) << '\n';
  print_columns(out, rows, "lrrrrrrrrrrl");
  if (const std::string text = explanation_of(first); !text.empty()) out << "  " << text << '\n';
  if (first.details->overlap)
    out << "  Overlap is the share of the time that hides behind computation.\n";
}

void print_broken_links(std::ostream& out, const LinkMatrix& matrix) {
  std::size_t count = 0;
  for (const Record* record : matrix.records) {
    if (record->status == Status::ok || record->status == Status::skipped || ++count > 10) continue;
    out << printable(fmt::format("  {} to {}: {}", record->src, record->dst, remark_on(*record)))
        << '\n';
  }
  if (count > 10) out << fmt::format("  and {} more; see --format csv\n", count - 10);
}

}  // namespace

std::string remark_on(const Record& record) {
  if (record.status != Status::ok) {
    return fmt::format("{}{}{}", name_of(record.status), record.reason.empty() ? "" : ": ",
                       record.reason);
  }
  std::string text = record.method->noisy == true ? "noisy" : "";
  if (record.method->stopped == StopReason::unfinished) text = "unfinished";
  if (!record.details->slowest.empty())
    text += (text.empty() ? "slowest: " : "; slowest: ") + record.details->slowest.str();
  return text;
}

void print_tables(std::ostream& out, const Results& results, RateUnit unit, Detail detail) {
  std::set<std::tuple<BackendKind, MemoryKind, Operation, int, std::string_view>> mapped;
  for (const LinkMatrix& matrix : link_matrices(results)) {
    if (matrix.links.size() < 2) continue;
    mapped.emplace(matrix.backend, matrix.memory, matrix.op, matrix.ranks, matrix.test.view());
    if (matrix.op == Operation::bandwidth)
      mapped.emplace(matrix.backend, matrix.memory, Operation::latency, 2, matrix.test.view());
    print_heat_map(out, matrix, {.metric = Metric::bandwidth, .unit = unit});
    print_heat_map(out, matrix, {.metric = Metric::latency});
    print_broken_links(out, matrix);
  }

  std::vector<std::pair<std::string, std::vector<const Record*>>> sweeps;
  std::map<std::pair<int, std::string>, std::size_t> index_of;
  for (const Record& record : results.records) {
    if (record.op == Operation::messages || record.method->congestion) continue;
    // `links` says how many pairs ran at once; a sweep of one pair does not, and gets its table.
    const bool swept =
        record.method->timing && !record.method->concurrent && record.method->tool.empty();
    if (is_link(record) && !swept &&
        mapped.contains(
            {record.backend, record.memory, record.op, record.ranks, record.method->test.view()}))
      continue;
    const std::string title = title_of(record);
    const auto [entry, is_new] = index_of.try_emplace({record.run, title}, sweeps.size());
    if (is_new) sweeps.emplace_back(title, std::vector<const Record*>());
    sweeps[entry->second].second.push_back(&record);
  }
  for (auto& [title, records] : sweeps) {
    std::ranges::stable_sort(records, {}, &Record::bytes);
    print_sweep(out, title, records, unit);
  }
  print_message_tables(out, results, unit);
  print_congestion(out, results, unit, detail == Detail::full);
}

void print_heading(std::ostream& out, const Results& results, RateUnit unit) {
  const std::vector<Row> files = input_rows(results, unit);
  if (files.size() == 2) out << "From " << printable(files[1][0]) << '\n';
  if (files.size() > 2) print_columns(out, files, input_alignment);
  for (const Provenance& run : results.provenance) {
    if (!run.imported_from.empty()) continue;
    const auto library = run.libraries.find(run.libraries.contains("gloo") ? "gloo" : "mpi");
    out << printable(fmt::format("{} on {} ({}), {}{}", count_of(run.ranks.size(), "rank"),
                                 count_of(run.hosts.size(), "host"), list_some(run.hosts, 4),
                                 library == run.libraries.end() ? "" : library->second + ", ",
                                 run.started))
        << '\n';
    if (run.state == RunState::complete) continue;
    const std::string_view detail = first_line(run.state_detail);
    out << "INCOMPLETE: "
        << printable(detail.empty() ? "the run was killed, or is still going" : detail)
        << (run.silent_hosts.empty() ? "" : "; silent: " + printable(list_some(run.silent_hosts)))
        << '\n';
  }
}

std::vector<std::string> notes_of(const Results& results, Detail detail) {
  std::vector<std::string> notes;
  std::set<std::string_view> seen;
  for (const Provenance& run : results.provenance) {
    const auto is_shown = [&](const std::string& note) {
      const auto is_quoted = [&](const RankInfo& rank) {
        return !rank.no_gpu.empty() && note.find(rank.no_gpu) != std::string::npos;
      };
      return seen.insert(note).second &&
             (detail == Detail::full || std::ranges::none_of(run.ranks, is_quoted));
    };
    std::ranges::copy_if(run.notes, std::back_inserter(notes), is_shown);
  }
  return notes;
}

void print_notes(std::ostream& out, const Results& results) {
  const std::vector<std::string> notes = notes_of(results, Detail::full);
  if (!notes.empty()) out << '\n';
  for (const std::string& note : notes) out << printable(note) << '\n';
}

}  // namespace commgauge

#include "report/congestion.hpp"

#include <ostream>

#include "analysis/load/congestion.hpp"
#include "report/json.hpp"
#include "report/tables.hpp"
#include "results/text.hpp"
#include "results/variant.hpp"

namespace commgauge {
namespace {

// Below this share of the loading hosts' links, a ratio near 1 proves little.
constexpr double light_load = 0.25;
constexpr double felt_ratio = 1.5;
constexpr double widest_steady_range = 1.1;  // of the repeats of one pairing
constexpr double least_sane_oversubscription = 0.9;

std::string ratio_text(const Ratio& ratio) {
  const auto digits = [](double value) {
    return fmt::format("{:.{}f}", value, value < 10 ? 2 : value < 100 ? 1 : 0);
  };
  if (!ratio.interval) return digits(ratio.value);
  return fmt::format("{} ({} - {})", digits(ratio.value), digits(ratio.interval->low),
                     digits(ratio.interval->high));
}

std::string rate_text(double GBps, RateUnit unit) {
  return fmt::format("{} {}", format_number(in_unit(GBps, unit)), name_of(unit));
}

// A time, or the rate that it stands for.
std::string figure_text(const Record& record, std::optional<double> time_us, RateUnit unit) {
  if (!(time_us > 0)) return "";
  if (record.op != Operation::bandwidth && record.op != Operation::put)
    return format_time(time_us.value_or(0));
  return rate_text(static_cast<double>(record.bytes) / time_us.value_or(1) / 1e3, unit);
}

std::string size_and_name(const Record& record) {
  return fmt::format("{} {}", name_of(record.op), format_memory(record.bytes));
}

std::string who_measured(const Record& record) {
  Record path = record;
  path.method.edit()->test = record.method->tool;
  const int ranks = record.ranks * record.method->concurrent.value_or(1);
  return with_path(
      fmt::format("{} of {}", count_of(static_cast<std::size_t>(ranks), "rank"),
                  count_of(static_cast<std::size_t>(record.nodes.value_or(record.ranks)), "host")),
      path);
}

std::string load_remark(const Impact& impact, RateUnit unit) {
  std::map<Operation, double> by_op;
  for (const Record* load : impact.loads) by_op[load->op] += total_GBps(*load);
  std::vector<std::string> parts;
  for (const auto& [op, GBps] : by_op)
    parts.push_back(fmt::format("{} {}", name_of(op), rate_text(GBps, unit)));
  return fmt::format("The load is all that the other hosts sent. Beside {}: {}.",
                     name_of(impact.quiet->op), list_some(parts));
}

TitledTable impact_table(const CongestionSummary& summary, RateUnit unit) {
  const Record& first = *summary.impacts.front().quiet;
  const bool is_mean = first.method->statistic == Statistic::mean_of_ranks;
  TitledTable table{"Congestion, measured on " + who_measured(first),
                    {{"", "", "quiet", "loaded", "times as slow (95%)", "load", ""}},
                    "llrrlrl"};
  bool is_felt = false;
  for (const Impact& impact : summary.impacts) {
    const auto add = [&](Row lead, auto time_of, const Ratio& ratio, Row rest) {
      for (const Record* record : {impact.quiet, impact.loaded})
        lead.push_back(figure_text(*record, time_of(*record), unit));
      lead.push_back(ratio_text(ratio));
      lead.insert(lead.end(), rest.begin(), rest.end());
      table.rows.push_back(std::move(lead));
    };
    add({size_and_name(*impact.quiet), is_mean ? "mean" : "median"},
        [](const Record& one) { return one.time_us; }, impact.time,
        {impact.load_GBps ? rate_text(*impact.load_GBps, unit) : "",
         impact.time.interval || is_mean ? remark_on(*impact.loaded) : "few steps"});
    if (impact.mean && !is_mean)
      add({"", "mean"}, [](const Record& one) { return one.details->mean_us; }, {*impact.mean},
          {"", ""});
    if (impact.p99)
      add({"", "99%"}, [](const Record& one) { return one.details->p99_us; }, *impact.p99,
          {"", impact.p99->interval || is_mean ? "" : "few steps"});
    is_felt |= impact.time.value > felt_ratio;
  }
  if (summary.impacts.front().load_GBps)
    table.remarks.push_back(load_remark(summary.impacts.front(), unit));
  if (summary.load_share && *summary.load_share < light_load && !is_felt) {
    table.remarks.push_back(
        fmt::format("That is {:.0f}% of what their links carry. A larger --load-size, or more "
                    "ranks on each host, presses harder.",
                    100 * *summary.load_share));
  }
  return table;
}

std::optional<Interval> total_interval(const Record& record) {
  if (!(record.details->time_low_us > 0 && record.details->time_high_us > 0)) return std::nullopt;
  const double product = total_GBps(record) * record.time_us.value_or(0);
  return Interval{product / record.details->time_high_us.value_or(1),
                  product / record.details->time_low_us.value_or(1)};
}

TitledTable bisection_table(const CongestionSummary& summary, RateUnit unit) {
  TitledTable table{"Hosts in pairs, all sending both ways at once",
                    {{"", "each way, in all", "95% interval", "each rank", ""}},
                    "lrrrl"};
  bool is_unsure =
      summary.oversubscription && summary.oversubscription->value < least_sane_oversubscription;
  for (const auto& [name, record] :
       {std::pair("bisection: the worst pairing found", summary.bisection),
        std::pair("a random pairing", summary.random_pairs),
        std::pair("one pair alone", summary.lone_pair)}) {
    if (record == nullptr) continue;
    const auto interval = total_interval(*record);
    const bool is_noisy =
        record != summary.random_pairs &&
        record->details->max_us > widest_steady_range * record->details->min_us.value_or(0);
    is_unsure |= is_noisy;
    table.rows.push_back(
        {name, rate_text(total_GBps(*record), unit),
         interval ? fmt::format("{} - {}", format_number(in_unit(interval->low, unit)),
                                format_number(in_unit(interval->high, unit)))
                  : "",
         rate_text(algbw_GBps(*record).value_or(0), unit), is_noisy ? "noisy" : ""});
  }
  if (summary.oversubscription)
    table.remarks.push_back(
        fmt::format("Oversubscription: {} to 1. Slow hosts count in it too; check names them.",
                    ratio_text(*summary.oversubscription)));
  if (is_unsure)
    table.remarks.emplace_back(
        "Do not rely on that: something else slowed these runs. Repeat them with a larger "
        "--budget.");
  return table;
}

TitledTable table_of_others(const CongestionSummary& summary, RateUnit unit) {
  TitledTable table{"Without a ratio", {{"", "", "time or rate", "99%", ""}}, "llrrl"};
  if (summary.impacts.empty()) table.title = "Measured on " + who_measured(*summary.others.front());
  for (const Record* record : summary.others) {
    table.rows.push_back({size_and_name(*record), record->method->test.str(),
                          figure_text(*record, record->time_us, unit),
                          figure_text(*record, record->details->p99_us, unit), remark_on(*record)});
  }
  return table;
}

void put_interval(Json& json, const std::string& name, const std::optional<Interval>& interval) {
  json[name + "_low"] = interval ? figure(interval->low) : Json();
  json[name + "_high"] = interval ? figure(interval->high) : Json();
}

void put_ratio(Json& json, const std::string& name, const std::optional<Ratio>& ratio) {
  json[name] = ratio ? figure(ratio->value) : Json();
  put_interval(json, name, ratio ? ratio->interval : std::nullopt);
}

Json bisection_json(const CongestionSummary& summary) {
  const auto total_of = [](const Record* record) {
    return record == nullptr ? Json() : figure(total_GBps(*record));
  };
  Json json{{"GBps", total_of(summary.bisection)}};
  put_interval(json, "GBps", total_interval(*summary.bisection));
  json["random_pairs_GBps"] = total_of(summary.random_pairs);
  json["lone_pair_GBps"] = total_of(summary.lone_pair);
  put_ratio(json, "oversubscription", summary.oversubscription);
  json["run"] = summary.run;
  return json;
}

}  // namespace

std::vector<TitledTable> congestion_tables(const Results& results, RateUnit unit) {
  std::vector<TitledTable> tables;
  for (const CongestionSummary& summary : summarize_congestion(results)) {
    if (!summary.impacts.empty()) tables.push_back(impact_table(summary, unit));
    if (!summary.others.empty()) tables.push_back(table_of_others(summary, unit));
    if (TitledTable table = bisection_table(summary, unit); table.rows.size() > 1)
      tables.push_back(std::move(table));
  }
  return tables;
}

void print_congestion(std::ostream& out, const Results& results, RateUnit unit) {
  for (const TitledTable& table : congestion_tables(results, unit)) {
    out << '\n' << printable(table.title) << '\n';
    print_columns(out, table.rows, table.alignment);
    for (const std::string& remark : table.remarks) print_wrapped(out, "  ", remark);
  }
}

std::string congestion_json_members(const Results& results) {
  const std::vector<CongestionSummary> summaries = summarize_congestion(results);
  if (summaries.empty()) return "";
  Json json{{"impact", Json::array()}, {"bisection", Json()}};
  for (const CongestionSummary& summary : summaries) {
    for (const Impact& impact : summary.impacts) {
      Json entry{{"op", name_of(impact.quiet->op)}, {"bytes", impact.quiet->bytes}};
      put_ratio(entry, "time_ratio", impact.time);
      put_ratio(entry, "p99_ratio", impact.p99);
      entry["mean_ratio"] = figure(impact.mean);
      entry["load_GBps"] = figure(impact.load_GBps);
      entry["run"] = summary.run;
      json["impact"].push_back(entry);
    }
    if (summary.bisection != nullptr) json["bisection"] = bisection_json(summary);
  }
  return members_of(json) + ",\n";
}

}  // namespace commgauge

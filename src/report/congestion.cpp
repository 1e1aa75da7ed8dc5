#include "report/congestion.hpp"

#include <algorithm>
#include <ostream>

#include "analysis/load/congestion.hpp"
#include "report/answer.hpp"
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

std::string factor_text(double value) {
  return fmt::format("{:.{}f}", value, value < 10 ? 2 : value < 100 ? 1 : 0);
}

std::string ratio_text(const Ratio& ratio) {
  if (!ratio.interval) return factor_text(ratio.value) + 'x';
  return fmt::format("{}x ({} - {})", factor_text(ratio.value), factor_text(ratio.interval->low),
                     factor_text(ratio.interval->high));
}

// A time, or the rate that it stands for.
std::string figure_text(const Record& record, std::optional<double> time_us, RateUnit unit) {
  if (!(time_us > 0)) return "";
  if (record.op != Operation::bandwidth && record.op != Operation::put)
    return format_time(time_us.value_or(0));
  return format_rate(static_cast<double>(record.bytes) / time_us.value_or(1) / 1e3, unit);
}

std::string size_and_name(const Record& record) {
  return fmt::format("{} {}", name_of(record.op), format_memory(record.bytes));
}

std::string who_measured(const Record& record) {
  Record path = record;
  path.method.edit()->test = record.method->tool;
  const int ranks = record.ranks * record.method->concurrent.value_or(1);
  return with_path(
      fmt::format("{} on {}", count_of(static_cast<std::size_t>(ranks), "rank"),
                  count_of(static_cast<std::size_t>(record.nodes.value_or(record.ranks)), "host")),
      path);
}

std::string load_remark(const Impact& impact, RateUnit unit) {
  std::map<Operation, double> by_op;
  for (const Record* load : impact.loads) by_op[load->op] += total_GBps(*load);
  std::vector<std::string> parts;
  for (const auto& [op, GBps] : by_op)
    parts.push_back(fmt::format("{} {}", name_of(op), format_rate(GBps, unit)));
  return fmt::format("During the {} test, the load was made of {}.", name_of(impact.quiet->op),
                     list_some(parts));
}

std::string describe_slowdowns(const CongestionSummary& summary) {
  std::vector<std::string> parts;
  for (const Impact& impact : summary.impacts)
    parts.push_back(
        fmt::format("{} {}x", name_of(impact.quiet->op), factor_text(impact.time.value)));
  return fmt::format("Slowdown under load: {} (1x means no slowdown).", list_some(parts));
}

TitledTable impact_table(const CongestionSummary& summary, RateUnit unit, bool is_verbose) {
  const Record& first = *summary.impacts.front().quiet;
  const bool is_mean = first.method->statistic == Statistic::mean_of_ranks;
  TitledTable table{
      fmt::format("Measured by {}, with and without load from the other hosts",
                  who_measured(first)),
      {{"test", "", "no load", "under load", "slowdown (95% interval)", "total load", ""}},
      "llrrlrl"};
  table.answer = describe_slowdowns(summary);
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
        {impact.load_GBps ? format_rate(*impact.load_GBps, unit) : "",
         impact.time.interval || is_mean ? remark_on(*impact.loaded) : "few samples"});
    if (impact.mean && !is_mean && is_verbose)
      add({"", "mean"}, [](const Record& one) { return one.details->mean_us; }, {*impact.mean},
          {"", ""});
    if (impact.p99)
      add({"", "99th percentile"}, [](const Record& one) { return one.details->p99_us; },
          *impact.p99, {"", impact.p99->interval || is_mean ? "" : "few samples"});
    is_felt |= impact.time.value > felt_ratio;
  }
  if (summary.impacts.front().load_GBps && is_verbose)
    table.remarks.push_back(load_remark(summary.impacts.front(), unit));
  if (summary.load_share && *summary.load_share < light_load && !is_felt) {
    table.remarks.push_back(fmt::format(
        "The load used only {:.0f}% of the other hosts' bandwidth, which may be too light to cause "
        "congestion. For a heavier load, give a larger --load-size or run more ranks on each host.",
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
  TitledTable table{"Hosts in pairs, sending in both directions at once",
                    {{"pairing", "total in one direction", "95% interval", "per rank", ""}},
                    "lrrrl"};
  bool is_unsure =
      summary.oversubscription && summary.oversubscription->value < least_sane_oversubscription;
  for (const auto& [name, record] :
       {std::pair("all hosts, worst pairing found (bisection)", summary.bisection),
        std::pair("all hosts, random pairing", summary.random_pairs),
        std::pair("one pair alone", summary.lone_pair)}) {
    if (record == nullptr) continue;
    const auto interval = total_interval(*record);
    const bool is_noisy =
        record != summary.random_pairs &&
        record->details->max_us > widest_steady_range * record->details->min_us.value_or(0);
    is_unsure |= is_noisy;
    table.rows.push_back(
        {name, format_rate(total_GBps(*record), unit),
         interval ? fmt::format("{} - {}", format_number(in_unit(interval->low, unit)),
                                format_number(in_unit(interval->high, unit)))
                  : "",
         format_rate(algbw_GBps(*record).value_or(0), unit), is_noisy ? "noisy" : ""});
  }
  if (summary.bisection != nullptr) {
    table.is_detail = true;
    table.answer = fmt::format("The bisection bandwidth is {} in each direction",
                               format_rate(total_GBps(*summary.bisection), unit));
    if (const auto& ratio = summary.oversubscription) {
      table.answer +=
          fmt::format(", and the oversubscription is {} to 1", factor_text(ratio->value));
      table.remarks.push_back(fmt::format(
          "With no other traffic, a pair of hosts gets {} the rate that it gets in this test. "
          "A slow host also raises this ratio; run check to rule that out.",
          ratio_text(*ratio)));
    }
    table.answer += '.';
  }
  if (is_unsure)
    table.remarks.emplace_back(
        "These figures are unreliable, because something else slowed the test. Run it again with a "
        "larger --budget.");
  return table;
}

TitledTable table_of_others(const CongestionSummary& summary, RateUnit unit) {
  TitledTable table{"Tests that lack a result with or without load",
                    {{"test", "", "time or rate", "99th percentile", ""}},
                    "llrrl"};
  if (summary.impacts.empty()) table.title = "Measured by " + who_measured(*summary.others.front());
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

std::vector<TitledTable> congestion_tables(const Results& results, RateUnit unit, bool is_verbose) {
  std::vector<TitledTable> tables;
  for (const CongestionSummary& summary : summarize_congestion(results)) {
    if (!summary.impacts.empty()) tables.push_back(impact_table(summary, unit, is_verbose));
    if (!summary.others.empty()) tables.push_back(table_of_others(summary, unit));
    if (TitledTable table = bisection_table(summary, unit); table.rows.size() > 1)
      tables.push_back(std::move(table));
  }
  return tables;
}

void print_congestion(std::ostream& out, const Results& results, RateUnit unit, bool is_verbose) {
  const std::vector<TitledTable> tables = congestion_tables(results, unit, is_verbose);
  for (const TitledTable& table : tables) {
    out << '\n';
    print_answer(out, table.answer);
    if (is_verbose || !table.is_detail) {
      out << printable(table.title) << '\n';
      print_columns(out, table.rows, table.alignment);
    }
    for (const std::string& remark : table.remarks) print_wrapped(out, "  ", remark);
  }
  const auto has_answer = [](const TitledTable& table) { return !table.answer.empty(); };
  if (!is_verbose && std::ranges::any_of(tables, has_answer))
    out << "Add --verbose to see the means, the kinds of load and the rate of each pairing.\n";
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

#include "report/prometheus.hpp"

#include <ostream>

#include "analysis/diagnose/decisions/blame.hpp"
#include "results/text.hpp"
#include "words/diagnosis/phrases.hpp"
#include "words/history/history_words.hpp"

namespace commgauge {
namespace {

using Labels = std::vector<std::pair<std::string_view, std::string>>;

// The collector drops a whole file for one series that comes twice, or one metric in two places.
class Gauges {
 public:
  explicit Gauges(std::string_view command) : command_(command) {}

  // The first value of a series counts.
  void set(std::string_view name, std::string_view help, const Labels& labels, double value) {
    std::string text = fmt::format("command=\"{}\"", command_);
    for (const auto& [label, content] : labels) {
      if (!content.empty()) text += fmt::format(",{}=\"{}\"", label, quoted(content));
    }
    Gauge& gauge = gauges_[name];
    gauge.help = help;
    gauge.values.try_emplace(text, value);
  }

  template <Named E>
  void set_choice(std::string_view name, std::string_view help, std::string_view label, E chosen) {
    for (const char* value : names_of(E{}))
      set(name, help, {{label, value}}, name_of(chosen) == value ? 1 : 0);
  }

  void set_coverage(const std::vector<Coverage>& coverage) {
    set("untested_subjects", "What should have been judged, and was not.", {},
        static_cast<double>(
            std::ranges::count(coverage, CoverageStatus::untested, &Coverage::status)));
  }

  void set_time(std::optional<double> seconds) {
    if (seconds) set("last_run_timestamp_seconds", "When the latest run started.", {}, *seconds);
  }

  void write(std::ostream& out) const {
    for (const auto& [name, gauge] : gauges_) {
      out << fmt::format("# HELP commgauge_{0} {1}\n# TYPE commgauge_{0} gauge\n", name,
                         gauge.help);
      for (const auto& [labels, value] : gauge.values)
        out << fmt::format("commgauge_{}{{{}}} {:.10g}\n", name, labels, value);
    }
  }

 private:
  struct Gauge {
    std::string_view help;
    std::map<std::string, double> values;
  };

  static std::string quoted(std::string_view text) {
    std::string escaped;
    for (const char c : printable(text))
      escaped.append(c == '"' || c == '\\' ? "\\" : "").push_back(c);
    return escaped;
  }

  std::string_view command_;
  std::map<std::string_view, Gauge> gauges_;
};

void set_hosts(Gauges& gauges, const Diagnosis& diagnosis) {
  constexpr std::string_view faulty_help = "Whether a finding blames the host itself.";
  for (const auto& [host, index] : blame_for(diagnosis.excluded_hosts, diagnosis.findings)) {
    gauges.set("host_faulty", faulty_help, {{"host", host}}, 1);
    gauges.set("host_finding_info", "The worst finding that blames the host.",
               {{"host", host}, {"finding", diagnosis.findings[index].summary}}, 1);
  }
  for (const auto* hosts :
       {&diagnosis.excluded_hosts, &diagnosis.uncleared_hosts, &diagnosis.healthy_hosts}) {
    for (const std::string& host : *hosts) {
      gauges.set("host_faulty", faulty_help, {{"host", host}}, 0);
      gauges.set("host_cleared", "Whether the host was measured, judged and cleared.",
                 {{"host", host}}, hosts == &diagnosis.healthy_hosts ? 1 : 0);
    }
  }
}

void set_links(Gauges& gauges, const Results& results) {
  for (const LinkMatrix& matrix : link_matrices(results)) {
    for (const Levels& levels : levels_of(matrix)) {
      const bool is_directed = !levels.is_latency() && matrix.is_directed();
      for (const auto& [endpoint, send, receive, is_slow] : levels.endpoints) {
        Labels labels{{"host", endpoint.host().str()},
                      {"rail", endpoint.rail().str()},
                      {"backend", std::string(name_of(levels.backend))},
                      {"memory", std::string(name_of(levels.memory))},
                      {"scope", levels.is_local ? "inside" : "across"},
                      {"test", title_of(levels.test)}};
        if (levels.is_latency()) {
          gauges.set("host_latency_seconds", "The median of the endpoint's pairs, one way.", labels,
                     send * 1e-6);
          continue;
        }
        labels.emplace_back("direction", "");
        for (const auto& [direction, GBps] :
             {std::pair{is_directed ? "send" : "both", send}, {"receive", receive}}) {
          labels.back().second = direction;
          if (GBps > 0)
            gauges.set("host_bandwidth_bytes_per_second", "The median of the endpoint's pairs.",
                       labels, GBps * 1e9);
        }
      }
    }
  }
}

void set_collectives(Gauges& gauges, const Results& results) {
  std::map<Labels, double> peaks;
  for (const Record& record : results.records) {
    if (family_of(record.op) != Family::collective || !is_typical(record) || is_link(record) ||
        !busbw_GBps(record))
      continue;
    double& peak = peaks[{{"op", std::string(name_of(record.op))},
                          {"ranks", std::to_string(record.ranks)},
                          {"backend", std::string(name_of(record.backend))},
                          {"memory", std::string(name_of(record.memory))}}];
    peak = std::max(peak, busbw_GBps(record).value_or(0));
  }
  for (const auto& [labels, GBps] : peaks)
    gauges.set("peak_bus_bandwidth_bytes_per_second",
               "Of a collective, at the best size that was measured.", labels, GBps * 1e9);
}

}  // namespace

void write_prometheus(std::ostream& out, std::string_view command, const Diagnosis& diagnosis,
                      const Results& results) {
  Gauges gauges(command);
  gauges.set_choice("verdict", "1 for the verdict that was given.", "verdict", diagnosis.verdict);
  gauges.set_coverage(diagnosis.coverage);
  std::optional<double> latest_s;
  for (const Provenance& run : results.provenance)
    latest_s = std::max(latest_s, seconds_of(run.started));
  gauges.set_time(latest_s);
  gauges.set("warnings", "Oddities that are no fault.", {},
             static_cast<double>(diagnosis.warnings.size()));
  for (const char* symptom : names_of(Symptom{})) {
    const auto count = std::ranges::count(diagnosis.findings, std::string_view(symptom),
                                          [](const Finding& one) { return name_of(one.symptom); });
    gauges.set("findings", "Faults that were found.", {{"symptom", symptom}},
               static_cast<double>(count));
  }
  for (const Tier& tier : diagnosis.tiers) {
    const Labels labels{{"layer", std::string(name_of(tier.layer))}, {"tier", title_of(tier)}};
    if (tier.GBps)
      gauges.set("tier_bandwidth_bytes_per_second", "Of a typical pair, one way.", labels,
                 *tier.GBps * 1e9);
    if (tier.latency_us)
      gauges.set("tier_latency_seconds", "Of a typical pair, one way.", labels,
                 *tier.latency_us * 1e-6);
  }
  set_hosts(gauges, diagnosis);
  set_links(gauges, results);
  set_collectives(gauges, results);
  gauges.write(out);
}

void write_prometheus(std::ostream& out, const History& history) {
  Gauges gauges("history");
  gauges.set_choice("verdict", "1 for the verdict that was given.", "verdict", history.verdict);
  gauges.set_coverage(describe_coverage(history));
  if (!history.runs.empty()) gauges.set_time(history.runs.back().time_s);
  gauges.set("history_runs", "Runs in the series.", {}, static_cast<double>(history.runs.size()));
  gauges.set("history_lasting_changes", "Changes for the worse that last into the latest runs.", {},
             static_cast<double>(std::ranges::count(history.changes, true, &Event::is_current)));
  std::map<Labels, double> ratios;
  const auto add = [&](const Event& event) {
    if (!event.is_current || !event.time_ratio) return;
    for (const std::string& host :
         event.hosts.empty() ? std::vector<std::string>{""} : event.hosts) {
      double& ratio =
          ratios[{{"op", std::string(name_of(event.op))}, {"host", host}, {"rail", event.rail}}];
      ratio = std::max(ratio, event.time_ratio_now.value_or(*event.time_ratio));
    }
  };
  for (const Event& event : history.changes) {
    add(event);
    std::ranges::for_each(event.effects, add);
  }
  for (const auto& [labels, ratio] : ratios)
    gauges.set("history_time_ratio", "Now over before, of the worst change that lasts.", labels,
               ratio);
  for (const HostHistory& host : history.hosts) {
    const Labels labels{{"host", host.host}};
    gauges.set("host_runs_blamed", "Runs whose diagnosis blamed the host.", labels,
               static_cast<double>(host.runs_blamed));
    gauges.set("host_spells", "How often the host came to be blamed.", labels,
               static_cast<double>(host.episodes));
    gauges.set("host_sinking_ratio", "Its time now over before, while it is not yet at fault.",
               labels, host.sinking_ratio.value_or(1));
  }
  gauges.write(out);
}

}  // namespace commgauge

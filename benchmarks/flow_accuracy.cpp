// How often the diagnosis names the exact cause, on fabrics whose flows share links.
// usage: flow_accuracy [FABRICS [FIRST_SEED [FAULT]]]; mistakes are listed on standard error.
//        flow_accuracy --csv SEED FAULT [check]   prints the records of one fabric
//        flow_accuracy --topology SEED            prints its leaves as a topology.conf
#include <fmt/ranges.h>

#include <iostream>

#include "commgauge/formats.hpp"
#include "support/flow_judge.hpp"

namespace {

using namespace commgauge;
using namespace commgauge::testing::flows;

struct Share {
  int exact = 0;
  int all = 0;

  [[nodiscard]] std::string text() const {
    return all == 0 ? "-" : fmt::format("{:.1f}% of {:<4}", 100.0 * exact / all, all);
  }
};

// A count for the schedule alone, and one for `check`.
using Counts = std::array<int, 2>;

std::string text_of(Counts counts) { return fmt::format("{}/{}", counts[0], counts[1]); }

struct Row {
  Share with_topology;
  Share without;
  Share checked;
  Counts no_trace = {};
  Counts blamed = {};
  Counts broken = {};
  std::map<Verdict, Counts> healthy;

  void add(const Trial& trial, const Judgement& judgement, bool is_check) {
    const Index mode = is_check ? 1 : 0;
    Share& plain = trial.shape().has_topology ? with_topology : without;
    Share& share = is_check ? checked : plain;
    if (judgement.counts) ++share.all;
    if (judgement.counts && judgement.is_exact) ++share.exact;
    if (!judgement.counts) ++no_trace.at(mode);
    if (judgement.blames_healthy_host) ++blamed.at(mode);
    if (judgement.breaks_promise) ++broken.at(mode);
    if (trial.truth().kind.part == Part::none) ++healthy[judgement.verdict].at(mode);
  }
};

constexpr std::string_view columns = "{:13}{:>15}{:>15}{:>15}{:>10}{:>10}{:>10}  {}\n";

void print_heading(std::string_view title) {
  fmt::print(columns, title, "with topology", "without", "check", "no trace", "blamed", "broken",
             "healthy: pass, unknown, fail");
}

void print_row(std::string_view name, Row row) {
  std::string healthy = "-";
  if (!row.healthy.empty()) {
    healthy =
        fmt::format("{}, {}, {}", text_of(row.healthy[Verdict::pass]),
                    text_of(row.healthy[Verdict::unknown]), text_of(row.healthy[Verdict::fail]));
  }
  fmt::print(columns, name, row.with_topology.text(), row.without.text(), row.checked.text(),
             text_of(row.no_trace), text_of(row.blamed), text_of(row.broken), healthy);
}

std::string shortened(Names items, std::string_view separator) {
  constexpr Index most = 3;
  const Index count = items.size();
  items.resize(std::min(count, most));
  if (count > most) items.push_back(fmt::format("+{}", count - most));
  return fmt::format("{}", fmt::join(items, separator));
}

void print_mistake(unsigned seed, Trial& trial, const Judgement& judgement, bool is_check) {
  const bool is_missed = judgement.counts && !judgement.is_exact;
  if (!is_missed && !judgement.blames_healthy_host && trial.error().empty()) return;
  const Assessment& found = trial.assessment();
  Names findings;
  if (!trial.error().empty()) findings.push_back("THREW " + trial.error());
  for (const Fault& fault : found.faults) {
    findings.push_back(fmt::format("{} {} {} {}", name_of(fault.kind),
                                   shortened(fault.endpoints, ","), name_of(fault.direction),
                                   name_of(fault.symptom)));
  }
  fmt::print(stderr, "seed {} {}{}{}{}{} | {} | {} | {}, {} excluded: {}\n", seed,
             trial.truth().kind.name, is_check ? " check" : "", is_missed ? " MISSED" : "",
             judgement.blames_healthy_host ? " BLAMED" : "",
             judgement.breaks_promise ? " BROKEN" : "", trial.shape().describe(),
             trial.truth().text, name_of(judgement.verdict), found.decisions.excluded.size(),
             shortened(findings, "; "));
}

void print_scores(unsigned fabrics, unsigned first_seed, const std::vector<FaultKind>& kinds) {
  Row all;
  std::map<Routes, Row> by_routes;
  std::map<Plan, Row> by_plan;
  print_heading("fault");
  for (const FaultKind kind : kinds) {
    Row row;
    for (unsigned seed = first_seed; seed < first_seed + fabrics; ++seed) {
      for (const bool is_check : {false, true}) {
        Trial trial(seed, kind, is_check);
        const Judgement judgement = trial.judge();
        print_mistake(seed, trial, judgement, is_check);
        for (Row* sum :
             {&row, &all, &by_routes[trial.shape().routes], &by_plan[trial.shape().plan]})
          sum->add(trial, judgement, is_check);
      }
    }
    print_row(kind.name, row);
    std::fflush(stdout);
  }
  print_row("all", all);
  fmt::print("\n");
  print_heading("fabric");
  for (const auto& [routes, row] : by_routes) print_row(name_of(routes), row);
  for (const auto& [plan, row] : by_plan) print_row(name_of(plan), row);
  fmt::print(
      "\nShares are of exact causes, among the faults that left a trace. Counts are without/with "
      "check.\nblamed: a healthy host is excluded or drained. broken: a fault beyond the stated "
      "sensitivity passed.\n");
}

void print_topology(const Fabric& fabric) {
  for (Index rail = 0; rail < fabric.shape().rails; ++rail) {
    for (Index leaf = 0; leaf < fabric.shape().leaves(); ++leaf) {
      Names hosts;
      for (const Index nic : fabric.nics_on(rail, leaf)) hosts.push_back(fabric.host_name(nic));
      fmt::print("SwitchName=r{}leaf{} Nodes={}\n", rail, leaf, fmt::join(hosts, ","));
    }
  }
}

FaultKind kind_named(std::string_view name) {
  Names names;
  for (const FaultKind kind : fault_kinds) {
    if (kind.name == name) return kind;
    names.emplace_back(kind.name);
  }
  throw std::runtime_error(fmt::format("FAULT is one of {}", fmt::join(names, ", ")));
}

}  // namespace

int main(int argc, char** argv) try {
  const Names words(argv + 1, argv + argc);
  const auto word = [&](Index i) { return i < words.size() ? words[i] : ""; };
  const auto number = [&](Index i, unsigned otherwise) {
    return i < words.size() ? static_cast<unsigned>(std::stoul(words[i])) : otherwise;
  };
  if (word(0) == "--csv") {
    const Trial trial(number(1, 1), kind_named(word(2)), word(3) == "check");
    fmt::print(stderr, "{} | {}\n", trial.shape().describe(), trial.truth().text);
    write_csv(std::cout, trial.results());
  } else if (word(0) == "--topology") {
    print_topology(Fabric(number(1, 1)));
  } else {
    std::vector<FaultKind> kinds(fault_kinds.begin(), fault_kinds.end());
    if (words.size() > 2) kinds = {kind_named(words[2])};
    print_scores(number(0, 100), number(1, 1), kinds);
  }
} catch (const std::exception& error) {
  fmt::print(stderr, "flow_accuracy: {}\n", error.what());
  return 2;
}

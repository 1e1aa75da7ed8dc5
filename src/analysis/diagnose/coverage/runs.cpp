// What launches and files should have given, and did not.
#include <algorithm>

#include "analysis/diagnose/coverage/coverage.hpp"

namespace commgauge {
namespace {

// The launch, operation, whether on GPUs, nodes and phase of each record.
using Done = std::set<std::tuple<int, Operation, bool, int, std::optional<CheckPhase>>>;

std::string subject_of(const PlannedStage& stage) {
  const bool on_gpus = stage.memory != MemoryKind::host;
  if (family_of(stage.ops.front()) == Family::copy) return std::string(name_of(Layer::gpu_copies));
  if (family_of(stage.ops.front()) != Family::pair) return collectives_on(on_gpus, stage.nodes);
  if (stage.phase == CheckPhase::all_rails || stage.phase == CheckPhase::across_rails)
    return rails_in(on_gpus, *stage.phase);
  return links_in(on_gpus, stage.nodes == 1) + (stage.phase ? " after the collectives" : "");
}

void cover_plan(const Provenance& run, int index, const Done& done, Diagnosis& diagnosis) {
  std::vector<std::string> never_reached;
  for (const PlannedStage& stage : run.plan) {
    std::vector<std::string> missing;
    for (const Operation op : stage.ops) {
      if (!done.contains({index, op, stage.memory != MemoryKind::host, stage.nodes, stage.phase}))
        missing.emplace_back(name_of(op));
    }
    if (missing.empty()) continue;
    if (run.state != RunState::complete) {
      never_reached.push_back(subject_of(stage));
      continue;
    }
    diagnosis.coverage.push_back(
        {subject_of(stage), CoverageStatus::untested,
         missing.size() == stage.ops.size()
             ? "The run planned this, and the results lack it."
             : fmt::format("The run planned {}, which the results lack.", list_some(missing)),
         run.hosts});
  }
  // A log that ends early has a failed record, which speaks for it.
  if (run.state == RunState::complete || !run.imported_from.empty()) return;
  const std::string why(first_line(run.state_detail));
  diagnosis.coverage.push_back(
      {never_reached.empty() ? "the rest of the run" : list_some(never_reached),
       CoverageStatus::untested,
       fmt::format("The run did not finish: {}.",
                   why.empty() ? "it was killed, or is still going" : why),
       run.hosts});
}

void cover_failed_records(const Results& results, Diagnosis& diagnosis) {
  std::vector<std::string> failed;
  std::set<int> runs;
  for (const Record& record : results.records) {
    if (is_link(record) ||
        (record.phase == CheckPhase::across_rails && record.status == Status::timeout) ||
        record.status == Status::ok || record.status == Status::corrupt)
      continue;
    failed.push_back(fmt::format("{} of {} bytes ({})", name_of(record.op), record.bytes,
                                 name_of(record.status)));
    runs.insert(record.run);
  }
  if (failed.empty()) return;
  Hosts hosts;
  for (const int run : runs)
    hosts.insert(run_of(results, run).hosts.begin(), run_of(results, run).hosts.end());
  diagnosis.coverage.push_back({count_of(failed.size(), "measurement"),
                                CoverageStatus::untested,
                                "No result for " + list_some(failed, 3) + ".",
                                {hosts.begin(), hosts.end()}});
}

// Beside a sweep of pairs, a log that names no hosts is one of its pairs, and could be any.
void cover_nameless_pairs(const Results& results, Diagnosis& diagnosis) {
  std::set<std::pair<Operation, std::string_view>> swept;
  std::set<std::tuple<Operation, std::string_view, int>> nameless;
  for (const Record& record : results.records) {
    if (family_of(record.op) != Family::pair || record.nodes == 1 || record.congestion) continue;
    if (record.src.empty()) nameless.emplace(record.op, record.tool.view(), record.run);
  }
  if (nameless.empty()) return;
  for (const Record& record : results.records) {
    if (is_link(record)) swept.emplace(record.op, record.tool.view());
  }
  for (const auto& [op, tool, run] : nameless) {
    const std::string& file = run_of(results, run).imported_from;
    diagnosis.coverage.push_back(
        {file.empty() ? std::string(name_of(op)) : file,
         swept.contains({op, tool}) ? CoverageStatus::untested : CoverageStatus::absent,
         fmt::format("The {} of two hosts is given without their names.", name_of(op))});
  }
}

}  // namespace

void cover_runs(const Results& results, Diagnosis& diagnosis) {
  Done done;
  for (const Record& record : results.records) {
    if (!run_of(results, record.run).plan.empty())
      done.emplace(record.run, record.op, record.memory != MemoryKind::host,
                   record.nodes.value_or(1), record.phase);
  }
  for (int index = 0; const Provenance& run : results.provenance) {
    cover_plan(run, index++, done, diagnosis);
    const Coverage alone{"the network", CoverageStatus::absent, "The ranks were all on one host."};
    if (!run.ranks.empty() && run.hosts.size() == 1 &&
        std::ranges::count(diagnosis.coverage, alone) == 0)
      diagnosis.coverage.push_back(alone);
  }
  cover_failed_records(results, diagnosis);
  cover_nameless_pairs(results, diagnosis);
}

// The host that reports a crash may be its victim, so one crash blames nobody, and neither does
// one on a host that has worked.
void cover_inputs(const Results& results, const Hosts& measured, Diagnosis& diagnosis) {
  std::map<std::string, std::vector<std::string>, ByName> crashes;
  for (const Coverage& entry : results.unread) {
    diagnosis.coverage.push_back(entry);
    if (entry.hosts.size() == 1) crashes[entry.hosts[0]].push_back(entry.subject);
  }
  for (const auto& [host, files] : crashes) {
    const auto is_same = [&, &name = host](std::string_view other) {
      return other.substr(0, other.find('.')) == name.substr(0, name.find('.'));
    };
    if (files.size() < 2 || measured.empty() || std::ranges::any_of(measured, is_same)) continue;
    diagnosis.findings.push_back(
        {.hosts = {host},
         .endpoints = {host},
         .symptom = Symptom::unreachable,
         .layer = diagnosis.tiers.empty() ? Layer::host_memory : diagnosis.tiers.front().layer,
         .summary = fmt::format("Every run with {} crashed", host),
         .evidence = fmt::format("{} name it in their errors ({}), and none has a result for it",
                                 count_of(files.size(), "log"), list_some(files, 2)),
         .next_step = fmt::format(
             "Drain {}; read those errors, and check its GPUs, NICs and drivers.", host),
         .reach = static_cast<double>(files.size())});
  }
}

}  // namespace commgauge

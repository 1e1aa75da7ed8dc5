#include "analysis/history/digest.hpp"

#include <list>
#include <set>
#include "analysis/diagnose/examinations.hpp"
#include "results/side_times.hpp"
#include "results/statistics.hpp"
#include "results/text.hpp"

namespace commgauge {
namespace {

constexpr std::size_t most_shared_faults = 32;

// `bench` and other tools sweep the sizes on one pair, whichever it is.
bool is_one_sweep(const LinkMatrix& matrix) {
  return matrix.links.size() <= 2 && std::ranges::none_of(matrix.records, [](const Record* record) {
           return record->concurrent && record->tool.empty();
         });
}

void digest_sweeps(const std::vector<const Record*>& records, RunDigest& digest) {
  std::map<Variant, std::pair<const Record*, std::map<Bytes, std::vector<double>>>> sweeps;
  std::set<std::pair<Operation, int>> failed;
  for (const Record* record : records) {
    const bool is_empty =
        record->bytes == 0 && record->op != Operation::latency && !has(record->op, trait::sizeless);
    if (record->status == Status::skipped || record->recheck == true) continue;
    if (record->status != Status::ok && failed.emplace(record->op, record->ranks).second)
      digest.failures.push_back(*record);
    if (!record->time_us || is_empty) continue;
    auto& [example, times] = sweeps[variant_of(*record)];
    example = record;
    times[record->bytes].push_back(*record->time_us);
  }
  for (const auto& [variant, sweep] : sweeps) {
    SweepDigest& kept = digest.sweeps.emplace_back(SweepDigest{*sweep.first, {}});
    for (const auto& [bytes, times] : sweep.second)
      kept.times_us.emplace_back(bytes, static_cast<float>(median(times)));
  }
}

std::optional<double> time_ratio_of(const Finding& finding) {
  if (!(finding.measured > 0) || !(finding.expected > 0)) return std::nullopt;
  const double share = finding.measured.value() / finding.expected.value();
  return finding.metric == Metric::latency ? share : 1 / share;
}

bool is_of_hosts(const Finding& finding) {
  return finding.blames_hosts && finding.kind != FindingKind::pair;
}

// Their own times and failures tell more.
bool is_of_sweeps(const Finding& finding) {
  return finding.kind == FindingKind::group && finding.pair_count == 0 &&
         finding.symptom <= Symptom::corrupt;
}

void digest_verdict(const Diagnosis& diagnosis, RunDigest& digest) {
  digest.cleared.assign(diagnosis.healthy_hosts.begin(), diagnosis.healthy_hosts.end());
  digest.blamed = blames_in(diagnosis);
  if (diagnosis.verdict == Verdict::unknown) {
    digest.unknown = diagnosis.unknowns.empty() ? diagnosis.basis : diagnosis.unknowns[0];
    return;
  }
  for (const auto* hosts :
       {&diagnosis.healthy_hosts, &diagnosis.uncleared_hosts, &diagnosis.excluded_hosts})
    digest.hosts.insert(digest.hosts.end(), hosts->begin(), hosts->end());
  std::ranges::sort(digest.hosts, {}, &Label::view);
  for (const Finding& finding : diagnosis.findings) {
    if (digest.worst_finding.empty()) digest.worst_finding = finding.summary;
    if (is_of_hosts(finding) || is_of_sweeps(finding) ||
        digest.shared_faults.size() == most_shared_faults)
      continue;
    std::vector<std::string> ends;
    if (finding.kind == FindingKind::pair) ends = finding.hosts;
    std::ranges::sort(ends, natural_less);
    digest.shared_faults.push_back(
        {fmt::format("{} {} {} {}", name_of(finding.symptom), name_of(finding.layer),
                     finding.switch_name, list_some(ends)),
         finding.summary, ends, finding.metric, time_ratio_of(finding)});
  }
}

}  // namespace

std::vector<Blame> blames_in(const Diagnosis& diagnosis) {
  std::map<std::string_view, const Finding*> worst;
  for (const Finding& finding : diagnosis.findings) {
    if (!is_of_hosts(finding)) continue;
    for (const std::string& host : finding.hosts) worst.try_emplace(host, &finding);
  }
  std::vector<Blame> blames;
  for (const std::string& host : diagnosis.excluded_hosts) {
    if (const auto found = worst.find(host); found != worst.end())
      blames.push_back(
          {host, found->second->summary, found->second->metric, time_ratio_of(*found->second)});
  }
  return blames;
}

RunDigest digest_of(const RunStamp& stamp, const Results& run, const DiagnoseOptions& options) {
  RunDigest digest{stamp, is_complete(run), set_up_of(run)};
  if (!stamp.time_s && !run.provenance.empty()) digest.unread_time = run.provenance[0].started;
  std::vector<const Record*> swept;
  for (const Record& record : run.records) {
    if (!record.phase && !is_link(record)) swept.push_back(&record);
  }
  const std::vector<LinkMatrix> matrices = link_matrices(run);
  for (const LinkMatrix& matrix : matrices) {
    if (is_one_sweep(matrix)) {
      swept.insert(swept.end(), matrix.records.begin(), matrix.records.end());
    } else {
      std::ranges::move(levels_of(matrix), std::back_inserter(digest.levels));
    }
  }
  std::list<Record> side_times;
  for (const Record& record : run.records) {
    if (const auto more = side_time_of(record)) swept.push_back(&side_times.emplace_back(*more));
  }
  digest_sweeps(swept, digest);
  digest_verdict(diagnose(run, options, matrices), digest);
  return digest;
}

}  // namespace commgauge

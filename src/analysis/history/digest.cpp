#include "analysis/history/digest.hpp"

#include <set>
#include "analysis/diagnose/examinations.hpp"

namespace commgauge {
namespace {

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

}  // namespace

std::vector<Blame> blames_in(const Diagnosis& diagnosis) {
  std::map<std::string_view, const Finding*> worst;
  for (const Finding& finding : diagnosis.findings) {
    for (const std::string& host :
         finding.blames_hosts ? finding.hosts : std::vector<std::string>())
      worst.try_emplace(Label(host).view(), &finding);
  }
  std::vector<Blame> blames;
  for (const std::string& host : diagnosis.excluded_hosts) {
    Blame& blame = blames.emplace_back(Blame{host, host + " is at fault"});
    const auto found = worst.find(host);
    if (found == worst.end()) continue;
    const Finding& finding = *found->second;
    blame.reason = finding.summary;
    blame.metric = finding.metric;
    if (!(finding.measured > 0) || !(finding.expected > 0)) continue;
    const double share = finding.measured.value() / finding.expected.value();
    blame.time_ratio = finding.metric == Metric::latency ? share : 1 / share;
  }
  return blames;
}

RunDigest digest_of(const RunStamp& stamp, const Results& run, const DiagnoseOptions& options) {
  RunDigest digest{stamp, is_complete(run), set_up_of(run)};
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
  digest_sweeps(swept, digest);
  const Diagnosis diagnosis = diagnose(run, options, matrices);
  digest.cleared.assign(diagnosis.healthy_hosts.begin(), diagnosis.healthy_hosts.end());
  digest.blamed = blames_in(diagnosis);
  return digest;
}

}  // namespace commgauge

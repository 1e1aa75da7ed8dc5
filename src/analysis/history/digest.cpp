#include "analysis/history/digest.hpp"

#include <list>
#include <set>

#include "analysis/diagnose/assess.hpp"
#include "analysis/diagnose/decisions/blame.hpp"
#include "results/side_times.hpp"
#include "results/statistics.hpp"
#include "results/text.hpp"
#include "results/variant.hpp"

namespace commgauge {
namespace {

constexpr std::size_t most_shared_faults = 32;

// `bench` and other tools sweep the sizes on one pair, whichever it is.
bool is_one_sweep(const LinkMatrix& matrix) {
  return matrix.links.size() <= 2 && std::ranges::none_of(matrix.records, [](const Record* record) {
           return record->method->concurrent && record->method->tool.empty();
         });
}

void digest_sweeps(const std::vector<const Record*>& records, RunDigest& digest) {
  std::map<Variant, std::pair<const Record*, std::map<Bytes, std::vector<double>>>> sweeps;
  std::set<std::pair<Operation, int>> failed;
  for (const Record* record : records) {
    const bool is_empty =
        record->bytes == 0 && record->op != Operation::latency && !has(record->op, trait::sizeless);
    if (record->status == Status::skipped || is_recheck(*record)) continue;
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

std::optional<double> time_ratio_of(const Fault& fault) {
  if (!(fault.measured > 0) || !(fault.expected > 0)) return std::nullopt;
  const double share = fault.measured.value() / fault.expected.value();
  return fault.metric == Metric::latency ? share : 1 / share;
}

FaultDigest digest_fault(Fault fault) {
  fault.pairs = std::vector<NamedPair>();  // clear() would keep their memory
  const KeptFault kept = std::make_shared<const Fault>(std::move(fault));
  return {kept, kept->metric, time_ratio_of(*kept)};
}

WhyNoVerdict why_no_verdict(const Assessment& assessment) {
  const auto untested =
      std::ranges::find(assessment.coverage, CoverageStatus::untested, &CoverageItem::status);
  if (untested == assessment.coverage.end()) return std::make_shared<const Assessment>(assessment);
  CoverageItem entry = *untested;
  entry.hosts = std::vector<std::string>();
  return entry;
}

// Their own times and failures tell more.
bool is_of_sweeps(const Fault& fault) {
  return fault.kind == FindingKind::group && fault.pair_count == 0 &&
         fault.symptom <= Symptom::corrupt;
}

SlowEnds slow_ends_in(const Assessment& assessment) {
  SlowEnds slow;
  const auto add = [&](Label endpoint, Direction direction) {
    slow[endpoint][0] |= direction != Direction::receive;
    slow[endpoint][1] |= direction != Direction::send;
  };
  for (const Fault& fault : assessment.faults) {
    if (fault.kind == FindingKind::pair || !fault.measured || !fault.is_plain()) continue;
    for (const std::string& endpoint : fault.endpoints) add(endpoint, fault.direction);
  }
  for (const Warning& warning : assessment.warnings) {
    if (const auto* const slight = std::get_if<warning::SlightLosses>(&warning)) {
      for (const auto& loss : slight->losses) add(loss.endpoint, loss.direction);
    }
  }
  return slow;
}

void digest_verdict(const Assessment& assessment, RunDigest& digest) {
  digest.cleared.assign(assessment.decisions.cleared.begin(), assessment.decisions.cleared.end());
  std::map<std::size_t, FaultDigest> kept;
  for (const auto& [host, index] : blame_for(assessment.decisions.excluded, assessment.faults)) {
    if (!kept.contains(index)) kept[index] = digest_fault(assessment.faults[index]);
    digest.blamed.push_back({host, kept[index]});
  }
  if (assessment.decisions.verdict == Verdict::unknown) {
    digest.no_verdict = why_no_verdict(assessment);
    return;
  }
  for (const std::string& host : assessment.decisions.all_hosts()) digest.hosts.emplace_back(host);
  std::ranges::sort(digest.hosts, {}, [](Label name) { return name.view(); });
  if (!assessment.faults.empty())
    digest.worst_fault = digest_fault(assessment.faults.front()).fault;
  for (const Fault& fault : assessment.faults) {
    if (fault.kind == FindingKind::host && !fault.blames_hosts && fault.hosts.size() == 1) {
      digest.doubted.push_back({fault.hosts[0], digest_fault(fault)});
      continue;
    }
    if (is_of_hosts(fault) || is_of_sweeps(fault) ||
        digest.shared_faults.size() == most_shared_faults)
      continue;
    std::vector<std::string> ends;
    if (fault.kind == FindingKind::pair) ends = fault.hosts;
    std::ranges::sort(ends, natural_less);
    digest.shared_faults.push_back(
        {{fault.symptom, fault.layer, fault.switch_name, std::move(ends)}, digest_fault(fault)});
  }
}

}  // namespace

bool SharedFault::Key::operator<(const Key& other) const {
  if (symptom != other.symptom) return name_of(symptom) < name_of(other.symptom);
  if (layer != other.layer) return name_of(layer) < name_of(other.layer);
  return std::tie(switch_name, hosts) < std::tie(other.switch_name, other.hosts);
}

RunDigest digest_of(const RunStamp& stamp, const Results& run, const DiagnoseOptions& options) {
  RunDigest digest{stamp, is_complete(run), set_up_of(run)};
  if (!stamp.time_s && !run.provenance.empty()) digest.unread_time = run.provenance[0].started;
  std::vector<const Record*> swept;
  for (const Record& record : run.records) {
    if (!record.phase && !is_link(record)) swept.push_back(&record);
  }
  const std::vector<LinkMatrix> matrices = link_matrices(run);
  const Assessment assessment = assess(run, options, matrices);
  const SlowEnds slow = slow_ends_in(assessment);
  for (const LinkMatrix& matrix : matrices) {
    if (is_one_sweep(matrix)) {
      swept.insert(swept.end(), matrix.records.begin(), matrix.records.end());
    } else {
      std::ranges::move(levels_of(matrix, slow), std::back_inserter(digest.levels));
    }
  }
  std::list<Record> side_times;
  for (const Record& record : run.records) {
    if (const auto more = side_time_of(record)) swept.push_back(&side_times.emplace_back(*more));
  }
  digest_sweeps(swept, digest);
  digest_verdict(assessment, digest);
  return digest;
}

}  // namespace commgauge

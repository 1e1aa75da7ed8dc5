#include <algorithm>
#include <set>
#include <unordered_set>

#include "analysis/diagnose/coverage/coverage.hpp"
#include "analysis/diagnose/examinations.hpp"
#include "analysis/diagnose/expectation.hpp"
#include "analysis/diagnose/fabric.hpp"
#include "analysis/diagnose/findings/merging.hpp"
#include "analysis/diagnose/findings/wording.hpp"
#include "analysis/diagnose/hosts/hosts.hpp"
#include "results/text.hpp"

namespace commgauge {
namespace {

// Where launches differ, the strictest holds.
DiagnoseOptions with_criteria(DiagnoseOptions options, const Results& results) {
  Criteria kept;
  for (const Provenance& run : results.provenance) {
    if (!run.criteria) continue;
    kept.expected_GBps = std::max(kept.expected_GBps, run.criteria->expected_GBps);
    kept.expected_across_GBps =
        std::max(kept.expected_across_GBps, run.criteria->expected_across_GBps);
    if (const auto own = run.criteria->tolerance)
      kept.tolerance = std::min(*own, kept.tolerance.value_or(1));
    kept.topology.insert(run.criteria->topology.begin(), run.criteria->topology.end());
  }
  if (!options.expected_GBps) options.expected_GBps = kept.expected_GBps;
  if (!options.expected_across_GBps) options.expected_across_GBps = kept.expected_across_GBps;
  if (!options.tolerance) options.tolerance = kept.tolerance;
  if (options.topology.empty()) options.topology = std::move(kept.topology);
  return options;
}

class Diagnoser {
 public:
  Diagnoser(const Results& results, const DiagnoseOptions& options)
      : results_(results),
        sites_(results),
        options_(with_criteria(options, results)),
        expectation_(options_) {}

  Diagnosis run(std::span<const LinkMatrix> matrices) {
    for (const LinkMatrix& matrix : matrices) examine_matrix(matrix);
    for (const LinkMatrix& matrix : pooled_matrices(results_)) examine_failures(matrix);
    const std::vector<std::string> paired(hosts_.begin(), hosts_.end());
    for (const Provenance& run : results_.provenance) examine_run(run);
    doubt_stalled_pairs();
    examine_corrupt_records();
    examine_gpus(results_, whole_);
    if (!options_.expected_GBps) against_ports_ = examine_port_rates(sites_, options_.unit, whole_);
    examine_collectives(results_, examine_all_rails(results_, sites_, whole_), whole_);
    examine_across_rails(results_, whole_);
    examine_hardware(sites_, causes_, whole_);
    examine_routes(sites_, causes_, whole_);
    for (const std::string& host : expectation_.examine(results_, paired, whole_))
      measured_.insert(host);
    examine_load(results_, options_, paired, whole_);

    cover_runs(results_, whole_);
    cover_inputs(results_, measured_, whole_);
    cover_topology(results_, options_.topology, hosts_, whole_);
    cover_hosts_without_pairs();
    conclude();
    return std::move(whole_);
  }

 private:
  void conclude() {
    apply_causes(sites_, std::move(causes_), whole_.findings);
    merge_and_rank(whole_.findings);
    for (Finding& finding : whole_.findings) {
      put_in_words(finding, options_.unit);
      name_nics(sites_, finding);
      whole_.first_short_layer =
          std::min(finding.layer, whole_.first_short_layer.value_or(finding.layer));
    }
    for (const Coverage& entry : whole_.coverage) {
      if (entry.status != CoverageStatus::untested) continue;
      whole_.unknowns.push_back(entry.reason);
    }
    find_common_cause(whole_);
    whole_.verdict = verdict_of(whole_);
    whole_.basis = basis();
    sort_hosts(hosts_, measured_, whole_);
  }

  void examine_matrix(const LinkMatrix& matrix) {
    MatrixDiagnosis diagnosis{matrix, options_, whole_};
    if (matrix.op == Operation::bandwidth) examine_broken_links(diagnosis);
    const std::size_t tiers = whole_.tiers.size();
    const std::size_t properties = whole_.properties.size();
    const Sensitivity sensitivity = sensitivity_of(diagnosis, examine_speeds(diagnosis));
    expectation_.add(matrix, std::span(whole_.tiers).subspan(tiers));
    examine_other_sizes(diagnosis);
    examine_closing(diagnosis);
    merge_siblings(diagnosis);
    publish_fabric(diagnosis);
    name_the_test(diagnosis, tiers, properties);
    std::ranges::move(diagnosis.findings, std::back_inserter(whole_.findings));
    for (const Label host : matrix.hosts) hosts_.insert(host.str());
    // A lone pair of another operation, as `bench` leaves, adds nothing to a real matrix.
    if (matrix.links.size() == 1 && pairs_ > 0) {
      return diagnosis.cover(matrix.is_local(matrix.links[0]), CoverageStatus::absent,
                             "One pair has no other to be held against.");
    }
    for (const Label host : cover_pairs(diagnosis)) measured_.insert(host.str());
    count_pairs(matrix, sensitivity);
  }

  // The sensitivity is that of the network if there is one, in the test that sees least.
  void count_pairs(const LinkMatrix& matrix, const Sensitivity& sensitivity) {
    bool is_network = false;
    const bool is_plain = describe_test(matrix).empty();
    for (const Link& link : matrix.links) {
      if (!link.value(Metric::bandwidth) && !link.value(Metric::latency)) continue;
      const auto [src, dst] = matrix.pair_of(link);
      if (is_plain || tested_.emplace(src.view(), dst.view()).second) ++pairs_;
      is_network = is_network || !matrix.is_local(link);
      has_bandwidth_ = has_bandwidth_ || link.value(Metric::bandwidth);
    }
    if (has_network_ && !is_network) return;
    if (is_network && !std::exchange(has_network_, true)) whole_.sensitivity = {};
    whole_.sensitivity = {std::max(whole_.sensitivity.endpoint, sensitivity.endpoint),
                          std::max(whole_.sensitivity.pair, sensitivity.pair)};
  }

  // Logs of one cluster hold several tests of each pair, and they need not agree.
  void name_the_test(MatrixDiagnosis& diagnosis, std::size_t old_tiers,
                     std::size_t old_properties) {
    const std::string test = describe_test(diagnosis.matrix);
    if (test.empty()) return;
    for (Tier& tier : std::span(whole_.tiers).subspan(old_tiers)) tier.name += ", " + test;
    for (std::string& property : std::span(whole_.properties).subspan(old_properties)) {
      property += fmt::format(" This is seen in {}.", test);
    }
    for (Finding& finding : diagnosis.findings) {
      finding.evidence += (finding.evidence.empty() ? "in " : "; in ") + test;
    }
  }

  void examine_failures(const LinkMatrix& matrix) {
    MatrixDiagnosis diagnosis{matrix, options_, whole_};
    examine_broken_links(diagnosis);
    merge_siblings(diagnosis);
    std::ranges::move(diagnosis.findings, std::back_inserter(whole_.findings));
  }

  [[nodiscard]] bool is_blamed(const std::string& host) const {
    return std::ranges::any_of(whole_.findings, [&](const Finding& finding) {
      return finding.kind != FindingKind::pair && !finding.measured &&
             std::ranges::count(finding.hosts, host) > 0;
    });
  }

  void examine_run(const Provenance& run) {
    examine_set_up(run, whole_);
    hosts_.insert(run.hosts.begin(), run.hosts.end());
    // A rank that died was killed or crashed, which says nothing of its host's links.
    if (run.state == RunState::failed) return;
    for (const std::string& host : run.silent_hosts) {
      if (is_blamed(host)) continue;
      // Its partners waited for it, which is no fault of the path between them.
      std::erase_if(whole_.findings, [&](const Finding& finding) {
        return finding.symptom == Symptom::unreachable &&
               std::ranges::count(finding.hosts, host) > 0;
      });
      whole_.findings.push_back(
          {.hosts = {host},
           .endpoints = {host},
           .symptom = Symptom::unreachable,
           .summary = host + " went silent",
           .evidence = "it stopped during the run, while the other ranks waited",
           .reach = static_cast<double>(run.hosts.size())});
    }
  }

  // When a run stalls in a pair, nothing shows which end it was.
  void doubt_stalled_pairs() {
    std::set<std::pair<std::string_view, std::string_view>> stalled;
    for (const Record& record : results_.records) {
      if (record.status == Status::ok || record.status == Status::skipped || !record.tool.empty())
        continue;
      if (record.concurrent && run_of(results_, record.run).state != RunState::complete)
        stalled.emplace(record.src.view(), record.dst.view());
    }
    for (Finding& finding : whole_.findings) {
      if (finding.kind != FindingKind::pair || finding.measured ||
          finding.symptom == Symptom::corrupt ||
          !stalled.contains({finding.endpoints[0], finding.endpoints[1]}))
        continue;
      finding.blames_hosts = false;
      finding.doubt =
          "The run stopped there, so either end may be at fault; check on the same hosts would "
          "tell.";
    }
  }

  void examine_corrupt_records() {
    if (std::ranges::count(whole_.findings, Symptom::corrupt, &Finding::symptom) > 0) return;
    std::unordered_set<Label> receivers;
    for (const Record& record : results_.records) {
      if (!is_link(record) && record.status == Status::corrupt &&
          receivers.insert(record.receiver).second)
        blame_corruption(record, fmt::format("{} of {} bytes", name_of(record.op), record.bytes));
    }
  }

  void blame_corruption(const Record& record, const std::string& what) {
    Finding finding{
        .direction = Direction::receive,
        .symptom = Symptom::corrupt,
        .layer = record.memory == MemoryKind::host      ? Layer::host_memory
                 : family_of(record.op) == Family::copy ? Layer::gpu_copies
                                                        : Layer::gpu_collectives,
        .evidence = fmt::format("{}: {}", what,
                                record.reason.empty() ? "wrong data" : record.reason.view())};
    if (record.receiver.empty()) {
      finding.kind = FindingKind::group;
      finding.direction = Direction::both;
      finding.summary = "Data was corrupted";
      finding.next_step = "Run check --soak on the same hosts to find the pair.";
      finding.blames_hosts = false;
    } else {
      finding.hosts = {std::string(host_of(record.receiver.view()))};
      finding.endpoints = {record.receiver.str()};
      if (record.ranks > 1)
        finding.doubt =
            "Any rank of the operation may have caused it; check --soak tests each pair.";
    }
    whole_.findings.push_back(std::move(finding));
  }

  void cover_hosts_without_pairs() {
    Hosts missing;
    std::ranges::set_difference(hosts_, measured_, std::inserter(missing, missing.end()), ByName());
    for (const Finding& finding : whole_.findings) {
      for (const std::string& host : finding.hosts) missing.erase(host);
    }
    const std::vector<std::string> names(missing.begin(), missing.end());
    if (pairs_ == 0 && whole_.findings.empty() && expectation_.outcome().empty()) {
      whole_.coverage.push_back(
          {"links", CoverageStatus::untested,
           "No pair was measured; run check or links, or give rows with src and dst."});
    } else if (pairs_ == 0 && !expectation_.outcome().empty()) {
      whole_.coverage.push_back({"links", CoverageStatus::partial,
                                 "No pair was measured. A collective runs at the pace of its "
                                 "slowest NIC, but cannot name it."});
    } else if (pairs_ > 0 && !names.empty()) {
      whole_.coverage.push_back({list_some(names), CoverageStatus::untested,
                                 fmt::format("No pair covers {}.", list_some(names)), names});
    }
  }

  [[nodiscard]] std::string describe_sensitivity() const {
    const auto [endpoint, pair] = whole_.sensitivity;
    if (endpoint && pair)
      return fmt::format("the test would have caught an endpoint {:.0f}% slow, or a pair {:.0f}%",
                         100 * *endpoint, 100 * *pair);
    if (endpoint)
      return fmt::format("the test would have caught an endpoint {:.0f}% slow", 100 * *endpoint);
    if (pair)
      return fmt::format("the test would have caught one direction of a pair {:.0f}% slow",
                         100 * *pair);
    return has_bandwidth_ ? "they are too few to be sure of finding a slow one"
                          : "latency only, so slow bandwidth would not show";
  }

  [[nodiscard]] std::string basis() const {
    std::string outcome = expectation_.outcome() + against_ports_;
    const auto across = std::ranges::find(whole_.tiers, "across switches", &Tier::name);
    if (!outcome.empty() && across != whole_.tiers.end() && across->share_of_expected)
      outcome +=
          fmt::format(", and {:.0f}% across switches", 100 * across->share_of_expected.value_or(0));
    if (pairs_ == 0) return outcome.empty() ? "There are no speeds to compare." : outcome + '.';
    return fmt::format("{} on {}, each held against its own tier; {}. {}.",
                       count_of(pairs_, "pair"), count_of(measured_.size(), "host"),
                       describe_sensitivity(),
                       !outcome.empty() ? outcome
                       : has_network_   ? "A cluster that is slow all over fails only with --expect"
                                        : "No network was tested");
  }

  const Results& results_;
  Sites sites_;
  std::vector<Cause> causes_;
  std::string against_ports_;
  DiagnoseOptions options_;
  Expectation expectation_;
  Diagnosis whole_;
  Hosts hosts_;
  Hosts measured_;
  std::size_t pairs_ = 0;
  std::set<std::pair<std::string_view, std::string_view>> tested_;  // by any other operation
  bool has_network_ = false;
  bool has_bandwidth_ = false;
};

}  // namespace

Diagnosis diagnose(const Results& results, const DiagnoseOptions& options) {
  return diagnose(results, options, link_matrices(results));
}

Diagnosis diagnose(const Results& results, const DiagnoseOptions& options,
                   std::span<const LinkMatrix> matrices) {
  return Diagnoser(results, options).run(matrices);
}

}  // namespace commgauge

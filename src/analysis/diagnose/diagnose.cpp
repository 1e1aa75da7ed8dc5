#include <algorithm>
#include <set>
#include <unordered_set>

#include "analysis/diagnose/examinations.hpp"
#include "analysis/diagnose/findings/merging.hpp"
#include "analysis/diagnose/findings/wording.hpp"
#include "analysis/matrix/thresholds.hpp"
#include "commgauge/text.hpp"

namespace commgauge {
namespace {

struct ByName {
  bool operator()(const std::string& a, const std::string& b) const { return natural_less(a, b); }
};
using Hosts = std::set<std::string, ByName>;

class Diagnoser {
 public:
  Diagnoser(const Results& results, const DiagnoseOptions& options)
      : results_(results), options_(options) {}

  Diagnosis run() {
    for (const LinkMatrix& matrix : link_matrices(results_)) examine_matrix(matrix);
    for (const LinkMatrix& matrix : pooled_matrices(results_)) examine_failures(matrix);
    for (const Provenance& run : results_.provenance) examine_run(run);
    examine_other_records();
    examine_gpus(results_, whole_);
    examine_expectation();
    examine_completeness();

    merge_and_rank(whole_.findings);
    for (Finding& finding : whole_.findings) {
      put_in_words(finding, options_.unit);
      whole_.first_short_layer =
          std::min(finding.layer, whole_.first_short_layer.value_or(finding.layer));
    }
    whole_.verdict = !whole_.findings.empty()  ? Verdict::fail
                     : whole_.unknowns.empty() ? Verdict::pass
                                               : Verdict::unknown;
    whole_.basis = basis();
    sort_hosts();
    return std::move(whole_);
  }

 private:
  void examine_matrix(const LinkMatrix& matrix) {
    MatrixDiagnosis diagnosis{matrix, options_, whole_};
    if (matrix.op == Operation::bandwidth) examine_broken_links(diagnosis);
    const std::size_t tiers = whole_.tiers.size();
    const std::size_t properties = whole_.properties.size();
    examine_speeds(diagnosis, sensitivity_);
    merge_siblings(diagnosis);
    if (matrix.op != Operation::bandwidth) name_the_test(diagnosis, tiers, properties);
    std::ranges::move(diagnosis.findings, std::back_inserter(whole_.findings));
    for (const Label host : matrix.hosts) hosts_.insert(host.str());
    // A lone pair of another operation, as `bench` leaves, adds nothing to a real matrix.
    if (matrix.links.size() == 1 && pairs_ > 0) return;
    for (const Label host : examine_coverage(diagnosis)) covered_.insert(host.str());
    for (const Link& link : matrix.links) {
      if (!link.value(Metric::bandwidth) && !link.value(Metric::latency)) continue;
      const auto [src, dst] = matrix.pair_of(link);
      if (matrix.op == Operation::bandwidth || tested_.emplace(src.view(), dst.view()).second)
        ++pairs_;
      has_network_ = has_network_ || !matrix.is_local(link);
    }
  }

  // Logs of one cluster hold several tests of each pair, and they need not agree.
  void name_the_test(MatrixDiagnosis& diagnosis, std::size_t old_tiers,
                     std::size_t old_properties) {
    const std::string test = describe_test(diagnosis.matrix);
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
    // A log that ends early has a failed record, which speaks for it.
    if (run.state == RunState::complete || !run.imported_from.empty()) return;
    const std::string why(first_line(run.state_detail));
    whole_.unknowns.push_back(fmt::format("The run did not finish: {}.",
                                          why.empty() ? "it was killed, or is still going" : why));
  }

  void examine_other_records() {
    const bool explained =
        std::ranges::count(whole_.findings, Symptom::corrupt, &Finding::symptom) > 0;
    std::unordered_set<Label> receivers;
    std::vector<std::string> failed;
    for (const Record& record : results_.records) {
      if (is_link(record) || record.status == Status::ok) continue;
      const std::string what = fmt::format("{} of {} bytes", name_of(record.op), record.bytes);
      if (record.status != Status::corrupt) {
        failed.push_back(fmt::format("{} ({})", what, name_of(record.status)));
      } else if (!explained && receivers.insert(record.receiver).second) {
        blame_corruption(record, what);
      }
    }
    if (!failed.empty()) whole_.unknowns.push_back("No result for " + list_some(failed, 3) + ".");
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

  // The line rate is held against the fastest tier of the highest layer that crosses the network.
  void examine_expectation() {
    if (!options_.expected_GBps) return;
    const Tier* best = nullptr;
    for (const Tier& tier : whole_.tiers) {
      if (tier.share_of_expected &&
          (best == nullptr || std::pair{tier.layer, tier.share_of_expected} >
                                  std::pair{best->layer, best->share_of_expected})) {
        best = &tier;
      }
    }
    if (best == nullptr) {
      whole_.unknowns.emplace_back(
          "No bandwidth between hosts was measured to hold against --expect.");
      return;
    }
    share_ = best->share_of_expected.value_or(0);
    if (share_ >= thresholds.below_expected.share()) return;
    whole_.findings.push_back(
        {.kind = FindingKind::group,
         .hosts = {hosts_.begin(), hosts_.end()},
         .endpoints = {hosts_.begin(), hosts_.end()},
         .layer = best->layer,
         .measured = *share_ * *options_.expected_GBps,
         .expected = options_.expected_GBps,
         .summary = "The whole cluster is slower than its line rate",
         .next_step = "Check that traffic uses the fast interface and RDMA rather than TCP, and "
                      "check link speed and MTU.",
         .reach = static_cast<double>(pairs_) * (1 - *share_),
         .blames_hosts = false});
  }

  void examine_completeness() {
    std::vector<std::string> missing;
    std::vector<std::string> unlisted;
    for (const std::string& host : hosts_) {
      if (!covered_.contains(host)) missing.push_back(host);
      if (!options_.topology.empty() && switch_of(options_.topology, host) == nullptr)
        unlisted.push_back(host);
    }
    if (pairs_ == 0 && whole_.findings.empty()) {
      whole_.unknowns.emplace_back(
          "No pair was measured; run check or links, or give rows with src and dst.");
    } else if (!missing.empty() && whole_.unknowns.empty()) {
      whole_.unknowns.push_back(fmt::format("No pair covers {}.", list_some(missing)));
    }
    if (unlisted.empty()) return;
    whole_.warnings.push_back(
        fmt::format("The topology does not list {}, so the switches were learnt from the data.",
                    list_some(unlisted)));
  }

  [[nodiscard]] std::string basis() const {
    if (pairs_ == 0) return "There are no speeds to compare.";
    std::string text = fmt::format("{} on {}, each held against its own tier",
                                   count_of(pairs_, "pair"), count_of(covered_.size(), "host"));
    if (sensitivity_.pair > 0) {
      text += fmt::format("; it finds an endpoint {:.0f}% slow, or a pair {:.0f}%",
                          100 * sensitivity_.host, 100 * sensitivity_.pair);
    } else {
      text += "; latency only, so slow bandwidth would not show";
    }
    if (share_) {
      return text + fmt::format(". Links reach {:.0f}% of the expected {}.", 100 * *share_,
                                format_rate(options_.expected_GBps.value_or(0), options_.unit));
    }
    return text + (has_network_ ? ". A cluster that is slow all over fails only with --expect."
                                : ". No network was tested.");
  }

  // If the path is at fault, one end of a bad pair is enough to leave out: the one that is in more
  // of them.
  void sort_hosts() {
    Hosts excluded;
    std::map<std::string, std::size_t> bad_pairs;
    for (const Finding& finding : whole_.findings) {
      if (finding.kind == FindingKind::pair) {
        for (const std::string& host : finding.hosts) ++bad_pairs[host];
        excluded.insert(finding.suspected_ends.begin(), finding.suspected_ends.end());
      } else if (finding.blames_hosts) {
        excluded.insert(finding.hosts.begin(), finding.hosts.end());
      }
    }
    for (const Finding& finding : whole_.findings) {
      const std::vector<std::string>& ends = finding.hosts;
      if (finding.kind != FindingKind::pair || excluded.contains(ends[0]) ||
          excluded.contains(ends[1]))
        continue;
      const auto badness = [&](const std::string& host) {
        return std::pair{!covered_.contains(host), bad_pairs[host]};
      };
      excluded.insert(badness(ends[0]) > badness(ends[1]) ? ends[0] : ends[1]);
    }
    whole_.excluded_hosts.assign(excluded.begin(), excluded.end());
    std::ranges::set_difference(covered_, excluded, std::back_inserter(whole_.healthy_hosts),
                                ByName());
  }

  const Results& results_;
  const DiagnoseOptions& options_;
  Diagnosis whole_;
  Sensitivity sensitivity_;
  Hosts hosts_;
  Hosts covered_;
  std::size_t pairs_ = 0;
  std::set<std::pair<std::string_view, std::string_view>> tested_;  // by any other operation
  bool has_network_ = false;
  std::optional<double> share_;
};

}  // namespace

Diagnosis diagnose(const Results& results, const DiagnoseOptions& options) {
  return Diagnoser(results, options).run();
}

}  // namespace commgauge

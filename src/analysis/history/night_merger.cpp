#include "analysis/history/night_merger.hpp"

#include "analysis/diagnose/decisions/blame.hpp"
#include "analysis/diagnose/decisions/decisions.hpp"
#include "analysis/diagnose/faults/merging.hpp"

namespace commgauge {
namespace {

void keep_only(Names& names, const Hosts& hosts) {
  std::erase_if(names, [&](Endpoint name) { return !hosts.contains(name.host().str()); });
}

// The hosts of which a night has something to say, good or bad.
Hosts hosts_judged_in(const Assessment& assessment) {
  Hosts hosts(assessment.decisions.cleared.begin(), assessment.decisions.cleared.end());
  for (const Fault& fault : assessment.faults) {
    const Names own = fault.hosts.empty() ? assessment.decisions.all_hosts() : fault.hosts;
    hosts.insert(own.begin(), own.end());
  }
  for (const CoverageItem& item : assessment.coverage) {
    if (item.status == CoverageStatus::untested &&
        !std::holds_alternative<reason::OnMeasuredSwitch>(item.reason))
      hosts.insert(item.hosts.begin(), item.hosts.end());
  }
  return hosts;
}

}  // namespace

bool NightMerger::add(const JudgedNight& night, UsedNight& used) {
  const std::size_t faults = merged_.faults.size();
  add_hosts(night, used);
  add_faults(night, used);
  const bool counts = nights_ == 0 || !used.hosts.empty() || !used.retested_in_part.empty() ||
                      merged_.faults.size() > faults;
  if (counts) {
    add_coverage(night, used);
    const std::size_t hosts = night.assessment.basis.pairs > 0 ? used.hosts.size() : 0;
    if (nights_ == 0 || hosts > widest_hosts_)
      std::tie(of_widest_, widest_, widest_hosts_) = std::tie(night.assessment, nights_, hosts);
    is_changed_ = nights_++ > 0;
  }
  later_.add(night);
  return counts;
}

void NightMerger::add_hosts(const JudgedNight& night, UsedNight& used) {
  const Assessment& assessment = night.assessment;
  Hosts in_part;
  for (const auto& [part, evidence] : night.parts) {
    if (evidence.is_measured && !later_.has_tried(part) && judged_.contains(part.host.str()))
      in_part.insert(part.host.str());
  }
  used.retested_in_part.assign(in_part.begin(), in_part.end());
  Hosts fresh;
  for (const std::string& host : hosts_judged_in(assessment)) {
    if (judged_.insert(host).second) fresh.insert(host);
  }
  used.hosts.assign(fresh.begin(), fresh.end());
  for (const std::string& host : assessment.decisions.cleared) {
    if (fresh.contains(host)) cleared_.insert(host);
  }
  for (const std::string& host : assessment.slightly_slow_hosts) {
    if (nights_ == 0 || fresh.contains(host)) merged_.slightly_slow_hosts.push_back(host);
  }
  if (nights_ > 0) return;
  for (const std::string& host : assessment.decisions.all_hosts()) hosts_.insert(host);
}

std::optional<Fault> NightMerger::what_stands_of(Fault fault, const JudgedNight& night) const {
  const auto is_same = [&](const Fault& other) {
    return std::tie(fault.kind, fault.endpoints, fault.symptom, fault.layer) ==
           std::tie(other.kind, other.endpoints, other.symptom, other.layer);
  };
  if (std::ranges::any_of(merged_.faults, is_same)) return std::nullopt;
  const Names names = later_.hosts_not_retested(fault, night);
  Hosts open(names.begin(), names.end());
  if (is_of_hosts(fault)) {
    std::erase_if(open, [&](const std::string& host) { return blamed_.contains(host); });
    keep_only(fault.hosts, open);
    keep_only(fault.endpoints, open);
    return fault.hosts.empty() ? std::nullopt : std::optional(std::move(fault));
  }
  if (fault.kind == FindingKind::pair) {
    // An end that has been well since was not the cause.
    const Names& excluded = night.assessment.decisions.excluded;
    keep_only(fault.suspected_ends, open);
    const bool stands = names.size() == fault.hosts.size() ||
                        std::ranges::find_first_of(names, excluded) != names.end();
    return stands ? std::optional(std::move(fault)) : std::nullopt;
  }
  // A switch or a setting is tested again by most of its hosts.
  const std::size_t all = fault.hosts.empty() ? night.hosts : fault.hosts.size();
  return 2 * names.size() > all ? std::optional(std::move(fault)) : std::nullopt;
}

void NightMerger::add_faults(const JudgedNight& night, UsedNight& used) {
  std::vector<Fault> standing;
  for (const Fault& fault : night.assessment.faults) {
    if (auto own = nights_ == 0 ? fault : what_stands_of(fault, night))
      standing.push_back(std::move(*own));
  }
  for (Fault& fault : standing) {
    if (is_of_hosts(fault)) blamed_.insert(fault.hosts.begin(), fault.hosts.end());
    if (nights_ > 0 &&
        later_.hosts_not_retested(fault, night, LaterTests::SlowRetests::counted).empty())
      std::ranges::copy(fault.hosts, std::back_inserter(used.no_faster));
    const Names& hosts = fault.hosts.empty() ? used.hosts : fault.hosts;
    if (nights_ > 0) hosts_.insert(hosts.begin(), hosts.end());
    merged_.faults.push_back(std::move(fault));
    night_of_fault_.push_back(nights_);
  }
}

// What an earlier night left untested matters while it is the latest word on most of its hosts.
// Else one host that left the cluster after a bad night would keep all others from a verdict.
void NightMerger::add_coverage(const JudgedNight& night, const UsedNight& used) {
  const Assessment& assessment = night.assessment;
  const Hosts fresh(used.hosts.begin(), used.hosts.end());
  const bool has_most_hosts = nights_ == 0 || 2 * fresh.size() > night.hosts;
  const bool has_own_tests = has_most_hosts || 2 * used.retested_in_part.size() > night.hosts;
  for (CoverageItem item : assessment.coverage) {
    const std::size_t hosts = item.hosts.size();
    const bool is_of_file = std::holds_alternative<reason::Unread>(item.reason);
    if (item.status != CoverageStatus::untested) {
      if (has_most_hosts || (has_own_tests && item.status != CoverageStatus::absent))
        merged_.coverage.push_back(std::move(item));
      continue;
    }
    if (nights_ > 0) keep_only(item.hosts, fresh);
    if (hosts > 0 && item.hosts.empty()) continue;
    // It may stand for a fault that CSV could not hold.
    const bool may_hide_fault = is_of_file && hosts > 0 && item.hosts.size() == hosts;
    if (!has_most_hosts && !may_hide_fault) continue;
    if (nights_ > 0) hosts_.insert(item.hosts.begin(), item.hosts.end());
    merged_.coverage.push_back(std::move(item));
  }
  if (has_most_hosts) std::ranges::copy(assessment.warnings, std::back_inserter(merged_.warnings));
}

void NightMerger::add_unread(const Coverage& entry) {
  merged_.coverage.push_back(
      {subject::Named{{entry.subject}}, entry.status, reason::Unread{entry}, entry.hosts});
  is_changed_ = true;
}

// One night lacks the pairs or the hosts that another has.
void NightMerger::drop_filled_gaps() {
  std::erase_if(merged_.coverage, [&](CoverageItem& item) {
    if (std::holds_alternative<reason::NoPairs>(item.reason)) return of_widest_.basis.pairs > 0;
    auto* const named = std::get_if<subject::Named>(&item.subject);
    if (named == nullptr || (!std::holds_alternative<reason::OnMeasuredSwitch>(item.reason) &&
                             !std::holds_alternative<reason::OutsideTheJob>(item.reason)))
      return false;
    for (Names* names : {&item.hosts, &named->names})
      std::erase_if(*names, [&](const std::string& host) { return hosts_.contains(host); });
    return named->names.empty();
  });
}

Assessment NightMerger::finish(std::span<UsedNight> nights,
                               std::vector<std::size_t>& night_of_fault) {
  night_of_fault = std::move(night_of_fault_);
  if (!is_changed_) return std::move(of_widest_);
  hosts_.insert(cleared_.begin(), cleared_.end());
  for (UsedNight& night : nights) {
    const auto unjudged = std::ranges::stable_partition(
        night.hosts, [&](const std::string& host) { return hosts_.contains(host); });
    night.unjudged.assign(unjudged.begin(), unjudged.end());
    night.hosts.erase(unjudged.begin(), unjudged.end());
  }
  drop_filled_gaps();
  Assessment whole = std::move(of_widest_);
  whole.faults = std::move(merged_.faults);
  whole.coverage = std::move(merged_.coverage);
  whole.warnings = std::move(merged_.warnings);
  whole.slightly_slow_hosts = std::move(merged_.slightly_slow_hosts);
  whole.common_cause.reset();
  whole.faults_by_host.clear();
  whole.decisions = {};
  find_common_cause(whole);
  decide(hosts_, cleared_, whole);
  return whole;
}

}  // namespace commgauge

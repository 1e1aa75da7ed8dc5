// Holds each rail, while all rails of its host send, against what it should then get.
#include <unordered_map>

#include "analysis/diagnose/hosts/hosts.hpp"
#include "analysis/matrix/thresholds.hpp"
#include "results/statistics.hpp"

namespace commgauge {
namespace {

// By endpoint, and then sending and receiving.
template <class T>
using ByEnd = std::unordered_map<Label, std::array<T, 2>>;

struct LoadedRate {
  double GBps = 0;
  double expected = 0;

  [[nodiscard]] double share() const { return expected > 0 ? GBps / expected : 0; }
};

std::vector<const Record*> records_in(const Results& results, CheckPhase phase, bool on_gpus) {
  std::vector<const Record*> records;
  for (const Record& record : results.records) {
    if (record.phase == phase && (record.memory != MemoryKind::host) == on_gpus &&
        !record.src.empty() && algbw_GBps(record) > 0.0)
      records.push_back(&record);
  }
  return records;
}

// A rank gets its part of a NIC. Where nothing shows how many there are, there may be only one.
double sharers_of(const Sites& sites, Label endpoint, bool on_gpus) {
  const Site* const site = sites.of(endpoint.view());
  if (site == nullptr) return 1;
  const Route* const route = route_of(sites.rank_of(endpoint.view()), on_gpus);
  if (route == nullptr || (route->nics.empty() && !spans_hosts_by_nvlink(route))) {
    const std::size_t rails = site->map ? site->map->rails().size() : 0;
    return std::ceil(static_cast<double>(site->ranks.size()) /
                     static_cast<double>(std::max<std::size_t>(rails, 1)));
  }
  std::size_t most = 1;
  for (const auto& [nic, users] : site->users(on_gpus)) {
    if (std::ranges::count(route->nics, nic) > 0) most = std::max(most, users.size());
  }
  return static_cast<double>(most);
}

// One good partner clears an endpoint, since a slow one is seen from both ends.
class RailStage {
 public:
  RailStage(CheckPhase phase, bool on_gpus, Diagnosis& diagnosis)
      : phase_(phase), on_gpus_(on_gpus), diagnosis_(diagnosis) {}

  void add(const Record& record, double expected) {
    const LoadedRate rate{algbw_GBps(record).value(), expected};
    model_ = &record;
    rates_.push_back(rate.GBps);
    for (std::size_t way = 0; const Label endpoint : {record.src, record.dst}) {
      LoadedRate& best = best_[endpoint].at(way++);
      if (rate.share() > best.share()) best = rate;
      if (record.recheck == true) rechecked_.emplace(host_of(endpoint.view()));
    }
  }

  [[nodiscard]] const ByEnd<LoadedRate>& best() const { return best_; }
  [[nodiscard]] double typical_share() const {
    std::vector<double> shares;
    for (const auto& [endpoint, ways] : best_)
      shares.push_back(std::max(ways[0].share(), ways[1].share()));
    return median(shares);
  }

  void judge(double least_share) {
    if (best_.empty()) return;
    std::map<std::string, Finding, ByName> slow;
    std::vector<Label> endpoints;
    Hosts hosts;
    for (const auto& entry : best_) endpoints.push_back(entry.first);
    std::ranges::sort(endpoints, natural_less, &Label::view);
    for (const Label endpoint : endpoints) {
      const std::string& host = *hosts.emplace(host_of(endpoint.view())).first;
      const auto is_slow = [&](const LoadedRate& rate) {
        return rate.GBps > 0 && rate.share() < least_share;
      };
      const auto& [sent, received] = best_.at(endpoint);
      if (is_slow(sent) || is_slow(received))
        accuse(slow[host], endpoint, direction_of(is_slow(sent), is_slow(received)),
               is_slow(sent) ? sent : received);
    }
    diagnosis_.tiers.push_back(
        {layer(), phase_ == CheckPhase::all_rails ? "all rails at once" : "across rails", false,
         rates_.size(), median(rates_)});
    diagnosis_.coverage.push_back(
        {rails_in(on_gpus_, phase_), CoverageStatus::tested,
         fmt::format("{}; the test would have caught one that gets under {:.0f}% of its due.",
                     count_of(best_.size(), "endpoint"), 100 * least_share)});
    blame(std::move(slow), hosts);
  }

 private:
  [[nodiscard]] Layer layer() const { return on_gpus_ ? Layer::gpu_network : Layer::host_memory; }

  void accuse(Finding& finding, Label endpoint, Direction direction, const LoadedRate& rate) const {
    const std::string host(host_of(endpoint.view()));
    if (finding.hosts.empty()) {
      finding = {.hosts = {host},
                 .direction = direction,
                 .layer = layer(),
                 .measured = rate.GBps,
                 .expected = rate.expected,
                 .remeasured = rechecked_.contains(host),
                 .is_constant = false};
      diagnosis_.suspects.push_back({{endpoint, endpoint},
                                     model_->backend,
                                     model_->memory,
                                     Metric::bandwidth,
                                     finding.remeasured ? 1 : 0,
                                     phase_});
    }
    if (finding.direction != direction) finding.direction = Direction::both;
    finding.endpoints.push_back(endpoint.str());
    finding.reach += 1 - rate.share();
  }

  void put_in_words(Finding& finding) const {
    const std::string names = list_some(finding.endpoints, 4);
    const char* const verb = finding.endpoints.size() == 1 ? "is" : "are";
    if (phase_ == CheckPhase::across_rails) {
      finding.summary = fmt::format("{} {} slow to reach other rails", names, verb);
      finding.next_step =
          "Check the uplinks of that rail's leaf, the host's NVLink, and NCCL_PXN_DISABLE.";
      return;
    }
    finding.summary = fmt::format("{} {} slow while all rails of the host send", names, verb);
    finding.evidence = "each is faster while the other rails are idle";
    finding.next_step =
        "Look for what they share: a PCIe link (commgauge inspect), ACS on its switch, or host "
        "memory if GPUDirect is off.";
  }

  void blame(std::map<std::string, Finding, ByName> slow, const Hosts& hosts) {
    const auto confirmed = static_cast<std::size_t>(
        std::ranges::count_if(slow, [](const auto& entry) { return entry.second.remeasured; }));
    // Those that were measured again speak for the rest, if most of them stayed slow.
    if (2 * confirmed < rechecked_.size() || confirmed == 0) {
      Coverage doubt{rails_in(on_gpus_, phase_)};
      std::erase_if(slow, [&](const auto& entry) {
        if (!entry.second.remeasured) doubt.hosts.push_back(entry.first);
        return !entry.second.remeasured;
      });
      doubt.reason = fmt::format(
          "Rails of {} were slow while all hosts sent, and were not measured again; "
          "the fabric may be oversubscribed.",
          list_some(doubt.hosts));
      if (!doubt.hosts.empty()) diagnosis_.coverage.push_back(doubt);
    }
    if (slow.size() == hosts.size()) return blame_all(slow);
    for (auto& [host, finding] : slow) {
      put_in_words(finding);
      diagnosis_.findings.push_back(std::move(finding));
    }
  }

  // A slow host makes its partners look slow, so no host is sound to go by.
  void blame_all(const std::map<std::string, Finding, ByName>& slow) {
    Finding all = slow.begin()->second;
    put_in_words(all);
    all.summary += slow.size() == 2 ? ", and so on the other host" : ", and so on every host";
    for (const auto& [host, finding] : slow) {
      if (host == all.hosts.front()) continue;
      all.hosts.push_back(host);
      all.endpoints.insert(all.endpoints.end(), finding.endpoints.begin(), finding.endpoints.end());
      all.reach += finding.reach;
    }
    all.kind = FindingKind::group;
    all.blames_hosts = false;
    if (slow.size() == 2) all.doubt = "Either host alone may be the cause; a third would tell.";
    diagnosis_.findings.push_back(std::move(all));
  }

  CheckPhase phase_;
  bool on_gpus_;
  Diagnosis& diagnosis_;
  const Record* model_ = nullptr;
  ByEnd<LoadedRate> best_;
  std::vector<double> rates_;
  Hosts rechecked_;
};

struct Alone {
  std::vector<double> rates;
  Bytes bytes = 0;
};

ByEnd<Alone> rates_alone(const Results& results, bool on_gpus) {
  ByEnd<Alone> alone;
  for (const Record& record : results.records) {
    const auto rate = record.op == Operation::bandwidth && is_link(record) && record.nodes > 1 &&
                              (record.memory != MemoryKind::host) == on_gpus
                          ? figure_of(record, Metric::bandwidth)
                          : std::nullopt;
    for (std::size_t way = 0; rate && way < 2; ++way) {
      Alone& end = alone[way == 0 ? record.src : record.dst].at(way);
      end.rates.push_back(*rate);
      end.bytes = std::max(end.bytes, record.bytes);
    }
  }
  return alone;
}

// Of each host, its slowest GPU's best while all sent.
std::map<std::string_view, double> slowest_of_hosts(const Results& results) {
  ByEnd<double> best;
  for (const Record* record : records_in(results, CheckPhase::all_rails, true)) {
    for (double* own : {best[record->src].data(), &best[record->dst][1]})
      *own = std::max(*own, algbw_GBps(*record).value());
  }
  std::map<std::string_view, double> slowest;
  for (const auto& [endpoint, ways] : best) {
    for (const double rate : ways) {
      if (rate == 0) continue;
      double& own = slowest.try_emplace(host_of(endpoint.view()), rate).first->second;
      own = std::min(own, rate);
    }
  }
  return slowest;
}

void find_dead_crossings(const Results& results, Diagnosis& diagnosis) {
  Finding finding{
      .kind = FindingKind::group,
      .symptom = Symptom::unreachable,
      .layer = Layer::gpu_network,
      .summary = "Nothing passes from one rail to another",
      .next_step =
          "Check the routes between the rails' subnets. On a fabric with no spine, unset "
          "NCCL_PXN_DISABLE, so that messages change rail over NVLink.",
      .blames_hosts = false};
  Hosts hosts;
  for (const Record& record : results.records) {
    if (record.phase != CheckPhase::across_rails || record.status != Status::timeout) continue;
    hosts.emplace(host_of(record.src.view()));
    finding.evidence = record.reason.str();
    if (finding.pair_count++ < Finding::most_listed_pairs)
      finding.pairs.push_back({record.src, record.dst});
  }
  if (hosts.empty()) return;
  finding.endpoints = finding.hosts = {hosts.begin(), hosts.end()};
  diagnosis.findings.push_back(std::move(finding));
}

}  // namespace

std::optional<double> examine_all_rails(const Results& results, const Sites& sites,
                                        Diagnosis& diagnosis) {
  for (const bool on_gpus : {false, true}) {
    const std::vector<const Record*> records = records_in(results, CheckPhase::all_rails, on_gpus);
    if (records.empty()) continue;
    ByEnd<Alone> alone = rates_alone(results, on_gpus);
    RailStage stage(CheckPhase::all_rails, on_gpus, diagnosis);
    for (const Record* record : records) {
      const Alone& sender = alone[record->src][0];
      const Alone& receiver = alone[record->dst][1];
      // Pairs in step all take the small messages that a very slow one needs.
      if (sender.rates.empty() || receiver.rates.empty() ||
          4 * record->bytes < std::min(sender.bytes, receiver.bytes))
        continue;
      stage.add(*record, std::min(order_statistic(sender.rates, 0.75) /
                                      sharers_of(sites, record->src, on_gpus),
                                  order_statistic(receiver.rates, 0.75) /
                                      sharers_of(sites, record->dst, on_gpus)));
    }
    stage.judge(thresholds.all_rails.against_alone.share());
    Hosts unjudged;
    for (const Record* record : records) {
      if (!stage.best().contains(record->src)) unjudged.emplace(host_of(record->src.view()));
    }
    if (unjudged.empty()) continue;
    const std::vector<std::string> names(unjudged.begin(), unjudged.end());
    diagnosis.coverage.push_back(
        {rails_in(on_gpus, CheckPhase::all_rails), CoverageStatus::untested,
         fmt::format("Rails of {} have no like figure alone to be held against.", list_some(names)),
         names});
  }
  const auto slowest = slowest_of_hosts(results);
  if (slowest.empty()) return std::nullopt;
  return std::ranges::min_element(slowest, {}, [](const auto& host) { return host.second; })
      ->second;
}

// A message may leave by any NIC of its host, so the slowest of them sets what is due.
void examine_across_rails(const Results& results, Diagnosis& diagnosis) {
  find_dead_crossings(results, diagnosis);
  const auto slowest = slowest_of_hosts(results);
  RailStage stage(CheckPhase::across_rails, true, diagnosis);
  for (const Record* record : slowest.empty()
                                  ? std::vector<const Record*>()
                                  : records_in(results, CheckPhase::across_rails, true)) {
    const auto from = slowest.find(host_of(record->src.view()));
    const auto to = slowest.find(host_of(record->dst.view()));
    if (from != slowest.end() && to != slowest.end())
      stage.add(*record, std::min(from->second, to->second));
  }
  if (stage.best().empty()) return;
  const double typical = std::min(stage.typical_share(), 1.0);
  if (typical < thresholds.uplinks.oversubscribed.share()) {
    diagnosis.properties.push_back(fmt::format(
        "From one rail to another, GPUs get {:.0f}% of what they get on their own rail.",
        100 * typical));
  }
  stage.judge(std::max(typical * thresholds.all_rails.across_rails.share(),
                       thresholds.uplinks.deepest_oversubscription.share()));
}

}  // namespace commgauge

// Ranks that got far less of their processor than the others did.
#include "analysis/diagnose/hosts/disturbances.hpp"

namespace commgauge {
namespace {

using Starving = cause::RankStarved::Kind;

// The time for which a process stood still is known from twenty samples a second.
constexpr double least_watched_s = 1;
// Less than this share of the run is too little to have slowed it.
constexpr double least_time_lost = 0.2;
// Of what the usual rank got of its processor: little enough to explain a slow host, and little
// enough to be a fault by itself.
constexpr double enough_to_explain = 0.75;
constexpr double enough_alone = 0.6;
// Where all ranks queue, healthy ones differ by far more.
constexpr double busy_everywhere = 0.2;
constexpr double enough_where_all_queue = 0.35;

// Queueing is held against the time for which it wanted to run, since ranks also stand by.
std::optional<double> share_lost(const RankInfo& rank, Starving kind) {
  if (!rank.processor || rank.processor->wall_s < least_watched_s) return std::nullopt;
  const ProcessorTime& time = *rank.processor;
  if (kind == Starving::stopped) return std::min(time.stopped_s / time.wall_s, 1.0);
  if (!time.queued_s || *time.queued_s + time.running_s <= 0) return std::nullopt;
  return *time.queued_s / (*time.queued_s + time.running_s);
}

// No healthy rank is stopped, so the best quarter are the standard for that.
std::optional<double> usual_share_lost(const Provenance& run, Starving kind) {
  std::vector<double> shares;
  for (const RankInfo& rank : run.ranks) {
    if (const auto share = share_lost(rank, kind)) shares.push_back(*share);
  }
  if (shares.size() < 2) return std::nullopt;
  std::ranges::sort(shares);
  return shares[(shares.size() - 1) / (kind == Starving::stopped ? 4 : 2)];
}

double part_of_usual(const cause::RankStarved& fact) {
  return fact.usual_share < 1 ? (1 - fact.share) / (1 - fact.usual_share) : 1;
}

bool is_starved(const cause::RankStarved& fact, const ProcessorTime& time) {
  const bool is_queued = fact.kind == Starving::queued;
  const double lost_s = is_queued ? time.queued_s.value_or(0) : time.stopped_s;
  const bool do_all_queue = is_queued && fact.usual_share > busy_everywhere;
  return lost_s >= least_time_lost * time.wall_s &&
         part_of_usual(fact) <= (do_all_queue ? enough_where_all_queue : enough_to_explain);
}

std::map<std::string, cause::RankStarved, ByName> starved_by_host(const Provenance& run) {
  std::map<std::string, cause::RankStarved, ByName> starved;
  for (const Starving kind : {Starving::stopped, Starving::queued}) {
    const std::optional<double> usual = usual_share_lost(run, kind);
    for (const RankInfo& rank : run.ranks) {
      const std::optional<double> share = share_lost(rank, kind);
      if (!usual || !share) continue;
      const cause::RankStarved own{kind, {}, *share, *usual};
      if (!is_starved(own, rank.processor.value())) continue;
      cause::RankStarved& worst = starved.try_emplace(rank.host, own).first->second;
      if (part_of_usual(own) < part_of_usual(worst)) worst = {kind, worst.ranks, *share, *usual};
      add_once(worst.ranks, endpoint_of_rank(rank));
    }
  }
  return starved;
}

}  // namespace

void find_starved_ranks(const Provenance& run, Disturbances& found, Assessment& assessment) {
  for (const auto& entry : starved_by_host(run)) {
    const std::string& host = entry.first;
    const cause::RankStarved& fact = entry.second;
    const bool is_slow = std::ranges::any_of(assessment.faults, [&](const Fault& fault) {
      return fault.measured && fault.kind != FindingKind::group &&
             std::ranges::count(fault.hosts, host) > 0;
    });
    // On shared cores, chance may leave one rank beside a busy process for a whole short run.
    const bool is_fault_alone =
        fact.kind == Starving::stopped && part_of_usual(fact) <= enough_alone;
    if (!is_slow && !is_fault_alone) {
      assessment.warnings.emplace_back(warning::ShortOfProcessor{host, fact});
      continue;
    }
    Cause cause = disturbance_on(host, fact, Symptom::slow);
    cause.ranks = fact.ranks;
    cause.fault.alternative = alternative::LimitsOfTheJob{};
    found.add(run, std::move(cause));
  }
}

}  // namespace commgauge

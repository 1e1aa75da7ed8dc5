// Puts the stalls and dips of a soak down to hosts, to pairs or to the fabric.
#include <cmath>

#include "analysis/diagnose/hosts/disturbances.hpp"
#include "results/counters.hpp"
#include "results/statistics.hpp"

namespace commgauge {
namespace {

// Any host hiccups now and then. Events are a fault if they cost this much of the soak...
constexpr double costly_share = 0.01;
constexpr double least_costly_s = 0.6;
constexpr double costlier_than_others = 4;
// ...or if chance would give any host so many of them less often than this.
constexpr double chance_of_false_blame = 1e-3;
constexpr std::uint64_t events_to_be_sure = 3;
// More ends that are slow at the same times have a cause in common.
constexpr std::size_t most_ends_in_step = 3;

void add_series(SoakSeries& sum, const SoakSeries& more, const std::string& end) {
  sum.first_s = sum.count == 0 ? more.first_s : std::min(sum.first_s, more.first_s);
  sum.last_s = std::max(sum.last_s, more.last_s);
  sum.count += more.count;
  sum.stalls += more.stalls;
  sum.starved += more.starved;
  const bool is_first = more.ends[0] == end;
  sum.sending += is_first ? more.sending : more.receiving;
  sum.receiving += is_first ? more.receiving : more.sending;
  sum.total_s += more.total_s;
  sum.lost_s += more.lost_s;
  sum.longest_s = std::max(sum.longest_s, more.longest_s);
  for (const std::string& endpoint : more.endpoints) {
    if (endpoint == end || Endpoint(endpoint).host().view() == end)
      add_once(sum.endpoints, endpoint);
  }
  sum.events.insert(sum.events.end(), more.events.begin(), more.events.end());
  std::ranges::sort(sum.events, {}, &SoakEvent::start_s);
}

bool did_link_go_down(const SoakSeries& series, const std::string& host) {
  return std::ranges::any_of(series.events, [&](const SoakEvent& event) {
    const auto own = std::ranges::find(event.counters, host, &SoakCounters::host);
    return own != event.counters.end() && std::ranges::any_of(own->rises, [](const auto& rise) {
             return counts_outages(rise.first);
           });
  });
}

Names hosts_of_ends(const Names& ends) {
  Names hosts;
  for (const Endpoint end : ends) hosts.push_back(end.host().str());
  return hosts;
}

class SoakExamination {
 public:
  SoakExamination(const Provenance& run, const Soak& soak, const Sites& sites, Disturbances& found,
                  Assessment& assessment)
      : run_(run), soak_(soak), sites_(sites), found_(found), assessment_(assessment) {}

  void run() {
    Soak summary = soak_;
    summary.series.clear();
    assessment_.coverage.push_back(
        {subject::SoakOf{{.on_gpus = soak_.memory != MemoryKind::host, .local = soak_.nodes == 1}},
         soak_.duration_s < 0.95 * soak_.planned_s ? CoverageStatus::partial
                                                   : CoverageStatus::tested,
         reason::Soaked{std::move(summary), !soak_.series.empty()}});
    sort_by_place();
    examine_many();
    for (const auto& [end, series] : by_end_) {
      if (stands_out(series, end)) {
        blame_end(end, series);
      } else {
        unexplained_.push_back(&series);
      }
    }
    for (const SoakSeries* series : pairs_) {
      if (stands_out(*series, "") && !events_of(*series).are_of_processor()) {
        blame_pair(*series);
      } else {
        unexplained_.push_back(series);
      }
    }
    examine_the_rest();
  }

 private:
  [[nodiscard]] cause::SoakEvents events_of(const SoakSeries& series) const {
    return {series, soak_.started, soak_.duration_s};
  }

  [[nodiscard]] Layer layer() const {
    return soak_.memory == MemoryKind::host ? Layer::host_memory
           : soak_.nodes == 1               ? Layer::gpu_local
                                            : Layer::gpu_network;
  }

  [[nodiscard]] bool is_costly(double lost_s) const {
    return lost_s >= std::max(least_costly_s, costly_share * soak_.duration_s);
  }

  // An event that had one partner belongs to the end that also had others, or whose link went down.
  void sort_by_place() {
    std::map<std::string, std::uint64_t> counts;
    for (const SoakSeries& series : soak_.series) {
      if (series.place != SoakPlace::end && series.place != SoakPlace::pair) continue;
      for (const std::string& end : series.ends) counts[end] += series.count;
    }
    for (const SoakSeries& series : soak_.series) {
      const Names& ends = series.ends;
      const auto weight = [&](const std::string& end) {
        return std::pair{did_link_go_down(series, end), counts[end]};
      };
      if (series.count == 0) continue;
      if (series.place == SoakPlace::many && !ends.empty()) {
        many_ = &series;
      } else if (series.place == SoakPlace::end && ends.size() == 1) {
        give_to(ends[0], series);
      } else if (series.place != SoakPlace::pair || ends.size() != 2) {
        unexplained_.push_back(&series);
      } else if (weight(ends[0]) == weight(ends[1]) || has_only_this_partner(series, counts)) {
        pairs_.push_back(&series);
      } else {
        give_to(ends[weight(ends[0]) > weight(ends[1]) ? 0 : 1], series);
      }
    }
  }

  // A bad path stays one, though an end of it has had a stray event with a third host.
  [[nodiscard]] static bool has_only_this_partner(const SoakSeries& pair,
                                                  std::map<std::string, std::uint64_t>& counts) {
    return std::ranges::all_of(pair.ends, [&](const std::string& end) {
      return 4 * pair.count >= 3 * counts[end] && !did_link_go_down(pair, end);
    });
  }

  void give_to(const std::string& end, const SoakSeries& series) {
    SoakSeries& own = by_end_[end];
    own.ends = {end};
    add_series(own, series, end);
  }

  void examine_many() {
    if (many_ == nullptr) return;
    const Names& ends = many_->ends;
    const bool are_few = ends.size() <= most_ends_in_step && 3 * ends.size() <= soak_.ends;
    std::uint64_t lone_events = 0;
    for (const auto& [end, series] : by_end_) lone_events += series.count;
    // Hosts that hiccup by themselves do so together at times.
    const bool recurs = many_->count >= events_to_be_sure && many_->count > lone_events;
    if (are_few) {
      for (const std::string& end : ends) {
        if (ends.size() > 1 && (!by_end_.contains(end) || by_end_[end].count < 2))
          in_step_.push_back(end);
        give_to(end, *many_);
      }
    } else if (!events_of(*many_).are_of_processor() &&
               (recurs || (many_->count > 1 && is_costly(many_->lost_s)))) {
      blame_fabric(*many_);
      // A fault of a switch hits a single pair at times.
      std::erase_if(by_end_,
                    [&](const auto& entry) { return entry.second.lost_s < many_->lost_s; });
      std::erase_if(pairs_, [&](const SoakSeries* pair) { return pair->lost_s < many_->lost_s; });
    } else {
      unexplained_.push_back(many_);
    }
  }

  // Against the other ends. A few that are as bad must not hide each other, so none of those counts
  // for much more than the usual one.
  [[nodiscard]] bool stands_out(const SoakSeries& own, const std::string& own_end) const {
    std::vector<double> counts;
    std::vector<double> lost_s;
    const auto add = [&](const SoakSeries& series) {
      counts.push_back(static_cast<double>(series.count));
      lost_s.push_back(series.lost_s);
    };
    for (const auto& [end, series] : by_end_) {
      if (end != own_end) add(series);
    }
    for (const SoakSeries* series : pairs_) {
      if (series != &own) add(*series);
    }
    const std::size_t others =
        std::max<std::size_t>(std::min(soak_.ends, std::uint64_t{1} << 20U), counts.size() + 2) - 1;
    counts.resize(others);
    lost_s.resize(others);
    // Events too short to be seen for sure may be noise. Only their number can tell.
    if (own.longest_s >= soak_.visible_s && is_costly(own.lost_s) &&
        own.lost_s >= costlier_than_others * median(lost_s) &&
        (own.count > 1 || own.lost_s >= costlier_than_others * order_statistic(lost_s, 0.9)))
      return true;
    const double most = 1 + 2 * median(counts);
    double total = 0;
    for (const double count : counts) total += std::min(count, most);
    const auto ends = static_cast<double>(others + 1);
    return own.count >= events_to_be_sure &&
           ends * chance_of_at_least(own.count, own.count + static_cast<std::size_t>(total),
                                     1 / ends) <
               chance_of_false_blame;
  }

  // The fault that says why, or that says more, gains the timeline.
  Fault* known_fault_of(const std::string& host) {
    for (Cause& cause : found_.causes) {
      if (cause.fault.hosts == Names{host} && !cause.fault.alternative) return &cause.fault;
    }
    for (Fault& fault : assessment_.faults) {
      if (fault.kind == FindingKind::host && fault.hosts == Names{host} && fault.remeasured &&
          fault.symptom == Symptom::slow && fault.is_constant && !fault.alternative)
        return &fault;
    }
    return nullptr;
  }

  void blame_end(const std::string& end, const SoakSeries& series) {
    const cause::SoakEvents events = events_of(series);
    const std::string host = Endpoint(end).host().str();
    if (Fault* const known = known_fault_of(host)) {
      known->signs.emplace_back(sign::OfCause{events});
      return found_.hold_ups.push_back({&run_, host, series.count});
    }
    Cause cause = disturbance_on(host, events, Symptom::intermittent);
    Fault& fault = cause.fault;
    fault.layer = layer();
    fault.direction = events.direction();
    if (series.endpoints.size() == 1) fault.endpoints = series.endpoints;
    for (const std::string& endpoint : series.endpoints) {
      if (const RankInfo* const rank = sites_.rank_of(endpoint))
        cause.ranks.push_back(endpoint_of_rank(*rank));
    }
    if (events.are_of_processor()) {
      fault.alternative = alternative::LimitsOfTheJob{};
    } else if (std::ranges::count(in_step_, end) > 0) {
      Company company{.near = hosts_of_ends(many_->ends)};
      std::erase(company.near, host);
      company.cast_doubt_on(fault);
    } else if (series.count < events_to_be_sure) {
      fault.alternative = alternative::PassingDisturbance{};
    }
    found_.add(run_, std::move(cause), series.count);
  }

  Fault& blame(FindingKind kind, const SoakSeries& series) {
    return assessment_.faults.emplace_back(
        Fault{.kind = kind,
              .hosts = hosts_of_ends(series.ends),
              .endpoints = series.ends,
              .symptom = Symptom::intermittent,
              .layer = layer(),
              .signs = {sign::OfCause{events_of(series)}},
              .reach = static_cast<double>(series.ends.size()) / 4,
              .blames_hosts = false});
  }

  void blame_pair(const SoakSeries& series) {
    using Test = alternative::AnEnd::Test;
    Fault& fault = blame(FindingKind::pair, series);
    if (soak_.ends < 3 || series.count < 2 * events_to_be_sure)
      fault.alternative =
          alternative::AnEnd{soak_.ends < 3 ? Test::soak_with_third_host : Test::longer_soak};
    fault.blames_hosts = !fault.alternative;
  }

  void blame_fabric(const SoakSeries& series) {
    Fault& fault = blame(FindingKind::group, series);
    fault.pattern = pattern::SlowTogetherInSoak{};
    fault.hosts.erase(std::unique(fault.hosts.begin(), fault.hosts.end()), fault.hosts.end());
    found_.hold_ups.push_back({&run_, fault.hosts.front(), series.count});
  }

  // Where most hosts stall, none stands out, and yet the cluster is not sound.
  void examine_the_rest() {
    if (unexplained_.empty()) return;
    SoakSeries all{.place = SoakPlace::many};
    Hosts ends;
    std::uint64_t count = 0;
    for (const SoakSeries* series : unexplained_) {
      count += series->count;
      if (series->ends.empty() || series == many_ || events_of(*series).are_of_processor())
        continue;
      add_series(all, *series, "");
      ends.insert(series->ends.begin(), series->ends.end());
    }
    all.ends.assign(ends.begin(), ends.end());
    if (all.count >= events_to_be_sure && is_costly(all.lost_s / static_cast<double>(soak_.ends))) {
      Fault& fault = blame(FindingKind::group, all);
      fault.pattern = pattern::ManyPaths{};
      return;
    }
    const SoakSeries& worst = *std::ranges::max(unexplained_, {}, &SoakSeries::lost_s);
    assessment_.warnings.emplace_back(
        warning::RareSoakEvents{hosts_of_ends(worst.ends), events_of(worst), count});
  }

  const Provenance& run_;
  const Soak& soak_;
  const Sites& sites_;
  Disturbances& found_;
  Assessment& assessment_;
  std::map<std::string, SoakSeries, ByName> by_end_;
  std::vector<const SoakSeries*> pairs_;
  const SoakSeries* many_ = nullptr;
  Names in_step_;  // the ends that were slow only while another was
  std::vector<const SoakSeries*> unexplained_;
};

}  // namespace

void examine_soaks(const Provenance& run, const Sites& sites, Disturbances& found,
                   Assessment& assessment) {
  for (const Soak& soak : run.soaks) SoakExamination(run, soak, sites, found, assessment).run();
}

}  // namespace commgauge

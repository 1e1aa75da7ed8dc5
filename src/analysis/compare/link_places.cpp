#include "analysis/compare/link_places.hpp"

#include <numeric>
#include <ranges>
#include <set>

#include "analysis/compare/fitted_links.hpp"
#include "analysis/diagnose/faults/culprits.hpp"
#include "results/statistics.hpp"

namespace commgauge {
namespace {

using SweepChanges = std::vector<SweepChange>;

// Fewer pairs that have no place in common are listed one by one.
constexpr std::size_t least_scattered_pairs = 12;

// Of the changes of one sign that have one size in common.
class ChangePlaces {
 public:
  ChangePlaces(const FittedLinks& fit, const SweepChanges& changes, SweepChanges& out)
      : fit_(fit),
        sign_(changes[0].time_ratio > 1 ? 1 : -1),
        change_of_(fit.count()),
        is_open_(fit.count(), true),
        out_(out) {
    for (const SweepChange& change : changes) {
      const auto link = fit.link_of(change.example);
      if (link && change_of_[*link] == nullptr) {
        change_of_[*link] = &change;
      } else {
        add_pair(change);
      }
    }
  }

  void run(Certainty certainty) {
    add_endpoints();
    LinkIndices all(fit_.count());
    std::iota(all.begin(), all.end(), 0);
    if (are_mostly_changed(all, 2)) add_group(all, change_scope::MostPairs{0, all.size()});
    for (const LinkIndices& part : fit_.parts()) {
      if (are_mostly_changed(part, 3)) add_group(part, scope_of_part(part));
    }
    add_culprits(certainty);
    for (const std::size_t i : changed_in(open_in(all))) add_pair(*change_of_[i]);
  }

 private:
  struct EndChange {
    std::set<std::size_t> endpoints;
    Direction direction = Direction::both;
    LinkIndices own;          // which give its figures
    std::size_t charged = 0;  // pairs
  };

  [[nodiscard]] LinkIndices changed_in(LinkIndices some) const {
    std::erase_if(some, [&](std::size_t i) { return change_of_[i] == nullptr; });
    return some;
  }
  [[nodiscard]] LinkIndices open_in(LinkIndices some) const {
    std::erase_if(some, [&](std::size_t i) { return !is_open_[i]; });
    return some;
  }
  [[nodiscard]] bool are_mostly_changed(const LinkIndices& some, std::size_t fewest) const {
    const LinkIndices open = open_in(some);
    const std::size_t changed = changed_in(open).size();
    return changed >= fewest && 4 * changed > 3 * open.size();
  }
  [[nodiscard]] double size_of(std::size_t link) const {
    return sign_ * std::log(change_of_[link]->time_ratio);
  }
  [[nodiscard]] double size_of(const LinkIndices& changed) const {
    double sum = 0;
    for (const std::size_t i : changed) sum += size_of(i);
    return sum / static_cast<double>(changed.size());
  }

  void add_pair(SweepChange change) {
    change.scope = change_scope::OnePair{change.example.src, change.example.dst};
    out_.push_back(std::move(change));
  }

  void add_merged(const LinkIndices& changed, change_scope::Any scope) {
    SweepChange& whole = out_.emplace_back(*change_of_[changed[0]]);
    whole.hosts.clear();
    if (const auto* const own = std::get_if<change_scope::PairsOfHost>(&scope))
      whole.hosts = {Endpoint(own->host).host().str()};
    whole.scope = std::move(scope);
    whole.time_ratio = std::exp(sign_ * size_of(changed));
    const double weight = 1 / static_cast<double>(changed.size());
    whole.interval = Interval{1, 1};
    for (const std::size_t i : changed) {
      const SweepChange& change = *change_of_[i];
      whole.min_bytes = std::min(whole.min_bytes, change.min_bytes);
      whole.max_bytes = std::max(whole.max_bytes, change.max_bytes);
      if (!change.interval) whole.interval.reset();
      if (!whole.interval) continue;
      whole.interval->low *= std::pow(change.interval->low, weight);
      whole.interval->high *= std::pow(change.interval->high, weight);
    }
  }

  // Each link is charged to the end that carries least. One that changed far more than its ends
  // together has a path of its own to blame.
  std::vector<EndChange> charge_ends() {
    std::vector<const ChangedEnd*> ends;
    std::vector<double> allowed(fit_.count(), parameters.bandwidth.pair.log());
    for (const ChangedEnd& end : fit_.ends(sign_)) {
      const LinkIndices changed = changed_in(end.own);
      if (3 * changed.size() < 2 * end.own.size()) continue;
      ends.push_back(&end);
      const double size = size_of(changed);
      for (const std::size_t i : end.links) allowed[i] += size;
    }
    std::vector<EndChange> changes;
    for (const ChangedEnd* end : ends) {
      EndChange& change =
          changes.emplace_back(EndChange{{end->endpoint}, end->direction, changed_in(end->own)});
      for (const std::size_t i : open_in(end->links)) {
        if (change_of_[i] != nullptr && size_of(i) > allowed[i]) continue;
        is_open_[i] = false;
        change.charged += change_of_[i] != nullptr ? 1U : 0U;
      }
    }
    return changes;
  }

  // Joins them if they changed by about as much.
  void join_alike(std::vector<EndChange>& changes) const {
    const auto [least, most] = std::ranges::minmax(
        changes | std::views::transform([&](const EndChange& one) { return size_of(one.own); }));
    if (most - least > std::max(parameters.noise.same_level.log(), most / 10)) return;
    EndChange& whole = changes[0];
    for (const EndChange& other : std::span(changes).subspan(1)) {
      whole.endpoints.insert(other.endpoints.begin(), other.endpoints.end());
      if (other.direction != whole.direction) whole.direction = Direction::both;
      whole.own.insert(whole.own.end(), other.own.begin(), other.own.end());
      whole.charged += other.charged;
    }
    changes.resize(1);
  }

  // The two directions of an endpoint are one change, and so are all endpoints of a host.
  void add_endpoints() {
    const LinkMatrix& matrix = fit_.matrix();
    std::map<std::size_t, std::vector<EndChange>> by_endpoint;
    for (EndChange& change : charge_ends())
      by_endpoint[*change.endpoints.begin()].push_back(std::move(change));
    std::map<std::pair<std::string_view, Direction>, std::vector<EndChange>> by_host;
    for (auto& [endpoint, changes] : by_endpoint) {
      join_alike(changes);
      for (EndChange& change : changes)
        by_host[{matrix.hosts[endpoint].view(), change.direction}].push_back(std::move(change));
    }
    for (auto& [key, changes] : by_host) {
      const auto& [host, direction] = key;
      const auto all = static_cast<std::size_t>(std::ranges::count(matrix.hosts, Label(host)));
      if (changes.size() == all) join_alike(changes);
      for (const EndChange& change : changes) {
        const std::string_view name = change.endpoints.size() == all
                                          ? host
                                          : matrix.endpoints[*change.endpoints.begin()].view();
        add_merged(change.own,
                   change_scope::PairsOfHost{std::string(name), direction,
                                             std::max(change.charged, change.own.size())});
      }
    }
  }

  // A pair that changed far more than the others would be lost in their mean, so it stays apart.
  void add_group(const LinkIndices& links, change_scope::Any scope) {
    LinkIndices changed = changed_in(open_in(links));
    std::vector<double> sizes;
    for (const std::size_t i : changed) sizes.push_back(size_of(i));
    const double most =
        median(sizes) + std::max(parameters.bandwidth.pair.log(),
                                 parameters.noise.pair_deviations * robust_deviation(sizes));
    for (const std::size_t i : open_in(links))
      is_open_[i] = change_of_[i] != nullptr && size_of(i) > most;
    std::erase_if(changed, [&](std::size_t i) { return is_open_[i]; });
    std::visit(
        [&](auto& own) {
          if constexpr (requires { own.pairs; }) own.pairs = changed.size();
        },
        scope);
    add_merged(changed, std::move(scope));
  }

  [[nodiscard]] change_scope::Any scope_of_part(const LinkIndices& part) const {
    const LinkMatrix& matrix = fit_.matrix();
    const Link& first = matrix.links[part[0]];
    if (matrix.is_local(first)) return change_scope::PairsOfHost{matrix.hosts[first.src].str()};
    const Label rail = matrix.endpoints[first.src].rail();
    const bool is_rail =
        !rail.empty() && fit_.parts().size() > 1 && std::ranges::all_of(part, [&](std::size_t i) {
          const Link& link = matrix.links[i];
          return matrix.endpoints[link.src].rail() == rail &&
                 matrix.endpoints[link.dst].rail() == rail;
        });
    return is_rail ? change_scope::MostPairs{0, part.size(), rail.str()}
                   : change_scope::MostPairs{0, fit_.count()};
  }

  void add_culprits(Certainty certainty) {
    const LinkMatrix& matrix = fit_.matrix();
    Observations observations;
    for (std::size_t i = 0; i < fit_.count(); ++i) {
      if (is_open_[i]) observations.push_back({&matrix.links[i], change_of_[i] != nullptr});
    }
    const DiagnoseOptions options;
    Assessment assessment;
    for (const Culprit& culprit :
         find_culprits({matrix, options, assessment}, observations, fit_.is_directed())) {
      LinkIndices links;
      for (const Observation& one : culprit.evidence)
        links.push_back(static_cast<std::size_t>(one.link - matrix.links.data()));
      std::vector<std::string> names;
      for (const std::size_t end : culprit.endpoints) names.push_back(matrix.endpoints[end].str());
      const bool is_most = links.size() >= 2 && 3 * links.size() >= 2 * culprit.tried;
      using Place = Culprit::Place;
      if (culprit.place == Place::endpoint || culprit.place == Place::some_of_its_pairs) {
        if (is_most) add_group(links, change_scope::PairsOfHost{names[0], culprit.direction});
      } else if (culprit.place == Place::uplinks) {
        if (is_most || links.size() >= least_scattered_pairs)
          add_group(links, change_scope::AcrossGroup{std::move(names), culprit.direction});
      } else if (links.size() >= least_scattered_pairs && certainty == Certainty::decided) {
        add_group(links, change_scope::MostPairs{0, fit_.count()});
      }
    }
  }

  const FittedLinks& fit_;
  int sign_;
  std::vector<const SweepChange*> change_of_;  // by link; null if it has not changed
  std::vector<bool> is_open_;                  // no place explains it yet
  SweepChanges& out_;
};

bool holds_size(const SweepChange& change, Bytes size) {
  return change.min_bytes <= size && size <= change.max_bytes;
}

// The largest of those that most of the changes hold.
Bytes most_changed_size(const SweepChanges& changes) {
  std::set<Bytes> sizes;
  for (const SweepChange& change : changes) sizes.insert(change.max_bytes);
  return std::ranges::max(sizes, {}, [&](Bytes size) {
    const auto holds = [&](const SweepChange& change) { return holds_size(change, size); };
    return std::pair(std::ranges::count_if(changes, holds), size);
  });
}

}  // namespace

std::vector<SweepChange> merge_link_changes(std::vector<SweepChange> changes,
                                            const std::vector<const Profile*>& matrix, double least,
                                            Certainty certainty) {
  // `links` gives each pair a size of its own.
  const bool has_sweeps =
      std::ranges::any_of(matrix, [](const Profile* link) { return link->rows.size() > 1; });
  SweepChanges out;
  while (!changes.empty()) {
    const auto size = has_sweeps ? std::optional(most_changed_size(changes)) : std::nullopt;
    const FittedLinks fit(matrix, size, least);
    std::array<SweepChanges, 2> by_sign;
    SweepChanges rest;
    for (SweepChange& change : changes) {
      SweepChanges& list =
          size && !holds_size(change, *size) ? rest : by_sign.at(change.time_ratio > 1 ? 0 : 1);
      list.push_back(std::move(change));
    }
    for (const SweepChanges& some : by_sign) {
      if (!some.empty()) ChangePlaces(fit, some, out).run(certainty);
    }
    changes = std::move(rest);
  }
  return out;
}

}  // namespace commgauge

// Pairs that timed out, failed or carried corrupt data, explained by the fewest hosts.
#include <algorithm>
#include <set>

#include "analysis/diagnose/examinations.hpp"
#include "analysis/diagnose/faults/cuts.hpp"
#include "analysis/matrix/partition.hpp"
#include "analysis/matrix/thresholds.hpp"

namespace commgauge {
namespace {

const Record& broken_record_of(const Link& link) {
  return **std::ranges::find(link.records, link.status, &Record::status);
}

// Whether the very measurement that broke has also worked; in others' logs, any that is as large.
bool has_also_worked(const Link& link) {
  const Record& broken = broken_record_of(link);
  return std::ranges::any_of(link.records, [&](const Record* record) {
    return record->status == Status::ok &&
           (record->op == broken.op || !broken.method->tool.empty()) &&
           record->bytes >= broken.bytes;
  });
}

bool drops_large_messages(const Link* link) {
  return broken_record_of(*link).purpose == Purpose::mtu_probe;
}

class BrokenLinks {
 public:
  // A NIC can be dead while NVLink works, so links inside hosts are weighed apart.
  BrokenLinks(MatrixDiagnosis& diagnosis, Symptom symptom, bool local)
      : diagnosis_(diagnosis),
        matrix_(diagnosis.matrix),
        symptom_(symptom),
        ends_(matrix_.endpoints.size()) {
    for (const Link& link : matrix_.links) {
      if (matrix_.is_local(link) != local) continue;
      ++links_;
      ++ends_[link.src].tried[0];
      ++ends_[link.dst].tried[1];
      if (!link.is_broken() || (link.status == Status::corrupt) != (symptom == Symptom::corrupt))
        continue;
      open_.insert(&link);
      ends_[link.src].broken[0].push_back(&link);
      ends_[link.dst].broken[1].push_back(&link);
    }
    undirected_ = !open_.empty() && !matrix_.is_directed();
  }

  void explain() {
    if (open_.empty()) return;
    explain_by_islands();
    std::vector<std::size_t> order(ends_.size());
    for (std::size_t i = 0; i < order.size(); ++i) order[i] = i;
    std::ranges::stable_sort(order, std::greater(), [&](std::size_t i) {
      return ends_[i].broken[0].size() + ends_[i].broken[1].size();
    });
    for (const std::size_t endpoint : order) examine(endpoint, false);
    for (const Cut& cut : find_cuts({open_.begin(), open_.end()}, undirected_)) {
      complete(blame_cut(diagnosis_, cut, symptom_), cut.links);
    }
    for (const std::size_t endpoint : order) examine(endpoint, true);
    explain_by_pairs();
  }

 private:
  struct End {
    std::array<std::size_t, 2> tried{};  // sending, and receiving
    std::array<Links, 2> broken;
  };

  Fault& complete(Fault& fault, const Links& links) {
    if (const Label reason = broken_record_of(*links.front()).reason; !reason.empty())
      fault.signs = {sign::RecordedReason{reason}};
    if (std::ranges::all_of(links, drops_large_messages))
      fault.pattern = pattern::DropsLargeMessages{};
    if (symptom_ == Symptom::unreachable &&
        std::ranges::all_of(links, [](const Link* link) { return has_also_worked(*link); })) {
      fault.symptom = Symptom::intermittent;
    }
    // What is explained no longer says anything about the other end.
    for (const Link* link : links) {
      if (open_.erase(link) == 0) continue;
      --ends_[link->src].tried[0];
      --ends_[link->dst].tried[1];
    }
    return fault;
  }

  // Hosts that reach each other and nobody else lie behind one dead uplink. Rails never meet, so
  // each connected part of the matrix has a mainland of its own.
  void explain_by_islands() {
    Partition parts(ends_.size());
    Partition islands(ends_.size());
    for (const Link& link : matrix_.links) {
      if (matrix_.is_local(link)) continue;
      parts.join(link.src, link.dst);
      if (!open_.contains(&link)) islands.join(link.src, link.dst);
    }
    std::map<std::size_t, std::map<std::size_t, std::vector<std::size_t>>> members;
    for (std::size_t i = 0; i < ends_.size(); ++i)
      members[parts.root(i)][islands.root(i)].push_back(i);
    for (const auto& [part, its_islands] : members) {
      const auto mainland = std::ranges::max_element(its_islands, {}, [](const auto& island) {
        return std::pair{island.second.size(), -static_cast<std::ptrdiff_t>(island.second.front())};
      });
      std::vector<std::size_t> all;
      for (const auto& [root, endpoints] : its_islands) {
        all.insert(all.end(), endpoints.begin(), endpoints.end());
        if (root != mainland->first) blame_island(endpoints, islands);
      }
      std::ranges::sort(all);
      if (mainland->second.size() == 1) blame_dead_part(all, islands);
    }
  }

  [[nodiscard]] Links links_leaving(const std::vector<std::size_t>& endpoints,
                                    Partition& islands) const {
    std::set<const Link*> links;
    for (const std::size_t endpoint : endpoints) {
      for (const Links& broken : ends_[endpoint].broken) {
        std::ranges::copy_if(broken, std::inserter(links, links.end()), [&](const Link* link) {
          return open_.contains(link) && !matrix_.is_local(*link) &&
                 islands.root(link->src) != islands.root(link->dst);
        });
      }
    }
    return {links.begin(), links.end()};
  }

  void blame_island(const std::vector<std::size_t>& endpoints, Partition& islands) {
    const Links links = links_leaving(endpoints, islands);
    if (endpoints.size() < 2 || links.size() < 2 * endpoints.size()) return;
    complete(diagnosis_.blame(FindingKind::group, endpoints, Direction::both, symptom_, links),
             links);
  }

  // If one endpoint is in every broken pair, it is the better explanation.
  void blame_dead_part(const std::vector<std::size_t>& endpoints, Partition& islands) {
    const Links links = links_leaving(endpoints, islands);
    if (std::ranges::any_of(endpoints, [&](std::size_t i) {
          return links_leaving({i}, islands).size() == links.size();
        }))
      return;
    Fault& fault = complete(
        diagnosis_.blame(FindingKind::group, endpoints, Direction::both, symptom_, links), links);
    fault.pattern = pattern::NoPairWorks{};
    fault.blames_hosts = false;
  }

  void examine(std::size_t endpoint, bool partly_counts) {
    End& end = ends_[endpoint];
    std::set<std::size_t> peers;
    Links links;
    for (Links& broken : end.broken) {
      std::erase_if(broken, [&](const Link* link) { return !open_.contains(link); });
      for (const Link* link : broken) peers.insert(link->src + link->dst - endpoint);
      links.insert(links.end(), broken.begin(), broken.end());
    }
    if (peers.size() < 2) return;
    const auto nearly_all = [](std::size_t broken, std::size_t tried) {
      return broken >= 2 && static_cast<double>(broken) >=
                                thresholds.host.least_bad_share * static_cast<double>(tried);
    };
    const std::size_t tried = end.tried[0] + end.tried[1];
    const bool wholly = nearly_all(links.size(), tried) ||
                        (!undirected_ && (nearly_all(end.broken[0].size(), end.tried[0]) ||
                                          nearly_all(end.broken[1].size(), end.tried[1])));
    // The two directions of a pair break together, so they count as one piece of evidence.
    const std::size_t per_peer = links.size() > peers.size() ? 2 : 1;
    const bool partly =
        partly_counts && peers.size() >= 3 &&
        is_improbable(peers.size(), std::max(tried / per_peer, peers.size()),
                      (open_.size() - links.size()) / per_peer, (links_ - tried) / per_peer,
                      thresholds.chance.failing_host / static_cast<double>(ends_.size()));
    if (!wholly && !partly) return;

    const auto counts = [&](const Links& broken) {
      return undirected_ || 4 * broken.size() >= links.size();
    };
    Fault& fault =
        complete(diagnosis_.blame(FindingKind::host, {endpoint},
                                  direction_of(counts(end.broken[0]), counts(end.broken[1])),
                                  symptom_, links),
                 links);
    if (wholly || symptom_ == Symptom::corrupt) return;
    fault.symptom = Symptom::intermittent;
    fault.signs = {sign::SomePairsFailed{links.size(), tried}};
  }

  void explain_by_pairs() {
    while (!open_.empty()) {
      const Link* const link = *open_.begin();
      const Link* back = undirected_ ? link : matrix_.find(link->dst, link->src);
      if (!open_.contains(back)) back = nullptr;
      Fault& fault = complete(diagnosis_.blame_pair(*link, back, symptom_),
                              {link, back == nullptr ? link : back});
      // A host that rarely fails, or rarely corrupts data, shows in just one of its pairs.
      if (fault.symptom == Symptom::corrupt) fault.suspected_ends = fault.hosts;
      if (fault.symptom == Symptom::intermittent) {
        suspect_ends(fault, {true, true}, alternative::AnEnd::Test::more_repeats);
      }
    }
  }

  MatrixDiagnosis& diagnosis_;
  const LinkMatrix& matrix_;
  Symptom symptom_;
  std::vector<End> ends_;
  std::set<const Link*> open_;  // broken, and not yet explained
  std::size_t links_ = 0;
  bool undirected_ = false;
};

}  // namespace

void examine_broken_links(MatrixDiagnosis& diagnosis) {
  for (const Symptom symptom : {Symptom::corrupt, Symptom::unreachable}) {
    for (const bool local : {false, true}) {
      const auto is_its = [&](const Link& link) {
        return link.is_broken() && diagnosis.matrix.is_local(link) == local;
      };
      if (std::ranges::any_of(diagnosis.matrix.links, is_its))
        BrokenLinks(diagnosis, symptom, local).explain();
    }
  }
}

}  // namespace commgauge

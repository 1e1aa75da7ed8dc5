#include "measure/job/reachability.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>
#include <sstream>

#include "measure/coordination/clock.hpp"
#include "measure/coordination/gossip.hpp"
#include "measure/coordination/membership.hpp"
#include "measure/job/roster.hpp"

namespace commgauge {
namespace {

constexpr double wait_for_notes_s = 2;

using HostPair = std::pair<std::string, std::string>;

// Leaves out hosts until no dead pair remains: those in most first, and the first host last.
std::set<std::string> cover(std::set<HostPair> dead, const std::string& first_host) {
  std::set<std::string> left_out;
  while (!dead.empty()) {
    std::map<std::string, int> counts;
    for (const auto& [from, to] : dead) {
      ++counts[from];
      ++counts[to];
    }
    const std::string host =
        std::ranges::max_element(counts, {}, [&](const auto& entry) {
          return std::tuple{entry.second, entry.first != first_host, entry.first};
        })->first;
    std::erase_if(dead,
                  [&](const HostPair& pair) { return pair.first == host || pair.second == host; });
    left_out.insert(host);
  }
  return left_out;
}

Record pair_record(const HostPair& pair, Status status, const std::string& reason) {
  return {.op = Operation::latency,
          .status = status,
          .ranks = 2,
          .nodes = 2,
          .src = pair.first,
          .dst = pair.second,
          .reason = reason};
}

class RollCall {
 public:
  RollCall(const Control& world, Watchdog& watchdog, const NoteFolder& notes, double deadline_s)
      : world_(world),
        watchdog_(watchdog),
        notes_(notes),
        deadline_s_(deadline_s),
        ranks_(static_cast<std::size_t>(world.size())),
        gossip_(world, 3 * ranks_),
        pings_(world.messenger(Topic::ping)),
        hosts_(ranks_) {}

  Reach run() {
    watchdog_.expect({"the reachability pass"}, deadline_s_);
    learn_names();
    if (2 * known_.size() < ranks_ || (2 * known_.size() == ranks_ && known_[0] != 0))
      return stand_down();
    const std::set<HostPair> dead = share_reports(ping());
    if (dead.empty() && known_.size() == ranks_) {
      gossip_.close();
      pings_->flush();
      return {.members = known_};
    }
    const std::set<std::string> left_out = cover(dead, host(known_[0]));
    Reach reach{.is_whole = false};
    if (left_out.contains(host(world_.rank()))) return reach;
    std::ranges::copy_if(known_, std::back_inserter(reach.members),
                         [&](int rank) { return !left_out.contains(host(rank)); });
    if (world_.rank() == reach.members[0]) describe(dead, left_out, reach);
    return reach;
  }

 private:
  // Each rank publishes one fact in each.
  enum class Phase : std::uint8_t { name, sent, report };

  [[nodiscard]] std::size_t index_of(Phase phase, int rank) const {
    return static_cast<std::size_t>(phase) * ranks_ + static_cast<std::size_t>(rank);
  }
  [[nodiscard]] const std::string& host(int rank) const {
    return hosts_[static_cast<std::size_t>(rank)];
  }

  // `pending` gives how many things are still awaited. A fall in that is progress.
  template <class Pending>
  void wait(Pending pending, double deadline_s) {
    double last_s = now_s();
    for (std::size_t before = SIZE_MAX; now_s() - last_s < deadline_s;) {
      const bool news = gossip_.exchange();
      const std::size_t left = pending();
      if (left == 0) return;
      if (left < std::exchange(before, left) || news) {
        last_s = now_s();
        watchdog_.heartbeat().beat();
      }
      pause_after(now_s() - last_s);
    }
  }

  void learn_names() {
    gossip_.publish(index_of(Phase::name, world_.rank()), own_host());
    std::size_t next = 0;
    wait(
        [&] {
          while (next < ranks_ && gossip_.fact(next)) ++next;
          return ranks_ - next;
        },
        deadline_s_);
    for (std::size_t rank = 0; rank < ranks_; ++rank) {
      hosts_[rank] = gossip_.fact(rank).value_or("");
      if (gossip_.fact(rank)) known_.push_back(static_cast<int>(rank));
    }
  }

  // The larger side speaks. This one only leaves its name, and the first rank that it can reach.
  Reach stand_down() {
    notes_.write({world_.rank(), host(world_.rank()), {"the reachability pass", known_[0]}});
    std::fputs(fmt::format("commgauge: rank {} on {} reaches only {} of {} ranks\n", world_.rank(),
                           host(world_.rank()), known_.size(), ranks_)
                   .c_str(),
               stderr);
    return {.is_whole = false};
  }

  // Every known rank has been heard from once, so one that stays silent now is the watchdog's.
  void share(Phase phase, const std::string& text) {
    gossip_.publish(index_of(phase, world_.rank()), text);
    std::size_t next = 0;
    wait(
        [&] {
          while (next < known_.size() && gossip_.fact(index_of(phase, known_[next]))) ++next;
          return known_.size() - next;
        },
        std::numeric_limits<double>::infinity());
  }

  // Tries the same local rank on every other host. Returns the ranks that were not heard from.
  std::vector<int> ping() {
    std::vector<std::string> names;
    for (const int rank : known_) names.push_back(host(rank));
    const Roster roster(names);
    const auto place = static_cast<int>(std::ranges::find(known_, world_.rank()) - known_.begin());
    const auto rail = static_cast<std::size_t>(roster.local_rank(place));
    std::vector<int> peers;
    for (const std::vector<int>& local : roster.ranks_by_host()) {
      if (rail < local.size() && local[rail] != place)
        peers.push_back(known_[static_cast<std::size_t>(local[rail])]);
    }
    pings_->send(peers, "");
    // The deadline runs only once all have sent, so a rank that is late is not taken for dead.
    share(Phase::sent, "");
    std::set<int> unheard(peers.begin(), peers.end());
    wait(
        [&] {
          while (const auto message = pings_->receive()) unheard.erase(message->from);
          return unheard.size();
        },
        deadline_s_);
    return {unheard.begin(), unheard.end()};
  }

  std::set<HostPair> share_reports(const std::vector<int>& unheard) {
    share(Phase::report, fmt::format("{} {}", known_.size(), fmt::join(unheard, " ")));
    std::set<HostPair> dead;
    for (const int rank : known_) {
      std::istringstream report(gossip_.fact(index_of(Phase::report, rank)).value_or(""));
      std::size_t known = 0;
      if (report >> known && known != known_.size()) {
        throw std::runtime_error(
            "some ranks answered the reachability pass too late; raise --timeout");
      }
      for (int peer = 0; report >> peer;) dead.emplace(host(peer), host(rank));
    }
    return dead;
  }

  // For each rank that is cut off, the first rank that it can reach.
  std::map<int, int> name_the_cut_off() {
    std::vector<Note> notes;
    for (const double start_s = now_s();
         notes.size() < ranks_ - known_.size() && now_s() - start_s < wait_for_notes_s;) {
      pause_after(1);
      notes = notes_.read();
    }
    notes_.remove();
    std::map<int, int> islands;
    for (int rank = 0; rank < world_.size(); ++rank) {
      if (!host(rank).empty()) continue;
      const auto note = std::ranges::find(notes, rank, &Note::rank);
      hosts_[static_cast<std::size_t>(rank)] =
          note == notes.end() ? fmt::format("rank-{}", rank) : note->host;
      islands[rank] = note == notes.end() ? rank : note->activity.peer;
    }
    return islands;
  }

  void describe(std::set<HostPair> dead, std::set<std::string> left_out, Reach& reach) {
    std::set<HostPair> untried;
    for (const std::string& name : left_out) {
      for (const int rank : known_) untried.insert({{name, host(rank)}, {host(rank), name}});
    }
    const std::map<int, int> islands = name_the_cut_off();
    for (const auto& [rank, island] : islands) {
      left_out.insert(host(rank));
      if (islands.contains(island)) untried.emplace(host(rank), host(island));
      for (const int other : gossip_neighbours(rank, world_.size())) {
        if (!islands.contains(other))
          dead.insert({{host(rank), host(other)}, {host(other), host(rank)}});
      }
    }
    const std::string silence = fmt::format("no message arrived within {:g} s", deadline_s_);
    for (const HostPair& pair : dead)
      reach.records.push_back(pair_record(pair, Status::timeout, silence));
    for (const HostPair& pair : untried) {
      if (pair.first == pair.second || dead.contains(pair)) continue;
      reach.records.push_back(
          pair_record(pair, Status::skipped, "a host was left out so that the run could go on"));
    }
    reach.left_out.assign(left_out.begin(), left_out.end());
  }

  const Control& world_;
  Watchdog& watchdog_;
  const NoteFolder& notes_;
  double deadline_s_;
  std::size_t ranks_;
  Gossip gossip_;
  std::unique_ptr<Messenger> pings_;
  std::vector<std::string> hosts_;  // by rank; empty where no name arrived
  std::vector<int> known_;
};

}  // namespace

Reach find_reach(const Control& world, Watchdog& watchdog, const NoteFolder& notes,
                 double deadline_s) {
  return RollCall(world, watchdog, notes, deadline_s).run();
}

}  // namespace commgauge

#include "measure/job/reachability.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>
#include <sstream>

#include "measure/coordination/clock.hpp"
#include "measure/coordination/gossip.hpp"

#include "measure/job/roster.hpp"
#include "system/console.hpp"

namespace commgauge {
namespace {

constexpr double wait_for_notes_s = 2;

// A port with too small an MTU drops full frames. The first size is one frame above Ethernet's
// usual MTU, since a virtual link lets a burst of them pass whole; the second is several of any
// size.
constexpr std::array large_ping_sizes{4 * kibibyte, 32 * kibibyte};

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

Record probe_record(const HostPair& pair, Status status, const std::string& reason,
                    Purpose purpose = Purpose::reachability_probe) {
  return {.op = Operation::latency,
          .status = status,
          .purpose = purpose,
          .ranks = 2,
          .nodes = 2,
          .src = pair.first,
          .dst = pair.second,
          .bytes = purpose == Purpose::mtu_probe ? large_ping_sizes.back() : 0,
          .reason = reason};
}

class RollCall {
 public:
  RollCall(const Control& world, Watchdog& watchdog, NoteBoard& notes)
      : world_(world),
        watchdog_(watchdog),
        notes_(notes),
        deadline_s_(watchdog.answer_deadline_s()),
        ranks_(static_cast<std::size_t>(world.size())),
        gossip_(world, 4 * ranks_),
        pings_(world.messenger(Topic::ping)),
        hosts_(ranks_) {}

  Reach run(const std::string& own_host) {
    watchdog_.expect({"the test of which hosts can reach each other"}, deadline_s_);
    learn_names(own_host);
    if (is_outnumbered()) return stand_down(true);
    // The deadline runs only once all have sent, so a rank that is late is not taken for dead.
    std::vector<int> peers = rail_peers();
    pings_->send(peers, "");
    share(Step::sent, "");
    if (is_outnumbered()) return stand_down(false);
    dead_ = share_reports(Step::small_report, await_pings(peers, 0));
    if (is_outnumbered()) return stand_down(false);
    leave_out(dead_);

    // A large message that is lost blocks all that follow it, so these come last.
    std::erase_if(peers, [&](int peer) { return is_left_out(peer) || is_left_out(world_.rank()); });
    if (is_simulated())
      peers.clear();  // it has no MTU, and takes minutes for so many flows at once
    for (const Bytes bytes : large_ping_sizes) pings_->send(peers, std::string(bytes, '.'));
    narrow_ = share_reports(Step::large_report, await_pings(peers, large_ping_sizes.back()));
    if (is_outnumbered()) return stand_down(false);
    leave_out(narrow_);

    if (left_out_.empty() && known_.size() == ranks_) {
      gossip_.close();
      pings_->flush();
      return {.members = known_};
    }
    Reach reach{.is_whole = false};
    if (is_left_out(world_.rank())) return reach;
    std::ranges::copy_if(known_, std::back_inserter(reach.members),
                         [&](int rank) { return !is_left_out(rank); });
    if (world_.rank() == reach.members[0]) describe(reach);
    return reach;
  }

 private:
  // Each rank publishes one fact in each.
  enum class Step : std::uint8_t { name, sent, small_report, large_report };

  [[nodiscard]] bool is_outnumbered() const {
    return 2 * known_.size() < ranks_ || (2 * known_.size() == ranks_ && known_[0] != 0);
  }
  [[nodiscard]] bool is_left_out(int rank) const { return left_out_.contains(host(rank)); }

  void leave_out(std::set<HostPair> pairs) {
    for (const int rank : lost_) left_out_.insert(host(rank));
    std::erase_if(pairs, [&](const HostPair& pair) {
      return left_out_.contains(pair.first) || left_out_.contains(pair.second);
    });
    left_out_.merge(cover(std::move(pairs), host(known_[0])));
  }

  [[nodiscard]] std::size_t index_of(Step step, int rank) const {
    return static_cast<std::size_t>(step) * ranks_ + static_cast<std::size_t>(rank);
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

  void learn_names(const std::string& own_host) {
    gossip_.publish(index_of(Step::name, world_.rank()), own_host);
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
  Reach stand_down(bool is_unnamed) {
    if (is_unnamed)
      notes_.write({world_.rank(),
                    host(world_.rank()),
                    {"the test of which hosts can reach each other", known_[0]}});
    write_message(fmt::format(
        "rank {} on {} can reach only {} of the {} ranks, so it takes no part in the run",
        world_.rank(), host(world_.rank()), known_.size(), ranks_));
    return {.is_whole = false};
  }

  // A rank whose fact never comes is lost. Before it speaks, it may itself wait out a deadline.
  void share(Step step, const std::string& text) {
    gossip_.publish(index_of(step, world_.rank()), text);
    const auto has_spoken = [&](int rank) {
      return gossip_.fact(index_of(step, rank)).has_value();
    };
    std::size_t next = 0;
    wait(
        [&] {
          while (next < known_.size() && has_spoken(known_[next])) ++next;
          return known_.size() - next;
        },
        2 * deadline_s_);
    const auto silent = std::stable_partition(known_.begin(), known_.end(), has_spoken);
    lost_.insert(lost_.end(), silent, known_.end());
    known_.erase(silent, known_.end());
  }

  // The same local rank on every other host.
  [[nodiscard]] std::vector<int> rail_peers() const {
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
    return peers;
  }

  // Returns the peers whose ping of this size never came.
  std::vector<int> await_pings(const std::vector<int>& peers, Bytes bytes) {
    std::set<int> unheard(peers.begin(), peers.end());
    wait(
        [&] {
          while (const auto message = pings_->receive()) {
            if (message->text.size() == bytes) unheard.erase(message->from);
          }
          return unheard.size();
        },
        deadline_s_);
    return {unheard.begin(), unheard.end()};
  }

  std::set<HostPair> share_reports(Step step, const std::vector<int>& unheard) {
    const std::size_t taking_part = known_.size();
    share(step, fmt::format("{} {}", taking_part, fmt::join(unheard, " ")));
    std::set<HostPair> pairs;
    for (const int rank : is_outnumbered() ? std::vector<int>() : known_) {
      std::istringstream report(gossip_.fact(index_of(step, rank)).value_or(""));
      std::size_t known = 0;
      if (report >> known && known != taking_part) {
        throw std::runtime_error(
            "some ranks answered too late in the test of which hosts can reach each other; raise "
            "--timeout");
      }
      for (int peer = 0; report >> peer;) pairs.emplace(host(peer), host(rank));
    }
    return pairs;
  }

  // For each rank that is cut off, the first rank that it can reach.
  std::map<int, int> name_the_cut_off() {
    std::vector<Note> notes;
    for (const double start_s = now_s(); notes.size() < ranks_ - known_.size() - lost_.size() &&
                                         now_s() - start_s < wait_for_notes_s;) {
      pause_after(1);
      notes = notes_.read();
    }
    notes_.clear();
    std::map<int, int> islands;
    const std::vector<std::string> met = notes_.hosts();
    for (int rank = 0; rank < world_.size(); ++rank) {
      if (!host(rank).empty()) continue;
      const auto note = std::ranges::find(notes, rank, &Note::rank);
      hosts_[static_cast<std::size_t>(rank)] = note != notes.end() ? note->host
                                               : met.empty()       ? fmt::format("rank-{}", rank)
                                                             : met[static_cast<std::size_t>(rank)];
      islands[rank] = note == notes.end() ? rank : note->activity.peer;
    }
    return islands;
  }

  // Facts travel between neighbours, so those of a rank that is not heard are dead ends.
  void mark_dead_ends(int rank) {
    for (const int other : gossip_neighbours(rank, world_.size())) {
      if (std::ranges::binary_search(known_, other) && host(other) != host(rank))
        dead_.insert({{host(rank), host(other)}, {host(other), host(rank)}});
    }
  }

  void describe(Reach& reach) {
    std::set<HostPair> untried;
    for (const std::string& name : left_out_) {
      for (const int rank : known_) untried.insert({{name, host(rank)}, {host(rank), name}});
    }
    const std::map<int, int> islands = name_the_cut_off();
    for (const auto& [rank, island] : islands) {
      left_out_.insert(host(rank));
      if (islands.contains(island)) untried.emplace(host(rank), host(island));
      mark_dead_ends(rank);
    }
    for (const int rank : lost_) {
      const auto is_its = [&](const HostPair& pair) {
        return pair.first == host(rank) || pair.second == host(rank);
      };
      if (std::ranges::none_of(narrow_, is_its)) mark_dead_ends(rank);
    }
    const std::string silence = fmt::format("no message arrived within {:g} s", deadline_s_);
    for (const HostPair& pair : dead_)
      reach.records.push_back(probe_record(pair, Status::timeout, silence));
    const std::string loss =
        fmt::format("small messages arrive, but a message of {} did not arrive within {:g} s",
                    format_memory(large_ping_sizes.back()), deadline_s_);
    for (const HostPair& pair : narrow_)
      reach.records.push_back(probe_record(pair, Status::timeout, loss, Purpose::mtu_probe));
    for (const HostPair& pair : untried) {
      if (pair.first == pair.second || dead_.contains(pair) || narrow_.contains(pair)) continue;
      reach.records.push_back(
          probe_record(pair, Status::skipped, "one of the two hosts was left out of the run"));
    }
    reach.left_out.assign(left_out_.begin(), left_out_.end());
  }

  const Control& world_;
  Watchdog& watchdog_;
  NoteBoard& notes_;
  double deadline_s_;
  std::size_t ranks_;
  Gossip gossip_;
  std::unique_ptr<Messenger> pings_;
  std::vector<std::string> hosts_;  // by rank; empty where no name arrived
  std::vector<int> known_;
  std::vector<int> lost_;  // named, and then no longer heard
  std::set<HostPair> dead_;
  std::set<HostPair> narrow_;  // that carry only small messages
  std::set<std::string> left_out_;
};

}  // namespace

Reach find_reach(const Control& world, const std::string& own_host, Watchdog& watchdog,
                 NoteBoard& notes) {
  return RollCall(world, watchdog, notes).run(own_host);
}

}  // namespace commgauge

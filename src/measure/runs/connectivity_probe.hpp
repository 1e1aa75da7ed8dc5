// NCCL may use other NICs than the reachability pass did, and waits for ever on a dead one. So two
// ranks greet each other before they are measured, and the run goes on without those that cannot.
#pragma once

#include <map>
#include <set>

#include "measure/job/schedule.hpp"
#include "measure/runs/connected_groups.hpp"

namespace commgauge {

// It is the same on every rank.
class ConnectivityProbe {
 public:
  explicit ConnectivityProbe(RankContext& context) : context_(context) {}

  // Those of the disjoint pairs that work. One that is found not to gets records of that.
  std::vector<Pair> working(ConnectedGroups& connected, std::vector<Pair> pairs);
  // For a new communicator, which must connect them anew.
  void forget_working() { greeted_.clear(); }

  [[nodiscard]] bool found_any_dead() const { return !dead_.empty(); }

 private:
  // With too many dead pairs and no working one, it is not worth the wait to try more.
  [[nodiscard]] bool is_hopeless(int rank) const;
  // Why each rank's greeting failed. Empty if none did.
  std::vector<std::string> greet(ConnectedGroups& connected, const std::vector<Pair>& pairs);
  [[nodiscard]] Record record_of_dead(Pair pair, Path path, const std::string& reason) const;

  RankContext& context_;
  std::set<Pair> greeted_;
  std::set<Pair> dead_;
  std::map<int, std::size_t> failures_;  // on a rank's own rail
  std::set<int> proven_;
};

}  // namespace commgauge

// The collectives of `check`, on one host and then on more and more.
#pragma once

#include <functional>

#include "measure/engine/method.hpp"
#include "measure/job/context.hpp"
#include "measure/job/groups.hpp"
#include "measure/runs/sweep.hpp"

namespace commgauge {

// What a training step is made of; sendrecv is the traffic between pipeline stages.
inline constexpr std::array checked_collectives{Operation::allreduce,      Operation::allgather,
                                                Operation::reduce_scatter, Operation::alltoall,
                                                Operation::broadcast,      Operation::sendrecv};

// Gives a record of each sweep that falls short of its links.
using SlowCollectiveFinder = std::function<std::vector<Record>()>;

class CollectiveStages {
 public:
  // `largest` is the user's limit, if any.
  CollectiveStages(RankContext& context, const Method& method, std::optional<Bytes> largest);

  [[nodiscard]] std::vector<PlannedStage> plan(Path path) const;
  // On all hosts, it goes past the budget until the sizes show bandwidth.
  void measure(Path path, double budget_s, bool crosses_hosts);
  // At a larger size where there is time for one: late wake-ups then weigh less, and a slow link
  // the same. Rank 0 calls `find`.
  void recheck(Path path, const SlowCollectiveFinder& find, double limit_s);

 private:
  [[nodiscard]] int nodes_of(const Groups& groups) const {
    return context_.roster.count_hosts(groups[0]);
  }
  [[nodiscard]] Bytes largest_for(Path path) const;
  [[nodiscard]] Sweep sweep_of(Operation op, Path path, std::vector<Bytes> sizes) const;

  RankContext& context_;
  Method method_;
  std::optional<Bytes> largest_;
  std::vector<Groups> scales_;
};

}  // namespace commgauge

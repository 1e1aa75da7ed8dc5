#include "measure/job/groups.hpp"

namespace commgauge {

Groups strided_groups(int ranks, int size, int stride) {
  Groups groups(static_cast<std::size_t>(ranks / size));
  for (int rank = 0; rank < ranks; ++rank) {
    const int group = rank / (size * stride) * stride + rank % stride;
    groups[static_cast<std::size_t>(group)].push_back(rank);
  }
  return groups;
}

Groups groups_for(Operation op, const Roster& roster) {
  const int ranks = roster.ranks();
  const auto& by_host = roster.ranks_by_host();
  if (family_of(op) == Family::pair) return {{0, by_host.size() > 1 ? by_host[1].front() : 1}};
  if (family_of(op) == Family::copy) return strided_groups(ranks, 1, 1);
  if (family_of(op) != Family::pairs) return strided_groups(ranks, ranks, 1);

  // The first half of the ranks, host by host, sends to the second half.
  std::vector<int> order;
  for (const std::vector<int>& local : by_host)
    order.insert(order.end(), local.begin(), local.end());
  Groups pairs;
  for (std::size_t i = 0; i < order.size() / 2; ++i) {
    pairs.push_back({order[i], order[i + (order.size() + 1) / 2]});
  }
  return pairs;
}

}  // namespace commgauge

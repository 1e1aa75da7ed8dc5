#include "mailbox/routes.hpp"

#include <map>
#include <set>
#include <stdexcept>

namespace commgauge::detail {
namespace {

constexpr std::size_t smallest_buffer = largest_alignment;
constexpr std::size_t largest_buffer = std::size_t{1} << 30U;
// Below this, a second hop costs less than sending so many small buffers.
constexpr std::size_t smallest_direct_buffer = std::size_t{16} << 10U;

// The buffers being filled take a quarter of the memory at most.
std::size_t buffers_needed(std::size_t lanes) { return 4 * std::max<std::size_t>(lanes, 4); }

// The first rank of a node relays for the most others.
std::size_t most_lanes_by_node(const std::map<int, int>& node_sizes) {
  std::set<int> sizes;
  for (const auto& [node, size] : node_sizes) sizes.insert(size);
  int most = 0;
  for (const int own : sizes) {
    int lanes = own - 1;
    for (const auto& [node, size] : node_sizes) lanes += (size + own - 1) / own;
    most = std::max(most, lanes);
  }
  return static_cast<std::size_t>(most);
}

}  // namespace

Routes::Routes(const std::vector<int>& node_of, int rank, const MailboxOptions& options)
    : rank_(rank), network_buffer_bytes_(options.network_buffer_bytes) {
  std::map<int, int> node_sizes;
  for (const int node : node_of) {
    if (node == node_of.at(static_cast<std::size_t>(rank))) neighbours_.push_back(size());
    places_.push_back({node, node_sizes[node]++});
  }
  nodes_ = static_cast<int>(node_sizes.size());

  using Routing = MailboxOptions::Routing;
  const std::size_t routed_lanes = most_lanes_by_node(node_sizes);
  const bool is_cramped = options.memory_bytes / buffers_needed(node_of.size()) <
                          std::min(options.buffer_bytes, smallest_direct_buffer);
  by_node_ = options.routing == Routing::node ||
             (options.routing == Routing::automatic && is_cramped && routed_lanes < node_of.size());

  if (options.buffer_bytes < smallest_buffer || options.buffer_bytes > largest_buffer) {
    throw std::invalid_argument("a mailbox's buffers must have from 64 bytes to 1 GiB");
  }
  const std::size_t buffers = buffers_needed(by_node_ ? routed_lanes : node_of.size());
  buffer_bytes_ = std::min(options.buffer_bytes, options.memory_bytes / buffers);
  buffer_bytes_ -= buffer_bytes_ % largest_alignment;
  if (buffer_bytes_ < smallest_buffer) {
    throw std::invalid_argument("a mailbox on these ranks needs at least " +
                                std::to_string(buffers * smallest_buffer) + " bytes of memory");
  }
}

int Routes::next_hop(int destination) const {
  if (!by_node_ || is_neighbour(destination)) return destination;
  const int relay = neighbours_[static_cast<std::size_t>(local_rank(destination) % neighbours())];
  return relay == rank_ ? destination : relay;
}

int Routes::lanes() const {
  int lanes = 0;
  for (int rank = 0; rank < size(); ++rank) lanes += next_hop(rank) == rank ? 1 : 0;
  return lanes;
}

}  // namespace commgauge::detail

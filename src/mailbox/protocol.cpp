#include "mailbox/protocol.hpp"

#include <stdexcept>

#include "mailbox/kinds.hpp"
#include "mailbox/pool.hpp"
#include "mpi/simulation.hpp"

namespace commgauge::detail {
namespace {

int rank_in(MPI_Comm comm) {
  int rank = 0;
  COMMGAUGE_MPI(MPI_Comm_rank, comm, &rank);
  return rank;
}

Comm duplicate(MPI_Comm comm) {
  if (!mpi::is_running())
    throw std::logic_error("call MPI_Init before making a commgauge::Mailbox");
  MPI_Comm copy = MPI_COMM_NULL;
  COMMGAUGE_MPI(MPI_Comm_dup, comm, &copy);
  COMMGAUGE_MPI(MPI_Comm_set_errhandler, copy, MPI_ERRORS_RETURN);
  return Comm(copy);
}

bool is_same_everywhere(MPI_Comm comm, std::vector<std::uint64_t> values) {
  const std::vector<std::uint64_t> own = values;
  for (const std::uint64_t value : own) values.push_back(~value);
  COMMGAUGE_MPI(MPI_Allreduce, MPI_IN_PLACE, values.data(), static_cast<int>(values.size()),
                MPI_UINT64_T, MPI_BOR, comm);
  for (std::size_t i = 0; i < own.size(); ++i) {
    if ((values[i] & values[own.size() + i]) != 0) return false;
  }
  return true;
}

Comm split_by_node(MPI_Comm comm, const MailboxOptions& options) {
  if (!is_same_everywhere(comm, {Kinds::all().fingerprint()})) {
    throw std::invalid_argument("the ranks of a mailbox must all run the same program");
  }
  if (!is_same_everywhere(
          comm,
          {options.memory_bytes, options.buffer_bytes, static_cast<std::uint64_t>(options.routing),
           options.shared_memory ? 1U : 0U, static_cast<std::uint64_t>(options.ranks_per_node)})) {
    throw std::invalid_argument("a mailbox's options must be the same on every rank");
  }
  MPI_Comm node = MPI_COMM_NULL;
  COMMGAUGE_MPI(MPI_Comm_split_type, comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  Comm host(node);
  if (options.ranks_per_node <= 0) return host;
  COMMGAUGE_MPI(MPI_Comm_split, host.get(), rank_in(host.get()) / options.ranks_per_node, 0, &node);
  return Comm(node);
}

std::vector<int> find_nodes(MPI_Comm comm, MPI_Comm node) {
  int first = rank_in(comm);
  COMMGAUGE_MPI(MPI_Bcast, &first, 1, MPI_INT, 0, node);
  int size = 0;
  COMMGAUGE_MPI(MPI_Comm_size, comm, &size);
  std::vector<int> node_of(static_cast<std::size_t>(size));
  COMMGAUGE_MPI(MPI_Allgather, &first, 1, MPI_INT, node_of.data(), 1, MPI_INT, comm);
  return node_of;
}

std::size_t share_bytes(const Routes& routes, const MailboxOptions& options) {
  if (!options.shared_memory || mpi::simulated || routes.neighbours() == 1) return 0;
  // Buffers beyond these are copied by their receiver. If that one lags, it falls further behind.
  const auto wanted = static_cast<std::size_t>(std::max(4 * routes.neighbours(), 32));
  const std::size_t buffers = std::min(wanted, options.memory_bytes / 2 / routes.buffer_bytes());
  return buffers * (loan_flag_bytes + routes.buffer_bytes());
}

}  // namespace

Network::Network(MPI_Comm comm, const MailboxOptions& options)
    : parcels(duplicate(comm)),
      control(duplicate(comm)),
      node(split_by_node(control.get(), options)),
      routes(find_nodes(control.get(), node.get()), rank_in(control.get()), options),
      shared(node.get(), share_bytes(routes, options)) {}

}  // namespace commgauge::detail

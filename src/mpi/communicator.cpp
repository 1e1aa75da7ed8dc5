#include "mpi/communicator.hpp"

#include <climits>
#include <numeric>

#include "mpi/waiting.hpp"

namespace commgauge::mpi {

Communicator::Communicator(Owner handle) : handle_(std::move(handle)) {
  COMMGAUGE_MPI(MPI_Comm_set_errhandler, get(), MPI_ERRORS_RETURN);
  COMMGAUGE_MPI(MPI_Comm_rank, get(), &rank_);
  COMMGAUGE_MPI(MPI_Comm_size, get(), &size_);
}

Communicator Communicator::world() { return Communicator(Owner::borrow(MPI_COMM_WORLD)); }

Communicator Communicator::duplicate() const {
  MPI_Comm copy = MPI_COMM_NULL;
  COMMGAUGE_MPI(MPI_Comm_dup, get(), &copy);
  return Communicator(Owner(copy));
}

Communicator Communicator::subset(const std::vector<int>& ranks) const {
  MPI_Group all = MPI_GROUP_NULL;
  COMMGAUGE_MPI(MPI_Comm_group, get(), &all);
  const Group all_owner(all);
  MPI_Group some = MPI_GROUP_NULL;
  COMMGAUGE_MPI(MPI_Group_incl, all, static_cast<int>(ranks.size()), ranks.data(), &some);
  const Group some_owner(some);
  MPI_Comm part = MPI_COMM_NULL;
  COMMGAUGE_MPI(MPI_Comm_create_group, get(), some, 0, &part);
  return Communicator(Owner(part));
}

std::optional<Communicator> Communicator::split(std::optional<int> colour, int key) const {
  MPI_Comm part = MPI_COMM_NULL;
  COMMGAUGE_MPI(MPI_Comm_split, get(), colour.value_or(MPI_UNDEFINED), key, &part);
  if (!colour) return std::nullopt;
  return Communicator(Owner(part));
}

void Communicator::barrier() const { COMMGAUGE_MPI(PMPI_Barrier, get()); }

void Communicator::max(std::span<double> values) const {
  COMMGAUGE_MPI(PMPI_Allreduce, MPI_IN_PLACE, values.data(), static_cast<int>(values.size()),
                MPI_DOUBLE, MPI_MAX, get());
}

void Communicator::max_politely(std::span<double> values) const {
  if (simulated) return max(values);  // SimGrid's non-blocking one sends from all to all
  MPI_Request request = MPI_REQUEST_NULL;
  COMMGAUGE_MPI(PMPI_Iallreduce, MPI_IN_PLACE, values.data(), static_cast<int>(values.size()),
                MPI_DOUBLE, MPI_MAX, get(), &request);
  wait_politely(request);
}

std::string Communicator::broadcast(std::string text) const {
  int length = static_cast<int>(text.size());
  COMMGAUGE_MPI(PMPI_Bcast, &length, 1, MPI_INT, 0, get());
  text.resize(static_cast<std::size_t>(length));
  COMMGAUGE_MPI(PMPI_Bcast, text.data(), length, MPI_CHAR, 0, get());
  return text;
}

std::vector<std::string> Communicator::all_gather(const std::string& text) const {
  return collect(text, true);
}

std::vector<std::string> Communicator::gather(const std::string& text) const {
  return collect(text, false);
}

std::vector<std::string> Communicator::collect(const std::string& text, bool for_all) const {
  const int length = static_cast<int>(text.size());
  std::vector<int> lengths(static_cast<std::size_t>(size_));
  COMMGAUGE_MPI(PMPI_Allgather, &length, 1, MPI_INT, lengths.data(), 1, MPI_INT, get());
  const std::size_t total = std::accumulate(lengths.begin(), lengths.end(), std::size_t{0});
  if (total > INT_MAX) throw std::length_error("the ranks have over 2 GiB of text to exchange");
  std::vector<int> starts(lengths.size());
  std::exclusive_scan(lengths.begin(), lengths.end(), starts.begin(), 0);

  const bool receives = for_all || rank_ == 0;
  std::string joined(receives ? total : 0, '\0');
  if (for_all) {
    COMMGAUGE_MPI(PMPI_Allgatherv, text.data(), length, MPI_CHAR, joined.data(), lengths.data(),
                  starts.data(), MPI_CHAR, get());
  } else {
    COMMGAUGE_MPI(PMPI_Gatherv, text.data(), length, MPI_CHAR, joined.data(), lengths.data(),
                  starts.data(), MPI_CHAR, 0, get());
  }
  std::vector<std::string> texts;
  for (std::size_t i = 0; receives && i < lengths.size(); ++i) {
    texts.push_back(
        joined.substr(static_cast<std::size_t>(starts[i]), static_cast<std::size_t>(lengths[i])));
  }
  return texts;
}

}  // namespace commgauge::mpi

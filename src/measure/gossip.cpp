#include "measure/gossip.hpp"

#include <fmt/format.h>

#include <set>
#include <sstream>

#include "mpi/waiting.hpp"

namespace commgauge {
namespace {

constexpr int gossip_tag = 101;

}  // namespace

std::vector<int> gossip_neighbours(int rank, int ranks) {
  std::set<int> neighbours;
  for (int distance = 1; distance < ranks; distance *= 2) {
    neighbours.insert({(rank + distance) % ranks, (rank + ranks - distance) % ranks});
  }
  return {neighbours.begin(), neighbours.end()};
}

Gossip::Gossip(const mpi::Communicator& comm, std::size_t facts)
    : comm_(comm), neighbours_(gossip_neighbours(comm.rank(), comm.size())), facts_(facts) {}

void Gossip::publish(std::size_t index, std::string text) {
  news_ += fmt::format("{} {}\n", index, text);
  facts_.at(index) = std::move(text);
}

void Gossip::send(std::string message) {
  const std::string& kept = sent_->emplace_back(std::move(message));
  for (const int neighbour : neighbours_) {
    COMMGAUGE_MPI(PMPI_Isend, kept.data(), static_cast<int>(kept.size()), MPI_CHAR, neighbour,
                  gossip_tag, comm_.get(), &requests_.emplace_back());
  }
}

bool Gossip::receive() {
  int arrived = 0;
  MPI_Status status;
  COMMGAUGE_MPI(PMPI_Iprobe, MPI_ANY_SOURCE, gossip_tag, comm_.get(), &arrived, &status);
  if (arrived == 0) return false;
  int length = 0;
  COMMGAUGE_MPI(PMPI_Get_count, &status, MPI_CHAR, &length);
  std::string message(static_cast<std::size_t>(length), '\0');
  COMMGAUGE_MPI(PMPI_Recv, message.data(), length, MPI_CHAR, status.MPI_SOURCE, gossip_tag,
                comm_.get(), MPI_STATUS_IGNORE);
  if (message.empty()) ++closed_;
  std::istringstream lines(message);
  std::size_t index = 0;
  for (std::string text; std::getline((lines >> index).ignore(), text);) {
    if (!facts_.at(index)) publish(index, text);
  }
  return true;
}

bool Gossip::exchange() {
  while (receive()) {
  }
  if (news_.empty()) return false;
  send(std::exchange(news_, ""));
  return true;
}

void Gossip::close() {
  send("");
  for (const double start_s = MPI_Wtime(); closed_ < neighbours_.size();) {
    if (!receive()) mpi::pause_after(MPI_Wtime() - start_s);
  }
  for (MPI_Request& request : requests_) mpi::wait_politely(request);
}

void Gossip::abandon() {
  for (MPI_Request& request : requests_) COMMGAUGE_MPI(PMPI_Request_free, &request);
  static std::vector<std::unique_ptr<std::list<std::string>>> abandoned;
  abandoned.push_back(std::move(sent_));
}

}  // namespace commgauge

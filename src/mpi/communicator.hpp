// A communicator, with the few collectives that coordination needs. They use the PMPI names, so
// that a profiler or fault injector sees the measured traffic alone.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "mpi/byte_count.hpp"
#include "mpi/error.hpp"
#include "mpi/handle.hpp"

namespace commgauge::mpi {

class Communicator {
 public:
  static Communicator world();

  [[nodiscard]] MPI_Comm get() const { return handle_.get(); }
  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }

  [[nodiscard]] Communicator duplicate() const;
  // Only the ranks listed take part in making it.
  [[nodiscard]] Communicator subset(const std::vector<int>& ranks) const;
  // Ranks are ordered by key, and then as before. A rank with no colour gets no communicator.
  [[nodiscard]] std::optional<Communicator> split(std::optional<int> colour, int key = 0) const;

  void barrier() const;
  void max(std::span<double> values) const;
  // The same, and a rank that waits leaves its core to others.
  void max_politely(std::span<double> values) const;
  [[nodiscard]] std::string broadcast(std::string text) const;
  template <class T>
  void broadcast(std::vector<T>& values) const {
    static_assert(std::is_trivially_copyable_v<T>);
    std::uint64_t count = values.size();
    COMMGAUGE_MPI(PMPI_Bcast, &count, 1, MPI_UINT64_T, 0, get());
    values.resize(count);
    const ByteCount bytes(count * sizeof(T));
    COMMGAUGE_MPI(PMPI_Bcast, values.data(), bytes.count(), bytes.type(), 0, get());
  }
  [[nodiscard]] std::vector<std::string> all_gather(const std::string& text) const;

  // These two give every rank's value to rank 0, and nothing to the others.
  [[nodiscard]] std::vector<std::string> gather(const std::string& text) const;
  template <class T>
  [[nodiscard]] std::vector<T> gather_value(const T& value) const {
    static_assert(std::is_trivially_copyable_v<T>);
    std::vector<T> values(rank_ == 0 ? static_cast<std::size_t>(size_) : 0);
    COMMGAUGE_MPI(PMPI_Gather, &value, sizeof(T), MPI_BYTE, values.data(), sizeof(T), MPI_BYTE, 0,
                  get());
    return values;
  }

 private:
  using Owner = Handle<MPI_Comm, MPI_Comm_free>;
  explicit Communicator(Owner handle);
  [[nodiscard]] std::vector<std::string> collect(const std::string& text, bool for_all) const;

  Owner handle_;
  int rank_ = 0;
  int size_ = 0;
};

}  // namespace commgauge::mpi

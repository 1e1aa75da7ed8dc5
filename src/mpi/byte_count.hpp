#pragma once

#include <array>
#include <climits>
#include <cstdint>

#include "mpi/error.hpp"
#include "mpi/handle.hpp"

namespace commgauge::mpi {

// Any number of bytes as a count and a type, though MPI counts in int.
class ByteCount {
 public:
  explicit ByteCount(std::uint64_t bytes = 0) : ByteCount(bytes, bytes > INT_MAX) {}
  ByteCount(std::uint64_t bytes, bool as_one_element)
      : count_(as_one_element ? 1 : static_cast<int>(bytes)),
        type_(as_one_element ? one_element_of(bytes) : Datatype::borrow(MPI_BYTE)) {}

  [[nodiscard]] int count() const { return count_; }
  [[nodiscard]] MPI_Datatype type() const { return type_.get(); }

 private:
  static Datatype one_element_of(std::uint64_t bytes) {
    constexpr std::uint64_t piece = 1U << 30U;
    MPI_Datatype piece_type = MPI_DATATYPE_NULL;
    COMMGAUGE_MPI(MPI_Type_contiguous, static_cast<int>(piece), MPI_BYTE, &piece_type);
    const Datatype owner(piece_type);
    const std::array lengths{static_cast<int>(bytes / piece), static_cast<int>(bytes % piece)};
    const std::array<MPI_Aint, 2> starts{0, static_cast<MPI_Aint>(bytes - bytes % piece)};
    const std::array<MPI_Datatype, 2> types{piece_type, MPI_BYTE};
    MPI_Datatype whole = MPI_DATATYPE_NULL;
    COMMGAUGE_MPI(MPI_Type_create_struct, 2, lengths.data(), starts.data(), types.data(), &whole);
    COMMGAUGE_MPI(MPI_Type_commit, &whole);
    return Datatype(whole);
  }

  int count_;
  Datatype type_;
};

}  // namespace commgauge::mpi

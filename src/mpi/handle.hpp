// Move-only owners of MPI handles.
#pragma once

#include <mpi.h>

#include <exception>
#include <utility>

#include "mpi/lifetime.hpp"

namespace commgauge::mpi {

template <class Raw, int (*release)(Raw*)>
class Handle {
 public:
  Handle() = default;
  explicit Handle(Raw raw) : raw_(raw), owned_(true) {}
  Handle(Handle&& other) noexcept : raw_(other.raw_), owned_(std::exchange(other.owned_, false)) {}
  Handle& operator=(Handle&& other) noexcept {
    std::swap(raw_, other.raw_);
    std::swap(owned_, other.owned_);
    return *this;
  }
  ~Handle() {
    // Freeing can be collective, and a rank that unwinds is alone.
    if (owned_ && std::uncaught_exceptions() == 0 && is_running()) release(&raw_);
  }

  // For predefined handles, which are never freed.
  static Handle borrow(Raw raw) {
    Handle handle;
    handle.raw_ = raw;
    return handle;
  }

  [[nodiscard]] Raw get() const { return raw_; }

 private:
  Raw raw_{};
  bool owned_ = false;
};

using Communicator = Handle<MPI_Comm, MPI_Comm_free>;
using Datatype = Handle<MPI_Datatype, MPI_Type_free>;
using Group = Handle<MPI_Group, MPI_Group_free>;
using Operator = Handle<MPI_Op, MPI_Op_free>;

inline int unlock_and_free(MPI_Win* window) {
  MPI_Win_unlock_all(*window);
  return MPI_Win_free(window);
}
using OpenWindow = Handle<MPI_Win, unlock_and_free>;

}  // namespace commgauge::mpi

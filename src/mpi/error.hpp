#pragma once

#include <mpi.h>

#include <stdexcept>

namespace commgauge::mpi {

class Error : public std::runtime_error {
 public:
  Error(int code, const char* call);
};

inline void check(int code, const char* call) {
  if (code != MPI_SUCCESS) [[unlikely]] {
    throw Error(code, call);
  }
}

}  // namespace commgauge::mpi

// Calls an MPI function and throws if it fails.
#define COMMGAUGE_MPI(function, ...) ::commgauge::mpi::check(function(__VA_ARGS__), #function)

#pragma once

#include <mpi.h>

#include <array>
#include <stdexcept>
#include <string>

namespace commgauge::mpi {

class Error : public std::runtime_error {
 public:
  Error(int code, const char* call)
      : std::runtime_error(std::string(call) + " failed: " + describe(code)) {}

 private:
  static std::string describe(int code) {
    std::array<char, MPI_MAX_ERROR_STRING> text{};
    int length = 0;
    MPI_Error_string(code, text.data(), &length);
    return text.data();
  }
};

inline void check(int code, const char* call) {
  if (code != MPI_SUCCESS) [[unlikely]] {
    throw Error(code, call);
  }
}

}  // namespace commgauge::mpi

// Calls an MPI function and throws if it fails.
#define COMMGAUGE_MPI(function, ...) ::commgauge::mpi::check(function(__VA_ARGS__), #function)

#include "mpi/library.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <array>

#include "mpi/error.hpp"

namespace commgauge::mpi {

bool initialize(bool thread_multiple) {
  // The watchdog's thread would call for FUNNELED, but it never touches MPI, and at that level
  // Open MPI 4.1 takes locks that add half to the latency inside a host.
  int granted = MPI_THREAD_SINGLE;
  COMMGAUGE_MPI(MPI_Init_thread, nullptr, nullptr,
                thread_multiple ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &granted);
  return granted == MPI_THREAD_MULTIPLE;
}

void finalize() { COMMGAUGE_MPI(MPI_Finalize); }

std::string library_version() {
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> text{};
  int length = 0;
  MPI_Get_library_version(text.data(), &length);
  std::string version = text.data();
  version.resize(std::min(version.find_first_of(",\n"), version.size()));
  std::ranges::replace(version, '\t', ' ');
  return version;
}

std::string processor_name() {
  std::array<char, MPI_MAX_PROCESSOR_NAME> name{};
  int length = 0;
  COMMGAUGE_MPI(MPI_Get_processor_name, name.data(), &length);
  return name.data();
}

bool reduces_in_place_to_any_root() {
  const std::string version = library_version();
  return !version.starts_with("MPICH") || version.find(" 4.0") == std::string::npos;
}

bool is_cuda_aware() {
  // The headers' macros describe the library at build time, not the one that is loaded.
  const auto query = reinterpret_cast<int (*)()>(dlsym(RTLD_DEFAULT, "MPIX_Query_cuda_support"));
  return query != nullptr && query() == 1;
}

}  // namespace commgauge::mpi

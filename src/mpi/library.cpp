#include "mpi/library.hpp"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "mpi/error.hpp"

namespace commgauge::mpi {

namespace {

bool is_old_open_mpi() {
  return library_version().starts_with("Open MPI v4") ||
         library_version().starts_with("Open MPI v3");
}

bool has_loaded(const char* library) {
  const auto matches = [](dl_phdr_info* object, std::size_t /*size*/, void* name) {
    return std::strstr(object->dlpi_name, static_cast<const char*>(name)) == nullptr ? 0 : 1;
  };
  return dl_iterate_phdr(matches, const_cast<char*>(library)) != 0;
}

}  // namespace

bool initialize(bool thread_multiple, bool has_busy_threads) {
  // Any other thread calls for FUNNELED. But at that level Open MPI 4 takes locks that add half to
  // the latency inside a host, and the watchdog alone sleeps until the run has failed.
  const int least =
      is_old_open_mpi() && !has_busy_threads ? MPI_THREAD_SINGLE : MPI_THREAD_FUNNELED;
  int granted = MPI_THREAD_SINGLE;
  COMMGAUGE_MPI(MPI_Init_thread, nullptr, nullptr, thread_multiple ? MPI_THREAD_MULTIPLE : least,
                &granted);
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

// The headers' macros describe the library at build time, not the one that is loaded.
bool is_cuda_aware() {
  // MPICH 3.4, and so Cray's MPI, aborts in the query below, which only wraps this one.
  if (void* const mpich = dlsym(RTLD_DEFAULT, "MPIX_GPU_query_support")) {
    constexpr int cuda = 0;
    int is_supported = 0;
    return reinterpret_cast<int (*)(int, int*)>(mpich)(cuda, &is_supported) == MPI_SUCCESS &&
           is_supported != 0;
  }
  const auto query = reinterpret_cast<int (*)()>(dlsym(RTLD_DEFAULT, "MPIX_Query_cuda_support"));
  if (query == nullptr || query() != 1) return false;
  if (!is_old_open_mpi()) return true;
  // That says only how Open MPI 4 was built. It depends on what carries the messages.
  if (has_loaded("mca_pml_ucx")) return has_loaded("libuct_cuda");
  const auto* const is_on = static_cast<const bool*>(dlsym(RTLD_DEFAULT, "opal_cuda_support"));
  return is_on != nullptr && *is_on;
}

}  // namespace commgauge::mpi

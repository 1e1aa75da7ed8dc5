// The libraries of this build that carry host memory.
#pragma once

#include <stdexcept>

#include "commgauge/record.hpp"

#ifdef COMMGAUGE_HAVE_MPI
#include "measure/backends/mpi/mpi_backend.hpp"
#endif
#ifdef COMMGAUGE_HAVE_GLOO
#include "measure/backends/gloo/gloo_backend.hpp"
#endif

namespace commgauge {

// Gives `visit.operator()<B>()`, with the back end of this kind.
template <class Visitor>
auto with_host_backend(BackendKind kind, Visitor visit) {
#ifdef COMMGAUGE_HAVE_MPI
  if (kind == BackendKind::mpi) return visit.template operator()<MpiBackend>();
#endif
#ifdef COMMGAUGE_HAVE_GLOO
  if (kind == BackendKind::gloo) return visit.template operator()<GlooBackend>();
#endif
  throw std::logic_error("no job of this build runs on that back end");
}

}  // namespace commgauge

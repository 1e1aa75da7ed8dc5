#include <stdexcept>

#include "measure/coordination/membership.hpp"

namespace commgauge {
namespace {

[[noreturn]] void lacks_mpi() { throw std::logic_error("this build has no MPI"); }

}  // namespace

bool has_mpi() { return false; }
std::unique_ptr<Membership> mpi_membership(const JoinRequest& /*request*/) { lacks_mpi(); }
bool is_foreign_to_mpi(const Launcher& /*launcher*/) { return true; }
std::string wrong_launcher(const Launcher& /*launcher*/) { lacks_mpi(); }
std::vector<std::string> local_mpi_launcher(int /*ranks*/, bool /*bind_to_cores*/) { lacks_mpi(); }
void prepare_local_mpi_environment() { lacks_mpi(); }

}  // namespace commgauge

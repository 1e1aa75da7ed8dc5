#include <sys/socket.h>

#include "commgauge/error.hpp"
#include "measure/coordination/membership.hpp"
#include "measure/coordination/mpi/mpi_control.hpp"
#include "measure/coordination/note_folder.hpp"
#include "measure/coordination/watchdog.hpp"
#include "mpi/library.hpp"
#include "mpi/lifetime.hpp"

namespace commgauge {
namespace {

class MpiMembership final : public Membership {
 public:
  explicit MpiMembership(JoinRequest request) : request_(std::move(request)) {}

  [[nodiscard]] BackendKind backend() const override { return BackendKind::mpi; }
  [[nodiscard]] Facts::value_type library() const override {
    return {"mpi", mpi::library_version()};
  }
  [[nodiscard]] std::string host() const override {
    return request_.host ? *request_.host : mpi::processor_name();
  }
  [[nodiscard]] std::shared_ptr<NoteBoard> board(const std::string& job) const override {
    return note_folder(request_.folder_prefix, job);
  }

  std::unique_ptr<Control> join(Watchdog& watchdog) override {
    watchdog.expect({"start-up (MPI_Init)"});
    const bool has_threads = mpi::initialize(request_.wants_threads, request_.may_use_gpus);
    if (request_.wants_threads && !has_threads) {
      mpi::finalize();
      throw Unavailable("this MPI does not provide MPI_THREAD_MULTIPLE");
    }
    return mpi_world();
  }

  std::optional<int> leave(Watchdog& watchdog, std::optional<int> exit_code) override {
    watchdog.expect({"shut-down (MPI_Finalize)"});
    mpi::finalize();
    return exit_code;
  }

  // MPICH's mpiexec kills the other ranks, and often gives their signal as its exit code. It takes
  // the code from the request that MPI_Abort would make.
  void tell_launcher(int exit_code) const override {
    const std::optional<int> launcher = count_variable("PMI_FD");
    if (exit_code != 0 && launcher && count_variable("MPI_LOCALNRANKS")) {
      mpi::let_output_pass();
      const std::string request = "cmd=abort exitcode=" + std::to_string(exit_code) + '\n';
      send(*launcher, request.data(), request.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
    }
  }

  void abort(int exit_code) const override { mpi::abort(exit_code); }

 private:
  JoinRequest request_;
};

}  // namespace

bool has_mpi() { return true; }

std::unique_ptr<Membership> mpi_membership(const JoinRequest& request) {
  const Launcher& launcher = request.launcher;
  if (launcher.size > 1 && is_foreign_to_mpi(launcher)) throw InputError(wrong_launcher(launcher));
  return std::make_unique<MpiMembership>(request);
}

}  // namespace commgauge

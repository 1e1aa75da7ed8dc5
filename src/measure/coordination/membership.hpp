// How a process becomes a rank of its job, and stops being one.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "commgauge/results.hpp"
#include "measure/coordination/control.hpp"
#include "measure/coordination/launcher.hpp"
#include "measure/coordination/note_board.hpp"

namespace commgauge {

class Watchdog;

class Membership {
 public:
  virtual ~Membership() = default;

  // The library that joins the ranks, and carries what lies in host memory.
  [[nodiscard]] virtual BackendKind backend() const = 0;
  // Its name and version.
  [[nodiscard]] virtual Facts::value_type library() const = 0;
  // Once it has joined.
  [[nodiscard]] virtual std::string host() const = 0;
  // Where the ranks of the job of this name leave their notes. It works before join().
  [[nodiscard]] virtual std::shared_ptr<NoteBoard> board(const std::string& job) const = 0;

  // Both can hang, so they tell the watchdog what they wait in.
  // Gives every rank that the launcher started. Throws InputError or Unavailable if they never met.
  virtual std::unique_ptr<Control> join(Watchdog& watchdog) = 0;
  // A rank that was left out has no exit code of its own, and gets the others' if it can.
  virtual std::optional<int> leave(Watchdog& watchdog, std::optional<int> exit_code) = 0;

  // Before a rank exits early, and so ends the job. It makes no call into the library, so any
  // thread may.
  virtual void tell_launcher(int /*exit_code*/) const {}
  // Ends every rank, from the main thread of one that cannot go on. It may return instead.
  virtual void abort(int /*exit_code*/) const {}
};

struct JoinRequest {
  Launcher launcher;
  std::optional<std::string> host;  // in place of this machine's own name
  double timeout_s = 0;

  // For MPI.
  std::string folder_prefix;  // the notes go in a folder of this name plus the job's
  bool wants_threads = false;
  bool may_use_gpus = false;  // whose libraries bring threads that map and free memory

  // For Gloo.
  std::string purpose;  // only ranks that have the same can meet
  std::optional<int> port;
  bool judges_links = false;  // and not what a training job gets
};

// Each library's folder defines its part of the rest. Where a build lacks the library, only
// has_mpi() or has_gloo() may be called.

bool has_mpi();
// It throws if the launcher's ranks cannot join one world.
std::unique_ptr<Membership> mpi_membership(const JoinRequest& request);
// Whether that is known before MPI starts.
bool is_foreign_to_mpi(const Launcher& launcher);
// Why the processes that it started are not one world, and how to launch this build instead.
std::string wrong_launcher(const Launcher& launcher);
// The right launcher, with the flags that start `ranks` on this host alone.
std::vector<std::string> local_mpi_launcher(int ranks, bool bind_to_cores);
void prepare_local_mpi_environment();

bool has_gloo();
std::unique_ptr<Membership> gloo_membership(const JoinRequest& request);
// One that nothing listens on just now.
int free_port();
// In hexadecimal digits. Ranks that have one in this variable admit no others.
std::string random_secret();
inline constexpr std::size_t random_secret_length = 64;
inline constexpr const char* secret_variable = "COMMGAUGE_SECRET";

}  // namespace commgauge

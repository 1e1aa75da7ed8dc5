// The ranks that run a sweep, arranged in groups, with their communicators.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "measure/job.hpp"

namespace commgauge {

// Disjoint lists of the job's ranks, all of one size. The first holds rank 0.
using Groups = std::vector<std::vector<int>>;

// Groups of `size` ranks that lie `stride` apart. `size * stride` must divide `ranks`.
Groups strided_groups(int ranks, int size, int stride);

// Who runs `op` when all of the job is available. Pairs span two hosts wherever they can.
Groups groups_for(Operation op, const Roster& roster);

// The task with `rank`'s place filled in, or nothing if that rank is in no group.
std::optional<Task> assign(Task task, const Groups& groups, int rank);

class Crew {
 public:
  Crew(Job& job, Groups groups, Path path);
  Crew(const Crew&) = delete;
  Crew& operator=(const Crew&) = delete;
  // Not collective, so that it can run while unwinding. dismiss() is the orderly end.
  ~Crew() = default;
  void dismiss();

  [[nodiscard]] const Groups& groups() const { return groups_; }
  [[nodiscard]] Path path() const { return path_; }
  [[nodiscard]] bool includes_me() const { return own_group_ != nullptr; }

  // The rest is for ranks that are included.
  [[nodiscard]] const std::vector<int>& members() const { return *own_group_; }
  [[nodiscard]] Team team() const { return Team::whole(everyone_.value()); }
  [[nodiscard]] Fabric& fabric() const { return *fabric_; }

 private:
  Job& job_;
  Groups groups_;
  Path path_;
  const std::vector<int>* own_group_ = nullptr;
  std::optional<mpi::Communicator> everyone_;
  std::optional<mpi::Communicator> group_;
  std::unique_ptr<Fabric> fabric_;
};

}  // namespace commgauge

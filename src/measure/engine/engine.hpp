// Hides the back end's type behind one virtual call for each burst of steps.
#pragma once

#include <memory>
#include <vector>

#include "measure/coordination/sync_group.hpp"
#include "measure/engine/workspace.hpp"

namespace commgauge {

// Batches of steps that run with nothing in between.
struct Burst {
  std::vector<std::size_t> steps;  // of each batch; at most `most_batches` of them
  // An untimed step first lines up the ranks, fills queues and spends a shaper's saved credit.
  bool lead_in = false;
  bool apart = true;  // a barrier comes between steps that are timed singly
};

class Engine {
 public:
  Engine(Workspace workspace, Path path) : workspace_(std::move(workspace)), path_(path) {}
  virtual ~Engine() = default;

  // The path that the data really takes.
  [[nodiscard]] Path path() const { return path_; }
  Workspace& workspace() { return workspace_; }

  virtual void load(const Task& task) = 0;
  // This rank's seconds for each batch or, if the task is timed singly, for each step.
  virtual std::vector<double> run(const Burst& burst, const SyncGroup& sync) = 0;
  // What the loaded task's computation takes by itself, which is near its `compute_s`.
  [[nodiscard]] virtual double computation_s() const = 0;

 private:
  Workspace workspace_;
  Path path_;
};

// A library may share out its channels otherwise if each rank talks to one peer at a time.
enum class Traffic : std::uint8_t { any, pairs };

// Holds what is costly to set up for one path among one group of ranks, such as a communicator.
class EngineFactory {
 public:
  virtual ~EngineFactory() = default;
  // Serves every task that differs from this one only in a smaller size, its window or its peer.
  virtual std::unique_ptr<Engine> engine_for(const Task& largest) = 0;

  // For a library that can be given up on and started again. With the same call on `peer`, a byte
  // goes each way. Returns why none came in time, or "". After a failure, all must restart().
  [[nodiscard]] virtual bool can_greet() const { return false; }
  virtual std::string greet(int /*peer*/, double /*deadline_s*/) { return ""; }
  virtual void restart() {}
};

}  // namespace commgauge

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

 private:
  Workspace workspace_;
  Path path_;
};

// Holds what is costly to set up for one path among one group of ranks, such as a communicator.
class EngineFactory {
 public:
  virtual ~EngineFactory() = default;
  // Serves every task that differs from this one only in a smaller size, its window or its peer.
  virtual std::unique_ptr<Engine> engine_for(const Task& largest) = 0;
};

}  // namespace commgauge

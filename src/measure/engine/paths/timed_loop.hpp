// The timed loops. They are templates on pattern and back end, so that a step makes no allocation,
// virtual call or I/O. Ranks line up only while the clock is stopped.
#pragma once

#include <map>
#include <numeric>
#include <stdexcept>

#include <fmt/format.h>
#include "measure/engine/engine.hpp"
#include "measure/patterns/catalogue.hpp"

namespace commgauge {

template <class B>
concept Captures = requires(B backend, void (*enqueue)()) {
  backend.replay(backend.capture(enqueue));
};

// Its computation is work on a device, where that of the others is a wait inside their calls.
template <class B>
concept ComputesOnDevice = requires(B backend) {
  backend.compute_alongside();
};

template <Timed B>
class EngineFor final : public Engine {
 public:
  template <class... Arguments>
  EngineFor(Workspace workspace, Path path, Heartbeat& heartbeat, Arguments&... arguments)
      : Engine(std::move(workspace), path), heartbeat_(heartbeat), backend_(arguments...) {}

  static std::string why_unsupported(const Task& task) {
    const std::string_view backend = title_of(task.path.backend);
    bool runs = false;
    with_pattern(task, [&]<class Pattern>() { runs = RunsOn<Pattern, B>; });
    if (!runs) return fmt::format("{} cannot run {}", backend, name_of(task.op));
    if (task.timing == Timing::graph && !Captures<B>) {
      return fmt::format("--timing graph needs --backend nccl: {} calls cannot be captured",
                         backend);
    }
    return B::why_unsupported(task);
  }

  void load(const Task& task) override {
    task_ = task;
    workspace().load(task, layout_of(task));
    backend_.prepare(task, workspace().arenas());
  }

  std::vector<double> run(const Burst& burst, const SyncGroup& sync) override {
    std::vector<double> seconds;
    with_pattern(task_, [&]<class Pattern>() {
      if constexpr (RunsOn<Pattern, B>) {
        if (task_.timing == Timing::single) seconds = singly<Pattern>(burst, sync);
        if (task_.timing == Timing::queued) seconds = queued<Pattern>(burst, sync);
        if constexpr (Captures<B>) {
          if (task_.timing == Timing::graph) seconds = as_graphs<Pattern>(burst, sync);
        }
      }
    });
    if (seconds.empty()) throw std::logic_error("a run did not ask: " + why_unsupported(task_));
    return seconds;
  }

  [[nodiscard]] double computation_s() const override {
    if constexpr (ComputesOnDevice<B>) return backend_.computation_s();
    return task_.compute_s;
  }

 private:
  template <class Pattern>
  void repeat(std::size_t steps) {
    Ring ring = workspace().ring();
    for (std::size_t i = 0; i < steps; ++i) {
      Pattern::step(backend_, task_, ring.next());
      heartbeat_.beat();
    }
    workspace().ring() = ring;
  }

  template <class Pattern>
  void lead_in(const Burst& burst) {
    if (burst.lead_in) Pattern::step(backend_, task_, workspace().ring().previous());
  }

  template <class RunBatch>
  std::vector<double> time_batches(const Burst& burst, RunBatch run_batch) {
    backend_.mark(0);
    for (std::size_t i = 0; i < burst.steps.size(); ++i) {
      run_batch(burst.steps[i]);
      backend_.mark(i + 1);
    }
    backend_.finish();
    std::vector<double> seconds(burst.steps.size());
    for (std::size_t i = 0; i < seconds.size(); ++i)
      seconds[i] = backend_.seconds_between(i, i + 1);
    return seconds;
  }

  template <class Pattern>
  std::vector<double> queued(const Burst& burst, const SyncGroup& sync) {
    sync.barrier();
    lead_in<Pattern>(burst);
    return time_batches(burst, [&](std::size_t steps) { repeat<Pattern>(steps); });
  }

  // The barrier keeps one operation from overlapping the next. A pair needs none: each of its
  // steps ends with a reply.
  template <class Pattern>
  std::vector<double> singly(const Burst& burst, const SyncGroup& sync) {
    std::vector<double> seconds(std::reduce(burst.steps.begin(), burst.steps.end()));
    const bool separate = burst.apart && family_of(task_.op) != Family::pair;
    sync.barrier();
    lead_in<Pattern>(burst);
    backend_.finish();
    for (double& step_s : seconds) {
      if (separate) sync.barrier();
      backend_.mark(0);
      repeat<Pattern>(1);
      if constexpr (ComputesOnDevice<B>) backend_.compute_alongside();
      backend_.mark(1);
      backend_.finish();
      step_s = backend_.seconds_between(0, 1);
    }
    return seconds;
  }

  template <class Pattern>
  std::vector<double> as_graphs(const Burst& burst, const SyncGroup& sync) {
    using Graph = decltype(backend_.capture([] {}));
    std::map<std::size_t, Graph> graphs;
    for (const std::size_t steps : burst.steps) {
      if (graphs.contains(steps)) continue;
      graphs.emplace(steps, backend_.capture([&] { repeat<Pattern>(steps); }));
    }
    sync.barrier();
    if (burst.lead_in) backend_.replay(graphs.begin()->second);
    return time_batches(burst, [&](std::size_t steps) { backend_.replay(graphs.at(steps)); });
  }

  Heartbeat& heartbeat_;
  Task task_;
  B backend_;
};

}  // namespace commgauge

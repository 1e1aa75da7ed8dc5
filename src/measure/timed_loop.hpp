// The timed loops. They are templates on pattern and back end, so that a step makes no allocation,
// virtual call or I/O.
#pragma once

#include <map>
#include <numeric>
#include <stdexcept>

#include "measure/engine.hpp"
#include "measure/patterns/catalogue.hpp"

namespace commgauge {

template <class B>
concept Captures = requires(B backend, void (*enqueue)()) {
  backend.replay(backend.capture(enqueue));
};

template <Timed B>
class EngineFor final : public Engine {
 public:
  template <class... Arguments>
  EngineFor(Workspace workspace, Path path, Heartbeat& heartbeat, Arguments&... arguments)
      : Engine(std::move(workspace), path), heartbeat_(heartbeat), backend_(arguments...) {}

  void load(const Task& task) override {
    task_ = task;
    workspace().load(task);
    backend_.prepare(task, workspace().arenas());
  }

  std::vector<double> run(const Burst& burst, const Team& team) override {
    std::vector<double> seconds;
    with_pattern(task_.op, [&]<class Pattern>() {
      if constexpr (requires { Pattern::step(backend_, task_, Buffers{}); }) {
        seconds = task_.timing == Timing::single  ? singly<Pattern>(burst, team)
                  : task_.timing == Timing::graph ? as_graphs<Pattern>(burst, team)
                                                  : queued<Pattern>(burst, team);
      } else {
        throw std::logic_error("this back end cannot run " + describe(task_));
      }
    });
    return seconds;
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
  std::vector<double> queued(const Burst& burst, const Team& team) {
    team.barrier();
    lead_in<Pattern>(burst);
    return time_batches(burst, [&](std::size_t steps) { repeat<Pattern>(steps); });
  }

  // The barrier keeps one operation from overlapping the next. A pair needs none: each of its
  // steps ends with a reply.
  template <class Pattern>
  std::vector<double> singly(const Burst& burst, const Team& team) {
    std::vector<double> seconds(std::reduce(burst.steps.begin(), burst.steps.end()));
    const bool separate = family_of(task_.op) != Family::pair;
    team.barrier();
    lead_in<Pattern>(burst);
    backend_.finish();
    for (double& step_s : seconds) {
      if (separate) team.barrier();
      backend_.mark(0);
      repeat<Pattern>(1);
      backend_.mark(1);
      backend_.finish();
      step_s = backend_.seconds_between(0, 1);
    }
    return seconds;
  }

  template <class Pattern>
  std::vector<double> as_graphs(const Burst& burst, const Team& team) {
    if constexpr (Captures<B>) {
      using Graph = decltype(backend_.capture([] {}));
      std::map<std::size_t, Graph> graphs;
      for (const std::size_t steps : burst.steps) {
        if (graphs.contains(steps)) continue;
        graphs.emplace(steps, backend_.capture([&] { repeat<Pattern>(steps); }));
      }
      team.barrier();
      if (burst.lead_in) backend_.replay(graphs.begin()->second);
      return time_batches(burst, [&](std::size_t steps) { backend_.replay(graphs.at(steps)); });
    } else {
      throw std::logic_error("this back end has no graphs");
    }
  }

  Heartbeat& heartbeat_;
  Task task_;
  B backend_;
};

}  // namespace commgauge

#include "measure/copies.hpp"

#include <algorithm>

#include "measure/crew.hpp"
#include "measure/sampling.hpp"

namespace commgauge {
namespace {

constexpr Bytes copy_bytes = 64 * mebibyte;

Outcome measure_copy(Job& job, const Crew& crew, const Task& task, const Effort& effort,
                     double budget_s) {
  const std::unique_ptr<Engine> engine = crew.fabric().engine_for(task);
  const Site site{job, *engine, Team::alone(job.control), crew.members()};
  Trial trial(site, task, effort, 0);
  trial.verify(effort.checks);
  trial.warm_up(batch_seconds(budget_s));
  return sample_until(trial, site, effort, budget_s);
}

}  // namespace

void measure_copies(Job& job, const Method& method, double budget_s) {
  const Path path{BackendKind::cuda, MemoryKind::cuda};
  Crew crew(job, strided_groups(job.ranks(), 1, 1), path);
  const auto turns = static_cast<int>(
      std::ranges::max(job.roster.ranks_by_host(), {}, &std::vector<int>::size).size());
  for (const Operation op : {Operation::host_to_device, Operation::device_to_host}) {
    Task task = method.task(op, path);
    task.bytes = copy_bytes;
    task.ranks = 1;
    job.recorder.attempt({{record_of(task), {}}});
    Outcome outcome;
    for (int turn = 0; turn < turns; ++turn) {
      if (turn == job.self.local_rank) {
        outcome = measure_copy(job, crew, task, method.effort, budget_s / turns / 2);
      }
      job.lockstep.drain();
    }
    std::vector<Record> records;
    for (const Outcome& theirs : job.control.gather_value(outcome)) {
      const int rank = static_cast<int>(records.size());
      Record& record = records.emplace_back(record_of(theirs, job.roster));
      record.nodes = 1;
      record.src = record.dst = job.roster.endpoint(rank, true);
    }
    job.recorder.commit(std::move(records));
  }
  crew.dismiss();
}

}  // namespace commgauge

#include "cli/measuring/run_log.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "cli/output/output.hpp"
#include "cli/output/progress.hpp"
#include "commgauge/error.hpp"
#include "formats/redaction.hpp"
#include "measure/coordination/clock.hpp"
#include "results/text.hpp"

namespace commgauge::cli {
namespace {

constexpr std::size_t most_corruptions_said = 20;

}  // namespace

void RunLog::open(Provenance run, const std::function<std::optional<OutputFile>()>& name) {
  if (!enabled_) return;
  const std::scoped_lock lock(mutex_);
  run.notes = std::move(results_.provenance[0].notes);
  redact(run);
  results_.provenance[0] = std::move(run);
  if (const auto path = file_ ? std::nullopt : name()) file_.emplace(*path);
  if (file_) results_.provenance[0].source.path = file_->file().path();
  if (file_) file_->save(results_, false);
  open_ = true;
}

void RunLog::plan(std::vector<PlannedStage> stages) {
  const std::scoped_lock lock(mutex_);
  if (open_) results_.provenance[0].plan = std::move(stages);
}

void RunLog::stage(const std::string& name) {
  if (!enabled_) return;
  if (options_.prints_stages && !options_.quiet) say(name);
  progress::stage(name);
}

void RunLog::progress(const std::string& detail) {
  if (enabled_) progress::detail(detail);
}

void RunLog::share_done(double share) {
  if (enabled_) progress::share_done(share);
}

// Simulated seconds say nothing about how long the user must wait.
void RunLog::budget_left(double seconds) {
  if (enabled_ && !is_simulated()) progress::budget_left(seconds);
}

void RunLog::caution(const std::string& text) {
  if (enabled_ && !options_.quiet) say(text);
}

void RunLog::note(const std::string& text) {
  if (!enabled_) return;
  const std::scoped_lock lock(mutex_);
  std::vector<std::string>& notes = results_.provenance[0].notes;
  if (std::ranges::count(notes, text) > 0) return;
  notes.push_back(text);
  if (options_.print_notes) say(text);
}

void RunLog::routes(std::vector<std::vector<Route>> by_rank) {
  const std::scoped_lock lock(mutex_);
  for (std::size_t i = 0; open_ && i < by_rank.size(); ++i)
    results_.provenance[0].ranks.at(i).routes = std::move(by_rank[i]);
}

void RunLog::soak(Soak so_far) {
  const std::scoped_lock lock(mutex_);
  if (!open_) return;
  std::vector<Soak>& soaks = results_.provenance[0].soaks;
  std::erase_if(soaks, [&](const Soak& soak) {
    return soak.memory == so_far.memory && soak.backend == so_far.backend &&
           soak.nodes == so_far.nodes;
  });
  soaks.push_back(std::move(so_far));
  save_if_due();
}

void RunLog::attempt(std::vector<Attempt> attempts) {
  const std::scoped_lock lock(mutex_);
  if (open_) attempts_ = std::move(attempts);
}

void RunLog::replace_unfinished(std::vector<Record> records) {
  attempts_.clear();
  results_.records.resize(committed_);
  std::ranges::move(records, std::back_inserter(results_.records));
}

void RunLog::revise(std::vector<Record> records) {
  const std::scoped_lock lock(mutex_);
  if (!open_) return;
  replace_unfinished(std::move(records));
  save_if_due();
}

void RunLog::commit(std::vector<Record> records) {
  const std::scoped_lock lock(mutex_);
  if (!open_) return;
  for (const Record& record : records) {
    if (record.status != Status::corrupt || ++corrupt_ > most_corruptions_said) continue;
    say(fmt::format("corrupt data in {} of {} bytes: {}", name_of(record.op), record.bytes,
                    record.reason));
  }
  replace_unfinished(std::move(records));
  committed_ = results_.records.size();
  save_if_due();
}

void RunLog::add_disturbances(std::vector<RankInfo> by_rank) {
  const std::scoped_lock lock(mutex_);
  for (std::size_t i = 0; open_ && i < by_rank.size(); ++i) {
    RankInfo& rank = results_.provenance[0].ranks.at(i);
    rank.counters = std::move(by_rank[i].counters);
    rank.processor = by_rank[i].processor;
  }
}

// A failed save must not end the measuring: the next may work, and the results are still printed.
void RunLog::save() {
  const std::chrono::duration<double> elapsed = Clock::now() - started_;
  results_.provenance[0].duration_s = std::round(elapsed.count() * 1e3) / 1e3;
  if (!file_) return;
  try {
    file_->save(results_, is_complete(results_));
    save_failed_ = false;
  } catch (const InputError& error) {
    if (!std::exchange(save_failed_, true)) say(error.what());
  }
}

// Saving takes at most a twentieth of the run, however large the file grows.
void RunLog::save_if_due() {
  const Clock::time_point start = Clock::now();
  if (start < next_save_) return;
  save();
  next_save_ = start + 20 * (Clock::now() - start);
}

void RunLog::record_attempts(const Ending& ending) {
  const auto is_stuck = [&](int rank) {
    return std::ranges::binary_search(ending.stuck_ranks, rank);
  };
  for (Attempt& attempt : attempts_) {
    if (!attempt.ranks.empty() && std::ranges::none_of(attempt.ranks, is_stuck)) continue;
    attempt.record.status = ending.state == RunState::timeout ? Status::timeout : Status::failed;
    attempt.record.reason = first_line(results_.provenance[0].state_detail);
    results_.records.push_back(attempt.record);
  }
}

std::optional<RunLog::Closed> RunLog::close(const std::optional<Ending>& early_end) {
  const std::scoped_lock lock(mutex_);
  if (!std::exchange(open_, false)) return std::nullopt;
  Provenance& run = results_.provenance[0];
  run.state = early_end ? early_end->state : RunState::complete;
  if (early_end) {
    run.state_detail = early_end->detail;
    run.silent_hosts = early_end->silent_hosts;
    redact(run);
    if (early_end->state != RunState::interrupted) record_attempts(*early_end);
  }
  save();
  return Closed{results_, save_failed_ || !file_ ? std::nullopt : std::optional(file_->place()),
                save_failed_};
}

}  // namespace commgauge::cli

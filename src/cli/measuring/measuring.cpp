#include "cli/measuring/measuring.hpp"

#include <fmt/chrono.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <ctime>

#include "cli/measuring/launches.hpp"
#include "cli/output/exit_code.hpp"
#include "commgauge/formats.hpp"
#include "measure/job/survey.hpp"

namespace commgauge::cli {
namespace {

// In place of an exit code, on a rank that has no part in the run.
constexpr int left_out = -1;

std::string utc_now() {
  const std::time_t now = std::time(nullptr);
  std::tm parts{};
  gmtime_r(&now, &parts);
  return fmt::format("{:%Y-%m-%dT%H:%M:%SZ}", parts);
}

}  // namespace

void keep_rails_apart(const ScheduleOptions& schedule) {
  if (schedule.endpoints == Endpoints::rails) setenv("UCX_MAX_RNDV_RAILS", "1", 0);
}

void note_if_one_host(RankContext& context) {
  if (context.roster.hosts().size() > 1) return;
  context.recorder.note("All ranks are on one host: no network was tested.");
}

LocalLaunch MeasuringCommand::local_launch() const {
  return {options_.ranks, options_.gpu.demands_gpu()};
}

int MeasuringCommand::conclude(const Results& results) const {
  print_results(results, options_.output);
  const auto any = [&](Status status) {
    return std::ranges::count(results.records, status, &Record::status) > 0;
  };
  if (any(Status::corrupt)) return exit_fault;
  return any(Status::failed) || !any(Status::ok) ? exit_no_answer : exit_ok;
}

int MeasuringCommand::run() {
  validate_run_flags(options_);
  const LocalLaunch local = local_launch();
  if (options_.ranks.value_or(local.least_ranks) < local.least_ranks) {
    throw InputError("a single rank has nobody to communicate with; give --np 2 or more");
  }
  const auto launch = detect_launcher();
  if (!launch || launch->rank == 0) before_launch();
  // A shell inside a job step of one task is a place to launch from, not a rank.
  const bool inside_a_shell = launch && options_.ranks && (launch->size == 1 || launch->foreign);
  if (!launch || (inside_a_shell && !is_launched_locally())) {
    return options_.launches > 1 ? launch_repeatedly(local) : launch_locally(line_, local);
  }
  if (options_.launches > 1) {
    options_.out = file_of_this_launch();
    is_one_of_several_ = true;
  }
  if (launch->foreign && launch->size > 1) throw InputError(wrong_launcher(*launch));
  return run_rank(*launch);
}

int MeasuringCommand::launch_repeatedly(const LocalLaunch& local) {
  prepare();
  const auto out = options_.out ? options_.out : default_out();
  const Launches launches = collect_launches(line_, local, options_.launches, out, options_.quiet);
  if (launches.results.provenance.empty()) return launches.code;
  const int code = conclude(launches.results);
  if (const auto& saved = launches.saved)
    accompany(launches.results, is_directory(*saved) ? *saved / "launches.json" : *saved);
  flush_output();
  return code == exit_ok ? launches.code : code;
}

int MeasuringCommand::run_rank(const Launcher& launch) {
  std::signal(SIGPIPE, SIG_IGN);  // a closed pipe must not cost the result file
  log_.emplace(RunLog::Options{options_.quiet, errors_reach_a_terminal(),
                               options_.output.format != Format::table && !is_one_of_several_});
  Watchdog watchdog({options_.timeout_s, launch.rank, launch.size,
                     options_.out.value_or("commgauge").string(), launch.job,
                     [this](const Ending& ending) { return end_early(ending); }});
  const bool may_use_gpus = local_launch().wants_gpus && has_gpu_driver();
  int code = exit_no_answer;
  try {
    code = run_job(launch, watchdog, join_job(options_.thread_multiple, may_use_gpus, watchdog));
    if (code == left_out) {
      agreed_code_ = code = exit_fault;
    } else {
      agreed_code_ = code;
      if (code != exit_ok) watchdog.hurry(3);
    }
    leave_job(watchdog);
  } catch (const std::exception& error) {
    // Only this rank knows, so no collective may follow.
    while (watchdog.has_given_up()) pause();
    const std::string detail = fmt::format("rank {} failed: {}", launch.rank, error.what());
    say(detail);
    watchdog.leave_word(detail);
    abort_job(end_early({RunState::failed, detail, {}, {}}));
  }
  return is_launched_locally() ? exit_ok : code;
}

void MeasuringCommand::require_right_launch(const Launcher& launch, int world_size) const {
  if (world_size == 1 && (launch.size > 1 || launch.rank > 0)) {
    throw InputError(wrong_launcher(launch));
  }
  if (world_size < local_launch().least_ranks) {
    throw InputError(
        "a single rank has nobody to communicate with; launch two or more, or give --np");
  }
  if (options_.ranks.value_or(world_size) != world_size) {
    throw InputError(fmt::format("--np is {}, but the launcher started {} ranks; leave out --np",
                                 options_.ranks.value_or(0), world_size));
  }
}

void MeasuringCommand::start(RankContext& context, bool has_threads) {
  if (options_.thread_multiple && !has_threads) {
    throw Unavailable("this MPI does not provide MPI_THREAD_MULTIPLE");
  }
  on_first_rank(context, [&] {
    if (options_.out) require_writable(*options_.out);
    prepare();
  });
  context.sysfs = options_.sysfs;
  plan(context);
  Provenance run = survey(context);
  on_first_rank(context, [&] { open_log(std::move(run)); });
}

void MeasuringCommand::open_log(Provenance run) {
  run.version = COMMGAUGE_VERSION;
  run.command = line_;
  run.started = utc_now();
  if (options_.thread_multiple) run.libraries["mpi_thread_level"] = "multiple";
  complete(run);
  log().enable();
  log().open(std::move(run), [this] { return options_.out ? options_.out : default_out(); });
}

int MeasuringCommand::run_job(const Launcher& launch, Watchdog& watchdog,
                              const Membership& membership) {
  watchdog.expect({"start-up (first messages between the ranks)"});
  const Control& world = *membership.world;
  bool speaks = world.size() == 1 ? launch.rank == 0 : world.rank() == 0;
  const auto refuse = [&](const std::exception& error, int code) {
    if (speaks) {
      log().close(std::nullopt);
      say(error.what());
      hand_over_exit_code(code);
    } else if (world.size() == 1) {
      sleep(1);  // nothing else keeps the launcher from killing the one that speaks
    }
    return code;
  };

  std::unique_ptr<Control> control;
  std::optional<RankContext> context;
  try {
    require_right_launch(launch, world.size());
    control = gather_ranks(world, watchdog, launch);
    if (!control) return left_out;
    speaks = control->rank() == 0;
    if (speaks) log().enable();
    start(context.emplace(*control, watchdog, log()), membership.has_threads);
  } catch (const InputError& error) {
    return refuse(error, exit_usage);
  } catch (const Unavailable& error) {
    return refuse(error, exit_no_answer);
  }
  measure(*context);
  log().add_counters(gather_counter_rises(*context));
  share_routes(*context);
  if (is_simulated())
    log().note(fmt::format("This run was simulated, and took {:.4g} s of simulated time.",
                           context->elapsed_s()));

  watchdog.expect({"saving the results"});
  const int code = speaks ? finish(std::nullopt) : exit_ok;
  if (speaks) agreed_code_ = code;
  return static_cast<int>(context->max(code));
}

// Results are saved and printed before leaving the job, which can hang.
int MeasuringCommand::finish(const std::optional<Ending>& early_end) {
  const std::scoped_lock lock(finishing_);
  int code = exit_no_answer;
  if (const auto closed = log().close(early_end)) {
    code = is_one_of_several_ ? exit_ok : conclude(closed->results);
    if (code == exit_ok && (early_end || closed->save_failed)) code = exit_no_answer;
    if (closed->saved && !is_one_of_several_ && (early_end || !options_.quiet || !options_.out)) {
      say(fmt::format("{} saved in {}", early_end ? "incomplete results" : "results",
                      closed->saved->string()));
    }
    if (closed->saved && !is_one_of_several_) accompany(closed->results, *closed->saved);
    try {
      flush_output();
    } catch (const std::runtime_error& error) {
      say(error.what());
      if (code == exit_ok) code = exit_no_answer;
    }
    hand_over_exit_code(code);
  }
  return code;
}

// A fault that is reported outranks a run that did not finish, and a shut-down that hangs.
int MeasuringCommand::end_early(const Ending& ending) {
  const int own = finish(ending);
  const int code = agreed_code_ > exit_ok ? agreed_code_.load() : own;
  if (agreed_code_ >= exit_ok || ending.state != RunState::interrupted) hand_over_exit_code(code);
  return code;
}

}  // namespace commgauge::cli

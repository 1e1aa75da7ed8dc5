#include "cli/measuring/measuring.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <iostream>
#include <thread>

#include "cli/measuring/launches.hpp"
#include "cli/output/exit_code.hpp"
#include "cli/output/terminal.hpp"
#include "commgauge/formats.hpp"
#include "host/hardware.hpp"
#include "host/processor.hpp"
#include "measure/job/survey.hpp"
#include "results/runs.hpp"
#include "system/console.hpp"

namespace commgauge::cli {
namespace {

// The command, without the flags that may differ from host to host.
std::string purpose_of(const CommandLine& line) {
  constexpr std::array own_flags{"--node-name",     "--sysfs",  "--port", "--timeout",
                                 "--out",           "--format", "--unit", "--topology",
                                 "--healthy-hosts", "--from"};
  std::string purpose = COMMGAUGE_VERSION;
  for (std::size_t i = 1; i < line.size(); ++i) {
    const std::string name = line[i].substr(0, line[i].find('='));
    if (std::ranges::count(own_flags, name) > 0) {
      if (name == line[i]) ++i;
    } else if (name != "--quiet" && name != "--json" && name != "--verbose" && name != "-v") {
      purpose += ' ' + line[i];
    }
  }
  return fmt::to_string(std::hash<std::string>{}(purpose));
}

// The reader of logs looks only at the start of a file. This line tells it that results follow,
// however much the libraries print before them.
void announce_printed_results(const RunOptions& options) {
  const bool is_for_a_log = options.has_no_file || !variable("NCCL_DEBUG").empty();
  if (is_for_a_log && options.output.format == Format::json && !options.quiet)
    say("the results will follow on standard output");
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
  return any(Status::failed) || any(Status::timeout) || !any(Status::ok) ? exit_no_answer : exit_ok;
}

int MeasuringCommand::run() {
  options_.quiet = is_quiet;
  settle_run_flags(options_);
  LocalLaunch local = local_launch();
  local.library = library_for(options_);
  if (options_.ranks.value_or(local.least_ranks) < local.least_ranks) {
    throw InputError("a single rank has nobody to communicate with; give --np 2 or more");
  }
  const auto launch = launcher_for(options_);
  // A shell inside a pod, or a job step of one task, is a place to launch from, not a rank.
  const bool inside_a_shell =
      launch && options_.ranks &&
      (launch->size == 1 ||
       (local.library == BackendKind::mpi ? is_foreign_to_mpi(*launch) : launch->may_be_inherited));
  if (!launch || (inside_a_shell && !is_launched_locally())) {
    return options_.launches > 1 ? launch_repeatedly(local) : launch_locally(line_, local);
  }
  if (options_.launches > 1) {
    options_.out = file_of_this_launch();
    is_one_of_several_ = true;
  }
  return run_rank(*launch);
}

std::optional<OutputFile> MeasuringCommand::result_file() const {
  const auto path = options_.out || options_.has_no_file ? options_.out : default_out();
  if (!path) return std::nullopt;
  return OutputFile(files, "--out", *path, OutputKind::results);
}

int MeasuringCommand::launch_repeatedly(const LocalLaunch& local) {
  files.require_safe_outputs();
  prepare();
  const Launches launches = collect_launches(line_, local, result_file(), options_);
  if (launches.results.provenance.empty()) return launches.code;
  const int code = conclude(launches.results);
  if (const auto& saved = launches.saved) {
    accompany(launches.results,
              is_directory(saved->path())
                  ? saved->companion(saved->path() / "launches.json", OutputKind::results)
                  : *saved);
  }
  flush_output();
  return code == exit_ok ? launches.code : code;
}

std::unique_ptr<Membership> MeasuringCommand::membership_for(const Launcher& launch) const {
  const JoinRequest request{.launcher = launch,
                            .host = options_.node_name,
                            .timeout_s = options_.timeout_s,
                            .folder_prefix = options_.out.value_or("commgauge").string(),
                            .wants_threads = options_.thread_multiple,
                            .may_use_gpus = local_launch().wants_gpus && has_gpu_driver(),
                            .purpose = purpose_of(line_),
                            .port = options_.port,
                            .judges_links = options_.judges_links};
  return library_for(options_) == BackendKind::mpi ? mpi_membership(request)
                                                   : gloo_membership(request);
}

void MeasuringCommand::show_progress(std::optional<ProgressDisplay>& display,
                                     Watchdog& watchdog) const {
  if (options_.quiet || display) return;
  progress::begin("starting the ranks");
  display.emplace(ProgressDisplay::Options{
      .has_thread = !is_simulated(),
      .series = is_one_of_several_ ? series_of_this_launch() : std::nullopt,
      .find_holdup = [&watchdog]() -> std::optional<Holdup> {
        const auto wait = watchdog.long_wait();
        if (!wait) return std::nullopt;
        return Holdup{wait->what, wait->waited_s, wait->timeout_in_s};
      }});
}

int MeasuringCommand::run_rank(const Launcher& launch) {
  std::signal(SIGPIPE, SIG_IGN);  // a closed pipe must not cost the result file
  log_.emplace(RunLog::Options{options_.quiet, options_.output.is_verbose,
                               options_.output.format != Format::table && !is_one_of_several_});
  const std::unique_ptr<Membership> membership = membership_for(launch);
  Watchdog watchdog(*membership,
                    {options_.timeout_s, launch, options_.node_name.value_or(host_name()),
                     [this](const Ending& ending) { return end_early(ending); }});
  std::optional<ProgressDisplay> display;
  if (launch.rank == 0 && !is_simulated()) show_progress(display, watchdog);
  if (launch.rank > 0 && !options_.quiet && reaches_a_terminal(STDERR_FILENO))
    console().share_terminal();
  // No rank can know what the others saw, so each speaks.
  const auto stay_out = [&](const std::exception& error, int code) {
    say(error.what());
    hand_over_exit_code(code);
    return code;
  };
  std::unique_ptr<Control> world;
  std::optional<int> code;
  try {
    world = membership->join(watchdog);
    code = run_job(launch, watchdog, *membership, *world, display);
    world.reset();
    agreed_code_ = code.value_or(exit_fault);
    if (code > exit_ok) watchdog.hurry(3);
    code = membership->leave(watchdog, code);
  } catch (const std::exception& error) {
    if (!world && dynamic_cast<const InputError*>(&error) != nullptr)
      return stay_out(error, exit_usage);
    if (!world && dynamic_cast<const Unavailable*>(&error) != nullptr)
      return stay_out(error, exit_no_answer);
    watchdog.fail(fmt::format("rank {} failed: {}", launch.rank, error.what()));
  }
  return is_launched_locally() ? exit_ok : code.value_or(exit_fault);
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

void MeasuringCommand::start(RankContext& context) {
  on_first_rank(context, [&] {
    files.require_safe_outputs();
    if (options_.out) result_file().value().require_safe();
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
  const std::vector<std::string> hosts = run.hosts;
  log().enable();
  log().open(std::move(run), [this] { return result_file(); });
  begin(hosts);
}

std::optional<int> MeasuringCommand::run_job(const Launcher& launch, Watchdog& watchdog,
                                             const Membership& membership, const Control& world,
                                             std::optional<ProgressDisplay>& display) {
  watchdog.expect({"start-up (first messages between the ranks)"});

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
    control = gather_ranks(world, membership, watchdog, launch);
    speaks = control && control->rank() == 0;
    if (!speaks) display.reset();
    if (!control) return std::nullopt;
    if (speaks) {
      log().enable();
      show_progress(display, watchdog);
      announce_printed_results(options_);
    }
    start(context.emplace(membership, *control, watchdog, log()));
  } catch (const InputError& error) {
    return refuse(error, exit_usage);
  } catch (const Unavailable& error) {
    return refuse(error, exit_no_answer);
  }
  std::optional<ProcessorWatch> watch;
  if (!is_simulated()) watch.emplace();
  progress::begin("measuring");
  measure(*context);
  progress::begin("saving and analysing the results");
  log().add_disturbances(
      gather_disturbances(*context, watch ? std::optional(watch->finish()) : std::nullopt));
  share_routes(*context);
  if (is_simulated())
    log().note(
        fmt::format("This run was simulated, and took {:.4g} s of simulated time.", now_s()));

  watchdog.expect({"saving the results"});
  const int code = speaks ? finish(std::nullopt) : exit_ok;
  if (speaks) agreed_code_ = code;
  progress::begin("shutting down");
  return static_cast<int>(context->max(code));
}

// Results are saved and printed before leaving the job, which can hang.
int MeasuringCommand::finish(const std::optional<Ending>& early_end) {
  const std::scoped_lock lock(finishing_);
  int code = exit_no_answer;
  if (const auto closed = log().close(early_end)) {
    code = is_one_of_several_ ? exit_ok : conclude(closed->results);
    std::cout.flush();
    // A launcher passes on each stream by itself, and would put the next message inside the table.
    if (options_.output.format == Format::table && !is_simulated())
      std::this_thread::sleep_for(std::chrono::milliseconds(30));
    if (code == exit_ok && (early_end || closed->save_failed)) code = exit_no_answer;
    if (early_end && early_end->lost_a_rank()) code = exit_no_answer;
    if (closed->saved && !is_one_of_several_ && (early_end || !options_.quiet || !options_.out)) {
      say(fmt::format("{} saved in {}", early_end ? "incomplete results" : "results",
                      closed->saved->path().string()));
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
  progress::silence();
  const int own = finish(ending);
  const int code = agreed_code_ > exit_ok ? agreed_code_.load() : own;
  if (agreed_code_ >= exit_ok || ending.state != RunState::interrupted) hand_over_exit_code(code);
  return code;
}

}  // namespace commgauge::cli

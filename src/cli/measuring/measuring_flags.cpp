#include "cli/flags/diagnose_flags.hpp"
#include "cli/measuring/measuring.hpp"

namespace commgauge::cli {

void declare_gpu_flags(Flags& flags, RunOptions& options) {
  GpuRequest& gpu = options.gpu;
  flags.section("Libraries and GPUs");
  flags.value("--backend", "mpi|nccl|gloo",
              "What carries the data; gloo,nccl is NCCL with no MPI to start it",
              [&](const std::string& text) {
                const bool is_both = text == "gloo,nccl";
                gpu.backend = is_both ? BackendKind::nccl : parse_backend(text);
                options.library = is_both                         ? BackendKind::gloo
                                  : is_host_library(*gpu.backend) ? gpu.backend
                                                                  : std::nullopt;
              });
  flags.memory(gpu.memory);
  flags.toggle("--stage", "Copy through pinned memory even if MPI is CUDA-aware", gpu.stage);
  flags.toggle("--share-gpu", "Let several ranks use one GPU, for testing", gpu.share);
  flags.value("-g,--ngpus", "1", "GPUs for each rank; only 1", [](const std::string& text) {
    if (text != "1") throw InputError("each rank drives one GPU; start one rank for each instead");
  });
}

void declare_run_flags(Flags& flags, RunOptions& options, const std::string& default_budget,
                       Format last, std::span<const Format> more) {
  flags.section("The run");
  flags.value("--out", "FILE", "Save the results here as the run goes; - prints them instead",
              [&](const std::string& path) { options.out = path; });
  flags.output(options.output, last, more);
  flags.value("--budget", "SECONDS", "Time to spend measuring (" + default_budget + ")",
              [&](const std::string& text) { options.budget_s = parse_duration(text); });
  flags.value("--timeout", "SECONDS", "Give up after this long without progress (60)",
              [&](const std::string& text) { options.timeout_s = parse_duration(text); });
  flags.value("--np", "N", "Ranks to start when run without mpirun or srun",
              [&](const std::string& text) { options.ranks = parse_count(text, 1, 4096); });
  flags.value("--launches", "N", "Launch N times, for compare; only without mpirun or srun",
              [&](const std::string& text) { options.launches = parse_count(text, 1, 1000); });
  flags.value("--port", "N", "Where the ranks meet without MPI (the one after MASTER_PORT)",
              [&](const std::string& text) { options.port = parse_count(text, 1, 65535); });
  declare_node_name_flag(flags, options.node_name);
  flags.toggle("--thread-multiple", "Initialise MPI with MPI_THREAD_MULTIPLE",
               options.thread_multiple);
  flags.toggle("--quiet", "Show no progress", options.quiet);
}

void declare_count_flags(Flags& flags, Method& method, const char* window_help) {
  flags.section("Method");
  flags.value("-n,--iters", "N", "Time exactly N steps, instead of stopping at 2% precision",
              [&](const std::string& text) {
                method.effort.iterations = parse_count<std::uint64_t>(text, 1);
              });
  flags.value("-w,--warmup_iters", "N", "Untimed steps at each size (as needed)",
              [&](const std::string& text) {
                method.effort.warmups = parse_count<std::uint64_t>(text, 0);
              });
  flags.value("--window", "N", window_help,
              [&](const std::string& text) { method.window = parse_count(text, 1, 65536); });
}

void declare_method_flags(Flags& flags, Method& method, const char* window_help) {
  declare_count_flags(flags, method, window_help);
  flags.value("-c,--check", "N", "Verified steps at each size; 0 verifies nothing (1)",
              [&](const std::string& text) { method.effort.checks = parse_count(text, 0); });
  flags.choice<BufferPolicy>("--buffers", "Keep the same buffers, or outrun the caches",
                             method.buffers);
  flags.choice<Timing>("--timing", "Back to back, one at a time, or as CUDA graphs", method.timing);
  flags.toggle("--async", "Use MPI's non-blocking calls, timed to completion", method.async);
}

void declare_schedule_flags(Flags& flags, ScheduleOptions& schedule) {
  flags.section("Pairs");
  flags.choice<Endpoints>("--endpoints", "What is paired (hosts; on one host, its ranks)",
                          schedule.endpoints);
  flags.choice<LinkPattern>("--pattern", "Every pair, or the first endpoint with each other (all)",
                            schedule.pattern);
  flags.toggle("--serial", "Measure one pair at a time", schedule.serial);
  flags.value("--rounds", "K", "Measure only K rounds of pairs, for very large clusters",
              [&](const std::string& text) { schedule.rounds = parse_count(text, 1); });
}

std::optional<Launcher> launcher_for(const RunOptions& options) {
  if (options.library == BackendKind::mpi) return detect_launcher(Preferred::mpi);
  return detect_launcher(options.library || !has_mpi() ? Preferred::variables
                                                       : Preferred::innermost);
}

BackendKind library_for(const RunOptions& options) {
  const std::optional<Launcher> launch = launcher_for(options);
  // With --np, a shell in a pod starts new ranks.
  const bool lacks_mpirun = launch && launch->kind == Launcher::Kind::variables &&
                            !(options.ranks && launch->may_be_inherited);
  const BackendKind library =
      options.library.value_or(lacks_mpirun || !has_mpi() ? BackendKind::gloo : BackendKind::mpi);
  if (library == BackendKind::mpi && !has_mpi())
    throw InputError(
        "this build has no MPI; leave out --backend mpi, and Gloo carries the traffic");
  if (library == BackendKind::gloo && !has_gloo()) {
    throw InputError(
        "this build has no Gloo, and so runs only under an MPI launcher; for torchrun, Kubernetes "
        "or "
        "plain srun, install Gloo (Debian: libgloo-dev) and build again");
  }
  return library;
}

void settle_run_flags(RunOptions& options) {
  options.node_name = node_name(options.node_name);
  if (options.out == "-") {
    options.out.reset();
    options.has_no_file = true;
    if (options.output.format == Format::table) options.output.format = Format::json;
  }
  if (options.gpu.backend == BackendKind::nccl && options.gpu.memory == MemoryKind::host) {
    throw InputError("NCCL cannot use ordinary host memory; give --memory cuda or pinned");
  }
}

void require_timing(const RunOptions& options) {
  require_support(options.method.task(
      Operation::latency,
      {options.gpu.backend == BackendKind::nccl ? BackendKind::nccl : library_for(options)}));
}

}  // namespace commgauge::cli

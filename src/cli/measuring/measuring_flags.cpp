#include "cli/flags/diagnose_flags.hpp"
#include "cli/measuring/measuring.hpp"

namespace commgauge::cli {

void declare_gpu_flags(Flags& flags, RunOptions& options) {
  GpuRequest& gpu = options.gpu;
  flags.section("Libraries and GPUs");
  flags.value("--backend", "mpi|nccl|gloo",
              "The library that carries the data. Give gloo,nccl to use NCCL without MPI",
              [&](const std::string& text) {
                const bool is_both = text == "gloo,nccl";
                gpu.backend = is_both ? BackendKind::nccl : parse_backend(text);
                options.library = is_both                         ? BackendKind::gloo
                                  : is_host_library(*gpu.backend) ? gpu.backend
                                                                  : std::nullopt;
              });
  flags.memory(gpu.memory);
  flags.toggle("--stage", "Copy GPU data through pinned host memory even if MPI is CUDA-aware",
               gpu.stage);
  flags.toggle("--share-gpu", "Let several ranks use one GPU, for testing", gpu.share);
  flags.value("-g,--ngpus", "1", "GPUs for each rank, as in nccl-tests. Only 1 is supported",
              [](const std::string& text) {
                if (text != "1")
                  throw InputError("each rank drives one GPU; start one rank for each GPU instead");
              });
}

void declare_run_flags(Flags& flags, RunOptions& options, const std::string& default_budget,
                       Format last, std::span<const Format> more) {
  flags.section("The run");
  flags.value("--out", "FILE",
              "Save the results in this file during the run. Give - to print them as JSON instead",
              [&](const std::string& path) { options.out = path; });
  flags.output(options.output, last, more);
  flags.value("--budget", "SECONDS", "Time to spend measuring (" + default_budget + ")",
              [&](const std::string& text) { options.budget_s = parse_duration(text); });
  flags.value("--timeout", "SECONDS", "Give up after this long without progress (60)",
              [&](const std::string& text) { options.timeout_s = parse_duration(text); });
  flags.value("--np", "N", "How many ranks to start on this host, when run without mpirun or srun",
              [&](const std::string& text) { options.ranks = parse_count(text, 1, 4096); });
  flags.value("--launches", "N",
              "Repeat the whole run N times, so that compare can tell a change from noise. Not "
              "under mpirun or srun",
              [&](const std::string& text) { options.launches = parse_count(text, 1, 1000); });
  flags.value("--port", "N",
              "Without MPI, the TCP port on which the ranks find each other (MASTER_PORT + 1)",
              [&](const std::string& text) { options.port = parse_count(text, 1, 65535); });
  declare_node_name_flag(flags, options.node_name);
  flags.toggle("--thread-multiple", "Initialise MPI with MPI_THREAD_MULTIPLE",
               options.thread_multiple);
}

void declare_count_flags(Flags& flags, Method& method, const char* window_help) {
  flags.section("Method");
  flags.value("-n,--iters", "N",
              "Time exactly N iterations, instead of stopping once the result is within 2%",
              [&](const std::string& text) {
                method.effort.iterations = parse_count<std::uint64_t>(text, 1);
              });
  flags.value("-w,--warmup_iters", "N", "Warm-up iterations at each size (as many as needed)",
              [&](const std::string& text) {
                method.effort.warmups = parse_count<std::uint64_t>(text, 0);
              });
  flags.value("--window", "N", window_help,
              [&](const std::string& text) { method.window = parse_count(text, 1, 65536); });
}

void declare_method_flags(Flags& flags, Method& method, const char* window_help) {
  declare_count_flags(flags, method, window_help);
  flags.value("-c,--check", "N",
              "Iterations at each size whose data is checked for corruption; 0 checks none (1)",
              [&](const std::string& text) { method.effort.checks = parse_count(text, 0); });
  flags.choice<BufferPolicy>(
      "--buffers",
      "Reuse the same buffers, or rotate through many so that the data is not in the CPU cache",
      method.buffers);
  flags.choice<Timing>("--timing",
                       "Time the iterations back to back, one at a time, or as CUDA graphs",
                       method.timing);
  flags.toggle("--async", "Use MPI's non-blocking calls, timed to completion", method.async);
}

void declare_schedule_flags(Flags& flags, ScheduleOptions& schedule) {
  flags.section("Pairs");
  flags.choice<Endpoints>("--endpoints",
                          "What to measure between (hosts; on a single host, its ranks)",
                          schedule.endpoints);
  flags.choice<LinkPattern>(
      "--pattern", "Measure all pairs, or only those that include the first host or rank (all)",
      schedule.pattern);
  flags.toggle("--serial", "Measure one pair at a time", schedule.serial);
  flags.value("--rounds", "K",
              "Test each host with only K others, to save time on a very large cluster",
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

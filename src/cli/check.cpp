#include "measure/runs/check.hpp"

#include <fcntl.h>
#include <fmt/chrono.h>
#include <unistd.h>

#include <ctime>
#include <iostream>
#include <system_error>

#include "analysis/diagnose/assess.hpp"
#include "cli/commands.hpp"
#include "cli/flags/diagnose_flags.hpp"
#include "cli/measuring/measuring.hpp"
#include "cli/output/exit_code.hpp"
#include "commgauge/formats.hpp"
#include "host/hardware.hpp"
#include "measure/job/reachability.hpp"
#include "measure/job/survey.hpp"
#include "report/html/report.hpp"
#include "report/summary.hpp"
#include "report/verdict.hpp"
#include "results/text.hpp"

namespace commgauge::cli {
namespace {

// Creating the file claims the name, even against a check that starts in the same second.
std::filesystem::path new_result_name() {
  const std::time_t now = std::time(nullptr);
  std::tm parts{};
  localtime_r(&now, &parts);
  for (int attempt = 1;; ++attempt) {
    std::string name = fmt::format("commgauge-{:%Y%m%d-%H%M%S}{}.json", parts,
                                   attempt == 1 ? "" : fmt::format("-{}", attempt));
    const int descriptor = open(name.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666);
    if (descriptor >= 0) {
      close(descriptor);
      return name;
    }
    if (errno != EEXIST) {
      throw InputError(
          fmt::format("cannot write {} in the current folder: {}; give --out FILE, or --out - to "
                      "print the results",
                      name, std::generic_category().message(errno)));
    }
  }
}

// The user did not choose its name, so it gives way to a file that has it.
OutputFile page_beside(const OutputFile& results) {
  std::filesystem::path stem = results.path();
  if (stem.extension() == ".json") stem.replace_extension();
  const OutputFile page = results.companion(stem.string() + ".html", OutputKind::page);
  return page.is_safe() ? page : page.companion(stem.string() + ".report.html", OutputKind::page);
}

class Check final : public MeasuringCommand {
 public:
  using MeasuringCommand::MeasuringCommand;

  void declare(Flags& flags) override {
    declare_run_flags(flags, options(), "30; 10 on one host", Format::osu, diagnosis_formats);
    declare_gpu_flags(flags, options());
    flags.value("--gpus", "N", "How many GPUs of each host must be tested (all that it has)",
                [&](const std::string& text) { gpus_ = parse_count(text, 1, 1024); });
    declare_sysfs_flag(flags, options().sysfs);
    verdict_.declare(flags, false);
    declare_schedule_flags(flags, request_.schedule);
    declare_count_flags(flags, request_.method);
    flags.choice<BufferPolicy>("--buffers",
                               "Reuse one buffer, or rotate through enough to defeat the caches",
                               request_.method.buffers);
    flags.value("--soak", "DURATION",
                "Also keep every NIC busy for this long, to find stalls and rare corruption",
                [&](const std::string& text) { request_.soak_s = parse_duration(text); });
    flags.value("--link-size", "SIZE",
                "The size of the messages between pairs (1M; with NCCL 64M, or 1G on NVLink)",
                [&](const std::string& text) { request_.link_sizes = {parse_size(text)}; });
    flags.value("--largest", "SIZE", "The largest collective or copy (64M; 1G on GPUs)",
                [&](const std::string& text) { request_.largest = parse_size(text); });
  }

  void validate() override {
    if (request_.soak_s && request_.method.effort.iterations) {
      throw InputError("--soak measures for a time, not a count; leave out -n");
    }
    request_.method.effort.soak = request_.soak_s.has_value();
    keep_rails_apart(request_.schedule);
    options().judges_links = true;
    request_.gpu = options().gpu;
    request_.budget_s = options().budget_s;
    request_.requires_rate_across = verdict_.options().expected_across_GBps.has_value();
    request_.find_suspects = [this] { return assessment_so_far().suspects; };
    request_.find_slow_collectives = [this] { return assessment_so_far().suspect_collectives; };
    request_.order_hosts = [this] {
      DiagnoseOptions options = verdict_.options();
      if (options.topology.empty()) options.topology = slurms_topology_;
      const Assessment so_far = assessment_so_far();
      const bool is_worth_it =
          request_.requires_rate_across || (so_far.switches.size() > 1 && so_far.faults.empty());
      return is_worth_it ? hosts_by_switch(so_far, options) : Names();
    };
  }

 private:
  Assessment assessment_so_far() {
    return log().read([&](const Results& results) { return assess(results, verdict_.options()); });
  }

  [[nodiscard]] Diagnosis diagnosis_of(const Results& results) const {
    DiagnoseOptions wording = verdict_.options();
    wording.unit = options().output.unit_for(results);
    return diagnose(results, wording);
  }

  // The run may yet be killed, and an earlier list must not pass for its answer.
  void begin(const std::vector<std::string>& hosts) const override {
    verdict_.withdraw_list(hosts);
  }

  void complete(Provenance& run) const override {
    const DiagnoseOptions& given = verdict_.options();
    run.criteria = {given.expected_GBps,
                    given.expected_across_GBps,
                    given.topology.empty() ? slurms_topology_ : given.topology,
                    gpus_,
                    given.tolerance,
                    given.strict ? std::optional(true) : std::nullopt};
  }

  [[nodiscard]] LocalLaunch local_launch() const override {
    return {options().ranks, options().gpu.memory != MemoryKind::host};
  }

  [[nodiscard]] std::optional<std::filesystem::path> default_out() const override {
    return new_result_name();
  }

  std::unique_ptr<Control> gather_ranks(const Control& world, const Membership& membership,
                                        Watchdog& watchdog, const Launcher& launch) override {
    const double timeout_s = options().timeout_s;
    reach_ = find_reach(world, membership.host(), watchdog, *membership.board(launch.job));
    if (!reach_.left_out.empty()) keep_dead_pairs();
    if (reach_.is_whole) return world.split(0, 0);
    if (!reach_.members.empty()) return world.subgroup(reach_.members);
    watchdog.stand_by(4 * request_.budget_s.value_or(30) + request_.soak_s.value_or(0) +
                      4 * timeout_s);
    return nullptr;
  }

  // On InfiniBand, UCX ends the whole job once its retries to a dead peer run out.
  void keep_dead_pairs() {
    const Results found{{}, reach_.records};
    for (const Finding& finding : diagnose(found).findings)
      say(fmt::format("{}. {}", finding.summary, finding.evidence));
    try {
      prepare();
      open_log({});
    } catch (const InputError&) {  // NOLINT(bugprone-empty-catch)
      // It comes again, when all can hear.
    }
    log().note(
        fmt::format("The run went on without {}. The other ranks were numbered again from 0.",
                    list_some(reach_.left_out)));
    log().commit(reach_.records);
  }

  void prepare() override {
    verdict_.prepare(options().output.unit);
    const auto& out = options().out;
    std::error_code ignored;
    if (!out || is_directory(*out, ignored)) return;
    const OutputFile page = page_beside({files, "--out", *out, OutputKind::results});
    if (!page.is_safe()) page.require_safe();
  }

  void plan(RankContext& context) override {
    std::string problem;
    try {
      if (context.sysfs != RunOptions{}.sysfs) require_sysfs(context.sysfs);
    } catch (const InputError& error) {
      problem = fmt::format("on {}, {}", context.self.host, error.what());
    }
    if (problem = context.first_problem(problem); !problem.empty()) throw InputError(problem);
    if (context.self.local_rank == 0 && !is_simulated())
      context.self.hardware = read_hardware(context.sysfs);
    slurms_topology_ = gather_switches(context);
    if (!slurms_topology_.empty() && verdict_.options().topology.empty())
      context.recorder.note("The switches are those of SLURM_TOPOLOGY_ADDR.");
    if (context.ranks() == 1) return;
    validate_links(context, {request_.schedule, request_.link_sizes}, host_path_of(context));
    gpu_path_ = choose_gpu_layers(context, request_.gpu);
    require_check_support(request_, host_path_of(context));
    if (gpu_path_) require_check_support(request_, *gpu_path_);
  }

  void measure(RankContext& context) override {
    if (context.ranks() > 1) run_check(context, request_, gpu_path_);
  }

  [[nodiscard]] int conclude(const Results& results) const override {
    const Diagnosis diagnosis = diagnosis_of(results);
    const OutputOptions& output = options().output;
    if (output.format == Format::table) {
      print_summary(std::cout, results, diagnosis,
                    {output.unit_for(results), output.detail(),
                     output.is_verbose ? most_findings : most_in_one_screen});
    } else if (output.format == Format::json) {
      write_json(std::cout, results, diagnosis_json_members(diagnosis) + ",\n");
    } else if (!print_for_operators(output.format, "check", diagnosis, results)) {
      print_results(results, output);
      print_verdict_aside(diagnosis);
    }
    try {
      return verdict_.conclude(diagnosis);
    } catch (const InputError& error) {
      say(error.what());
      return diagnosis.verdict == Verdict::fail ? exit_fault : exit_no_answer;
    }
  }

  void accompany(const Results& results, const OutputFile& file) const override {
    try {
      const OutputFile page = page_beside(file);
      page.save(html::results_page({{file.path().filename(), results, diagnosis_of(results)}},
                                   options().output.unit_for(results)));
      if (!options().quiet || !options().out) say("report saved in " + page.path().string());
    } catch (const InputError& error) {
      say(error.what());
    }
  }

  DiagnoseFlags verdict_;
  std::optional<int> gpus_;
  Topology slurms_topology_;
  Reach reach_;
  CheckRequest request_;
  std::optional<Path> gpu_path_;
};

}  // namespace

std::unique_ptr<Command> check_command(const CommandLine& line) {
  return std::make_unique<Check>(line);
}

}  // namespace commgauge::cli

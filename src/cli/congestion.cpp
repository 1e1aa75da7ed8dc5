#include "measure/runs/congestion/congestion.hpp"

#include <map>

#include "cli/commands.hpp"
#include "cli/measuring/measuring.hpp"
#include "formats/descriptions/host_lists.hpp"
#include "formats/yaml/topology_yaml.hpp"
#include "measure/job/survey.hpp"
#include "results/text.hpp"

namespace commgauge::cli {
namespace {

constexpr double usual_budget_s = 30;

class Congestion final : public MeasuringCommand {
 public:
  using MeasuringCommand::MeasuringCommand;

  void declare(Flags& flags) override {
    flags.section("Hosts and load");
    flags.value("--measuring", "N|HOSTS",
                "How many hosts measure, or which; the others make the load (a fifth, at least 2)",
                [&](const std::string& text) {
                  if (number_in<int>(text)) {
                    request_.count = parse_count<std::size_t>(text, 2);
                  } else {
                    request_.names = expand_host_list(text);
                  }
                });
    flags.input_file(
        "--topology",
        "Slurm's topology.conf or .yaml, to spread the measuring hosts over the switches",
        topology_file_);
    flags.value("--sizes", "SIZE", "The message size of the bandwidth test (128K, or 4M with NCCL)",
                [&](const std::string& text) { size_ = parse_size(text); });
    flags.value("--load-size", "SIZE", "The message size of the load (4K, or 1M with NCCL)",
                [&](const std::string& text) { load_size_ = parse_size(text); });
    declare_method_flags(flags, options().method, "Messages in flight to each neighbour (8)");
    declare_run_flags(flags, options(), fmt::to_string(usual_budget_s));
    declare_gpu_flags(flags, options());
  }

  void validate() override {
    if (options().method.timing.value_or(Timing::single) != Timing::single)
      throw InputError(
          "congestion must time each operation separately to get the 99th percentile. Leave out "
          "--timing");
    require_timing(options());
  }

 private:
  [[nodiscard]] LocalLaunch local_launch() const override {
    LocalLaunch launch = MeasuringCommand::local_launch();
    if (!launch.ranks && !launch.wants_gpus) launch.ranks = least_congested_hosts;
    return launch;
  }

  void prepare() override {
    if (topology_file_) topology_ = read_slurm_topology(*topology_file_);
  }

  // A host that is not listed has a switch of its own.
  void number_switches(RankContext& context) {
    const Topology slurms = gather_switches(context);
    if (topology_.empty()) topology_ = slurms;
    std::map<std::string, int> numbers;
    for (const std::string& host : context.roster.hosts()) {
      const std::string* leaf = switch_of(topology_, host);
      if (leaf == nullptr) leaf = switch_of(topology_, host, ":0");
      if (leaf == nullptr) unplaced_.push_back(host);
      request_.switches.push_back(
          numbers.try_emplace(leaf != nullptr ? *leaf : ' ' + host, numbers.size()).first->second);
    }
    context.share(request_.switches);
  }

  void plan(RankContext& context) override {
    number_switches(context);
    const Path path = choose_path(context, options().gpu);
    const bool is_nccl = path.backend == BackendKind::nccl;
    plan_ = {.roles = assign_roles(context.roster, request_),
             .path = path,
             .method = options().method,
             .bandwidth_bytes = size_.value_or(is_nccl ? 4 * mebibyte : 128 * kibibyte),
             .load_bytes = load_size_.value_or(is_nccl ? mebibyte : gpcnets_load_bytes),
             .budget_s = options().budget_s.value_or(usual_budget_s)};
    validate_congestion(context, plan_);
    note_if_one_host(context);
    if (context.roster.hosts().size() > 1) note_roles(context);
  }

  void note_roles(RankContext& context) {
    const HostRoles& roles = plan_.roles;
    std::vector<std::string> names;
    for (const std::size_t host : roles.measuring)
      names.push_back(context.roster.host(roles.hosts[host][0]));
    measuring_ =
        fmt::format("{} with {} each", fold_hosts(names), count_of(roles.hosts[0].size(), "rank"));
    context.recorder.note(fmt::format("The measuring hosts were {}.", list_some(names, 16)));
    if (request_.names.empty() && !unplaced_.empty()) {
      context.recorder.note(
          topology_.empty()
              ? "No topology was given, so the measuring hosts were picked evenly from the host "
                "list. Give --topology to spread them over the switches."
              : fmt::format("These hosts are not in the topology, so each was assumed to have a "
                            "switch of its own: {}.",
                            list_some(unplaced_)));
    }
    if (roles.hosts.size() * roles.hosts[0].size() < static_cast<std::size_t>(context.ranks()))
      context.recorder.note(fmt::format(
          "The hosts have different numbers of ranks, so only {} took part on each host.",
          count_of(roles.hosts[0].size(), "rank")));
  }

  // Among the settings, `compare` and `history` show when it changes.
  void complete(Provenance& run) const override {
    if (!measuring_.empty()) run.settings["measuring hosts"] = measuring_;
  }

  void measure(RankContext& context) override { run_congestion(context, plan_); }

  RoleRequest request_;
  std::optional<std::string> topology_file_;
  Topology topology_;
  std::vector<std::string> unplaced_;
  std::string measuring_;
  std::optional<Bytes> size_;
  std::optional<Bytes> load_size_;
  CongestionPlan plan_;
};

}  // namespace

std::unique_ptr<Command> congestion_command(const CommandLine& line) {
  return std::make_unique<Congestion>(line);
}

}  // namespace commgauge::cli

#include "measure/runs/bench.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "cli/commands.hpp"
#include "cli/flags/size_flags.hpp"
#include "cli/measuring/measuring.hpp"

namespace commgauge::cli {
namespace {

bool is_copy(Operation op) { return family_of(op) == Family::copy; }

bool runs_in_groups(Operation op) {
  return family_of(op) == Family::collective || family_of(op) == Family::exchange;
}

std::string swept_operations() {
  std::vector<std::string_view> names;
  for (const std::string_view name : names_of(Operation{})) {
    if (parse_name<Operation>(name) != Operation::messages) names.push_back(name);
  }
  return fmt::to_string(fmt::join(names, ", "));
}

// PyTorch's names for the types are welcome too.
std::vector<DataType> parse_types(const std::string& text) {
  if (text == "float16") return {DataType::half};
  if (text == "float32") return {DataType::float32};
  if (text == "float64") return {DataType::float64};
  if (text == "int") return {DataType::int32};
  return parse_choices(text, DataType::float64);
}

GroupShape parse_groups(const std::string& text) {
  const std::size_t colon = text.find(':');
  return {parse_count(text.substr(0, colon), 2),
          colon == std::string::npos ? 1 : parse_count(text.substr(colon + 1), 1)};
}

class Bench final : public MeasuringCommand {
 public:
  using MeasuringCommand::MeasuringCommand;

  void declare(Flags& flags) override {
    flags.positionals("OP", "all, or any of " + swept_operations(),
                      [&](const std::string& text) { add_operations(text); });
    flags.section("Data");
    sizes_.declare(flags, "Bytes, as in 8,4K,1M (8 to 128M, times 4)");
    flags.value("--shape", "LIST", "Tensors instead of sizes, as in 3x224x224",
                [&](const std::string& list) {
                  for (const std::string& item : split_list(list)) {
                    request_.sizes.push_back(parse_shape(item));
                  }
                });
    flags.value("-d,--datatype", "TYPE", "all, or " + names_up_to(DataType::float64) + " (float)",
                [&](const std::string& text) { request_.types = parse_types(text); });
    flags.value("-o,--op", "NAME",
                "The reduction: all, or " + names_up_to(Reduction::avg) + " (sum)",
                [&](const std::string& text) {
                  request_.reductions = parse_choices(text, Reduction::avg);
                });
    flags.value(
        "-r,--root", "RANK", "The root within its group, or all (0)", [&](const std::string& text) {
          request_.root = text == "all" ? std::nullopt : std::optional(parse_count(text, 0));
        });
    flags.toggle("--in-place", "Use one buffer for a collective's input and output",
                 request_.in_place);
    flags.value("--groups", "SIZE[:STRIDE]", "Run in all such groups at once; show the slowest",
                [&](const std::string& text) { request_.groups = parse_groups(text); });
    declare_method_flags(flags, options().method);
    declare_run_flags(flags, options(), "0.3 for each row, and at least 5");
    declare_gpu_flags(flags, options());
  }

  void validate() override {
    request_.sizes_are_elements = !request_.sizes.empty();
    if (request_.sizes_are_elements) {
      if (sizes_.given()) throw InputError("give either --shape or sizes, not both");
      if (request_.types.empty()) request_.types = {DataType::float32};
    } else {
      request_.sizes = sizes_.sizes();
      request_.sizes_are_range = !sizes_.is_list();
    }
    if (request_.groups && every_operation_)
      std::erase_if(request_.ops, std::not_fn(runs_in_groups));
    for (const Operation op : request_.ops) {
      if (request_.groups && !runs_in_groups(op)) {
        throw InputError(
            fmt::format("--groups is for collectives, sendrecv and mesh, not {}", name_of(op)));
      }
      if (!is_copy(op)) require_timing(options());
    }
    request_.method = options().method;
    request_.budget_s = options().budget_s;
  }

 private:
  void add_operations(const std::string& text) {
    every_operation_ |= text == "all";
    for (const Operation op : parse_choices<Operation>(text)) {
      if (op == Operation::messages) {
        if (text == "all") continue;
        throw InputError("messages is a command of its own: run `commgauge messages`");
      }
      const bool wanted = text != "all" || !is_copy(op);
      if (wanted && std::ranges::count(request_.ops, op) == 0) request_.ops.push_back(op);
    }
  }

  [[nodiscard]] LocalLaunch local_launch() const override {
    LocalLaunch launch = MeasuringCommand::local_launch();
    launch.wants_gpus |= std::ranges::any_of(request_.ops, is_copy);
    if (std::ranges::all_of(request_.ops, is_copy)) launch.least_ranks = 1;
    return launch;
  }

  void plan(RankContext& context) override {
    if (std::ranges::any_of(request_.ops, is_copy)) attach_gpus(context, options().gpu);
    plan_ = plan_bench(context, request_, choose_path(context, options().gpu));
  }

  void measure(RankContext& context) override { run_bench(context, plan_); }

  SizeFlags sizes_;
  BenchRequest request_;
  bool every_operation_ = false;
  BenchPlan plan_;
};

}  // namespace

std::unique_ptr<Command> bench_command(const CommandLine& line) {
  return std::make_unique<Bench>(line);
}

}  // namespace commgauge::cli

#include "measure/runs/bench.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "cli/commands.hpp"
#include "cli/flags/size_flags.hpp"
#include "cli/measuring/measuring.hpp"
#include "formats/csv/count_matrix.hpp"
#include "formats/text_file.hpp"

namespace commgauge::cli {
namespace {

bool is_copy(Operation op) { return family_of(op) == Family::copy; }

bool is_collective(Operation op) { return family_of(op) == Family::collective; }
bool is_alltoallv(Operation op) { return op == Operation::alltoallv; }

bool runs_in_groups(Operation op) { return is_collective(op) || family_of(op) == Family::exchange; }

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
    flags.positionals("OP",
                      "Any of " + swept_operations() +
                          ". Give all for every one except the GPU copies, put and get",
                      [&](const std::string& text) { add_operations(text); });
    flags.section("Data");
    sizes_.declare(flags,
                   "Message sizes in bytes, such as 8,4K,1M (8 to 128M, each 4 times the last)");
    flags.value("--shape", "LIST", "Tensor shapes to use instead of sizes, such as 3x224x224",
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
        "-r,--root", "RANK", "The root rank within its group, or all to try each in turn (0)",
        [&](const std::string& text) {
          request_.root = text == "all" ? std::nullopt : std::optional(parse_count(text, 0));
        });
    flags.toggle("--in-place", "Use one buffer for a collective's input and output",
                 request_.in_place);
    flags.value("--groups", "SIZE[:STRIDE]",
                "Split the ranks into groups of SIZE, STRIDE ranks apart. All groups run at once, "
                "and the slowest is shown",
                [&](const std::string& text) { request_.groups = parse_groups(text); });
    flags.value(
        "--skew", "S",
        "For alltoallv: rank k receives a share in proportion to 1 / (k + 1)^S, so 0 is even (0)",
        [&](const std::string& text) { skew_ = parse_number(text, 0, 100); });
    flags.input_file("--counts",
                     "For alltoallv: a matrix of counts, with a row for each sender. If sizes are "
                     "given, it is scaled to each",
                     counts_file_);
    flags.value("--count-size", "SIZE",
                "The bytes that one count in --counts stands for, such as the size of a token (one "
                "element)",
                [&](const std::string& text) { count_bytes_ = parse_size(text); });
    flags.toggle("--overlap", "Also measure how much of a collective can overlap with computation",
                 request_.overlaps);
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
      if (!counts_file_ || sizes_.given()) request_.sizes = sizes_.sizes();
      request_.sizes_are_range = !sizes_.is_list();
    }
    if (request_.groups)
      keep_only(runs_in_groups, "--groups is for collectives, sendrecv, mesh and incast");
    if (request_.overlaps) keep_only(is_collective, "--overlap is for collectives");
    if (counts_file_) keep_only(is_alltoallv, "--counts is for alltoallv");
    if (!std::ranges::all_of(request_.ops, is_copy)) require_timing(options());
    if (request_.overlaps && options().method.timing.value_or(Timing::single) != Timing::single)
      throw InputError("--overlap times one iteration at a time; leave out --timing");
    if (skew_ && counts_file_) throw InputError("give either --skew or --counts, not both");
    if (skew_ && std::ranges::none_of(request_.ops, is_alltoallv))
      throw InputError("--skew is for alltoallv");
    for (const DataType type : request_.types) {
      if (counts_file_ && count_bytes_.value_or(0) % size_of(type) != 0)
        throw InputError(
            fmt::format("--count-size must be a multiple of the size of {}", name_of(type)));
    }
    if (counts_file_ && !count_bytes_ && request_.types.size() > 1)
      throw InputError("with several types, --counts needs --count-size");
    if (count_bytes_ && !counts_file_) throw InputError("--count-size needs --counts");
    request_.method = options().method;
    request_.budget_s = options().budget_s;
  }

 private:
  // What `all` brought in may go quietly.
  void keep_only(bool (*suits)(Operation), std::string_view rule) {
    if (every_operation_) std::erase_if(request_.ops, std::not_fn(suits));
    const auto other = std::ranges::find_if_not(request_.ops, suits);
    if (other != request_.ops.end())
      throw InputError(fmt::format("{}, not {}", rule, name_of(*other)));
  }

  // Ranks may share no disk, so the first reads for all.
  void settle_counts(RankContext& context) {
    const int ranks = request_.groups ? request_.groups->size : context.ranks();
    if (skew_) request_.counts = CountTable::skewed(std::min(ranks, context.ranks()), *skew_);
    if (!counts_file_) return;
    const Bytes element = request_.types.empty() ? 1 : size_of(request_.types.front());
    std::vector<Bytes> bytes;
    on_first_rank(context, [&] {
      bytes = read_text_file(*counts_file_, [&](std::istream& in, const std::string& name) {
        return read_count_matrix(in, name, ranks, count_bytes_.value_or(element));
      });
    });
    context.share(bytes);
    request_.counts = CountTable::of_bytes(ranks, bytes);
  }

  void add_operations(const std::string& text) {
    every_operation_ |= text == "all";
    for (const Operation op : parse_choices<Operation>(text)) {
      if (op == Operation::messages) {
        if (text == "all") continue;
        throw InputError("messages is a command of its own: run `commgauge messages`");
      }
      // Not every job has GPUs, or a library that can open a window.
      const bool wanted = text != "all" || !(is_copy(op) || has(op, trait::one_sided));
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
    if (request_.in_place && std::ranges::any_of(request_.ops, is_alltoallv))
      context.recorder.note(
          "alltoallv cannot run in place, so it used separate input and output buffers.");
    settle_counts(context);
    plan_ = plan_bench(context, request_, choose_path(context, options().gpu));
  }

  void measure(RankContext& context) override { run_bench(context, plan_); }

  SizeFlags sizes_;
  BenchRequest request_;
  bool every_operation_ = false;
  std::optional<double> skew_;
  std::optional<std::string> counts_file_;
  std::optional<Bytes> count_bytes_;
  BenchPlan plan_;
};

}  // namespace

std::unique_ptr<Command> bench_command(const CommandLine& line) {
  return std::make_unique<Bench>(line);
}

}  // namespace commgauge::cli

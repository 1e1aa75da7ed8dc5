#include <algorithm>
#include <iostream>

#include "cli/commands.hpp"
#include "cli/flags/cost_flags.hpp"
#include "cli/flags/size_flags.hpp"
#include "cli/output/exit_code.hpp"
#include "report/forecast.hpp"
#include "words/prediction/warnings.hpp"

namespace commgauge::cli {
namespace {

constexpr int most_ranks = 1 << 24;

class Predict final : public Command {
 public:
  void declare(Flags& flags) override {
    flags.positional("OP", "The operation to predict, such as allreduce", op_);
    flags.value("--nodes", "N", "The number of nodes to predict for",
                [&](const std::string& text) { nodes_ = parse_count(text, 1, most_ranks); });
    flags.value("--ranks", "N", "The total number of ranks (as many on each node as were measured)",
                [&](const std::string& text) { ranks_ = parse_count(text, 1, most_ranks); });
    sizes_.declare(flags, "Message sizes in bytes, as in 8,4K,1M (8 to 128M)");
    flags.value("--sharing", "N",
                "How many such groups of ranks share the nodes' NICs at the same time (1)",
                [&](const std::string& text) { sharing_ = parse_count(text, 1, 1024); });
    flags.output(output_);
    flags.path(costs_.options.backend, costs_.options.memory);
    costs_.declare(flags);
  }

  void validate() override {
    if (!costs_.given())
      throw InputError(
          "a prediction needs measurements or link rates. Give --from INPUT, or --inter RATE and "
          "--intra RATE");
    if (!nodes_ && !ranks_)
      throw InputError(
          "give the size of the job to predict for, with --nodes N, --ranks N or both");
    if (nodes_ && ranks_) {
      if (*ranks_ % *nodes_ != 0) {
        throw InputError(fmt::format(
            "--ranks {} is not a multiple of --nodes {}. --ranks is the total over all nodes",
            *ranks_, *nodes_));
      }
      costs_.options.ranks_per_node = *ranks_ / *nodes_;
    }
  }

  int run() override {
    const Operation op = parse_operation(op_);
    const Results results = costs_.read();
    const CostModel model(results, costs_.options);
    const Forecast forecast =
        predict(model, op, shape_for(model, op), sizes_for(op), costs_.network_scale);
    std::vector<std::string> warnings = fault_warnings(results);
    costs_.add_warning_if_unused(std::ranges::any_of(forecast.rows,
                                                     [](const PredictedRow& row) {
                                                       return row.estimate.is_from_link_rates();
                                                     }),
                                 warnings);
    const RateUnit unit = output_.unit_for(forecast.peak_busbw_GBps.value_or(0));
    if (output_.format == Format::table) {
      print_forecast(std::cout, forecast, warnings, unit, output_.is_verbose);
    } else {
      warn(warnings);
      warn(describe_warnings(forecast.warnings));
    }
    if (output_.format == Format::json) write_forecast_json(std::cout, forecast);
    if (output_.format == Format::csv) {
      write_forecast_csv(std::cout, forecast);
      say(describe_limits(forecast, unit));
      for (const std::string& sentence : describe_basis(forecast)) say(sentence);
    }
    flush_output();
    return exit_ok;
  }

 private:
  [[nodiscard]] std::vector<Bytes> sizes_for(Operation op) const {
    if (sizes_.given()) return sizes_.sizes_as_given();
    if (has(op, trait::sizeless)) return {0};
    if (output_.format != Format::table || output_.is_verbose) return sizes_.sizes();
    return {8, 32 * kibibyte, 2 * mebibyte, 128 * mebibyte};  // enough of them for a first look
  }

  [[nodiscard]] Shape shape_for(const CostModel& model, Operation op) const {
    if (nodes_ && ranks_) return {*nodes_, *ranks_, sharing_};
    if (family_of(op) == Family::pair) return {nodes_.value_or(2), ranks_.value_or(2)};
    std::vector<Shape> measured = model.shapes(op);
    if (measured.empty()) measured = model.shapes();
    if (measured.empty())
      throw InputError(
          "give both --nodes and --ranks, because no measured collective shows how many ranks each "
          "node has");
    const int per_node = measured.back().ranks_per_node();
    if (ranks_) return {(*ranks_ - 1) / per_node + 1, *ranks_, sharing_};
    if (nodes_ > most_ranks / per_node)
      throw InputError(
          "--nodes: that many nodes would have over 16 million ranks, which is the limit");
    return {nodes_.value(), nodes_.value() * per_node, sharing_};
  }

  std::string op_;
  std::optional<int> nodes_;
  std::optional<int> ranks_;
  int sharing_ = 1;
  SizeFlags sizes_;
  CostFlags costs_;
  OutputOptions output_;
};

}  // namespace

std::unique_ptr<Command> predict_command() { return std::make_unique<Predict>(); }

}  // namespace commgauge::cli

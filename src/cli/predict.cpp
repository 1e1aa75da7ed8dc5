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
    flags.positional("OP", "The operation, such as allreduce", op_);
    flags.value("--nodes", "N", "The nodes to predict for",
                [&](const std::string& text) { nodes_ = parse_count(text, 1, most_ranks); });
    flags.value("--ranks", "N", "Their ranks in all (as many on each as were measured)",
                [&](const std::string& text) { ranks_ = parse_count(text, 1, most_ranks); });
    sizes_.declare(flags, "Bytes, as in 8,4K,1M (8 to 128M)");
    flags.value("--sharing", "N", "Groups that use the same nodes' NICs at the same time (1)",
                [&](const std::string& text) { sharing_ = parse_count(text, 1, 1024); });
    flags.output(output_);
    flags.path(costs_.options.backend, costs_.options.memory);
    costs_.declare(flags);
  }

  void validate() override {
    if (!costs_.given()) throw InputError("give --from INPUT, or link rates: --intra and --inter");
    if (!nodes_ && !ranks_) throw InputError("give --nodes N, --ranks N or both");
    if (nodes_ && ranks_) {
      if (*ranks_ % *nodes_ != 0) {
        throw InputError(fmt::format(
            "--ranks {} do not divide among --nodes {}; it counts all ranks", *ranks_, *nodes_));
      }
      costs_.options.ranks_per_node = *ranks_ / *nodes_;
    }
  }

  int run() override {
    const Operation op = parse_operation(op_);
    const Results results = costs_.read();
    const CostModel model(results, costs_.options);
    const Forecast forecast =
        predict(model, op, shape_for(model, op),
                has(op, trait::sizeless) && !sizes_.given() ? std::vector<Bytes>{0}
                                                            : sizes_.sizes_as_given(),
                costs_.network_scale);
    warn_of_faults(results);
    warn(describe_warnings(forecast.warnings));
    costs_.warn_if_unused(std::ranges::any_of(
        forecast.rows, [](const PredictedRow& row) { return row.estimate.is_from_link_rates(); }));
    if (output_.format == Format::json) {
      write_forecast_json(std::cout, forecast);
    } else if (output_.format == Format::csv) {
      write_forecast_csv(std::cout, forecast);
      print_model(std::cerr, forecast, output_.unit);
    } else {
      print_forecast(std::cout, forecast, output_.unit);
    }
    flush_output();
    return exit_ok;
  }

 private:
  [[nodiscard]] Shape shape_for(const CostModel& model, Operation op) const {
    if (nodes_ && ranks_) return {*nodes_, *ranks_, sharing_};
    if (family_of(op) == Family::pair) return {nodes_.value_or(2), ranks_.value_or(2)};
    std::vector<Shape> measured = model.shapes(op);
    if (measured.empty()) measured = model.shapes();
    if (measured.empty()) throw InputError("give both --nodes and --ranks");
    const int per_node = measured.back().ranks_per_node();
    if (ranks_) return {(*ranks_ - 1) / per_node + 1, *ranks_, sharing_};
    if (nodes_ > most_ranks / per_node) throw InputError("--nodes: that is over 16 million ranks");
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

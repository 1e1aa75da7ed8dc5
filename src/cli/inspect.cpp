#include <iostream>

#include "cli/commands.hpp"
#include "cli/flags/diagnose_flags.hpp"
#include "formats/json/host_text.hpp"
#include "host/hardware.hpp"
#include "report/hardware.hpp"
#include "report/verdict.hpp"

namespace commgauge::cli {
namespace {

class Inspect final : public Command {
 public:
  void declare(Flags& flags) override {
    flags.output(output_, Format::json, diagnosis_formats);
    declare_sysfs_flag(flags, sysfs_);
    declare_node_name_flag(flags, node_name_);
    flags.section("What the host should have");
    flags.value("--gpus", "N", "At least this many GPUs",
                [&](const std::string& text) { options_.gpus = parse_count(text, 0, 1024); });
    flags.value("--nics", "N", "This many rails, all of them up",
                [&](const std::string& text) { options_.nics = parse_count(text, 0, 1024); });
    flags.value("--rails", "PORT,...", "Which ports the rails are, by RDMA name or PCI address",
                [&](const std::string& text) {
                  options_.rails = split_list(text);
                  if (std::ranges::any_of(options_.rails, &std::string::empty))
                    throw InputError(fmt::format("'{}' is not a list such as mlx5_0,mlx5_1", text));
                });
    flags.value("--expect", "RATE", "Their rate, as in 400Gb/s, with PCIe links to carry it",
                [&](const std::string& text) { options_.expected_GBps = parse_rate(text); });
    declare_strict_flag(flags, options_.strict);
  }

  int run() override {
    require_sysfs(sysfs_);
    const std::string host = node_name(node_name_).value_or(host_name());
    const Hardware hardware = read_hardware(sysfs_);
    const Diagnosis diagnosis = inspect(host, hardware, options_);
    if (output_.format == Format::json) {
      std::cout << "{\n"
                << diagnosis_json_members(diagnosis) << ",\n \"hardware\": " << json_of(hardware)
                << "\n}\n";
    } else if (output_.format == Format::csv) {
      print_findings_csv(diagnosis);
    } else if (!print_for_operators(output_.format, "inspect", diagnosis, {})) {
      print_hardware(std::cout, host, hardware, options_.rails);
      print_verdict(std::cout, diagnosis, most_findings);
    }
    flush_output();
    return exit_code_of(diagnosis.verdict);
  }

 private:
  std::filesystem::path sysfs_ = "/sys";
  std::optional<std::string> node_name_;
  InspectOptions options_;
  OutputOptions output_;
};

}  // namespace

std::unique_ptr<Command> inspect_command() { return std::make_unique<Inspect>(); }

}  // namespace commgauge::cli

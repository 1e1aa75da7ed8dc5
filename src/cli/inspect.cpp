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
    flags.value("--gpus", "N", "Fail if it has fewer GPUs than this",
                [&](const std::string& text) { options_.gpus = parse_count(text, 0, 1024); });
    flags.value("--nics", "N", "Fail unless this many rails (ports that jobs use) are up",
                [&](const std::string& text) { options_.nics = parse_count(text, 0, 1024); });
    flags.value("--rails", "PORT,...", "The ports that jobs use, by RDMA name or PCI address",
                [&](const std::string& text) {
                  options_.rails = split_list(text);
                  if (std::ranges::any_of(options_.rails, &std::string::empty))
                    throw InputError(fmt::format("'{}' is not a list such as mlx5_0,mlx5_1", text));
                });
    flags.value("--expect", "RATE",
                "Fail if a rail or its PCIe link is slower than this, such as 400Gb/s",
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
      print_for_people(host, hardware, diagnosis);
    }
    flush_output();
    return exit_code_of(diagnosis.verdict);
  }

 private:
  // After anything but a pass, the reader needs the devices to see what the verdict is about.
  void print_for_people(const std::string& host, const Hardware& hardware,
                        const Diagnosis& diagnosis) const {
    print_verdict(std::cout, diagnosis, most_findings);
    const bool lists_devices = output_.is_verbose || diagnosis.verdict != Verdict::pass;
    if (!lists_devices) print_main_devices(std::cout, hardware, options_.rails);
    print_limits(std::cout, diagnosis.coverage, output_.detail());
    if (lists_devices) print_hardware(std::cout, host, hardware, options_.rails);
    if (!output_.is_verbose) std::cout << "Add --verbose for the details.\n";
  }

  std::filesystem::path sysfs_ = "/sys";
  std::optional<std::string> node_name_;
  InspectOptions options_;
  OutputOptions output_;
};

}  // namespace

std::unique_ptr<Command> inspect_command() { return std::make_unique<Inspect>(); }

}  // namespace commgauge::cli

#include "measure/check.hpp"

#include <fcntl.h>
#include <fmt/chrono.h>
#include <unistd.h>

#include <ctime>
#include <system_error>

#include "cli/measuring.hpp"

namespace commgauge::cli {
namespace {

// Creating the file claims the name, even against a check that starts in the same second.
std::filesystem::path new_result_name() {
  const std::time_t now = std::time(nullptr);
  std::tm parts{};
  localtime_r(&now, &parts);
  for (int attempt = 1;; ++attempt) {
    const std::string name = fmt::format("commgauge-{:%Y%m%d-%H%M%S}{}.json", parts,
                                         attempt == 1 ? "" : fmt::format("-{}", attempt));
    const int descriptor = open(name.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666);
    if (descriptor >= 0) {
      close(descriptor);
      return name;
    }
    if (errno != EEXIST) {
      throw InputError(fmt::format("cannot write {} in the current folder: {}; give --out FILE",
                                   name, std::generic_category().message(errno)));
    }
  }
}

class Check final : public MeasuringCommand {
 public:
  using MeasuringCommand::MeasuringCommand;

  void declare(Flags& flags) override {
    declare_run_flags(flags, options(), "30; 10 on one host");
    declare_schedule_flags(flags, request_.schedule);
    flags.value(
        "--window", "N", "Messages in flight for bandwidth (up to 64)",
        [&](const std::string& text) { request_.method.window = parse_count(text, 1, 65536); });
  }

  void validate() override {
    request_.gpu = options().gpu;
    request_.budget_s = options().budget_s;
  }

 private:
  [[nodiscard]] LocalLaunch local_launch() const override {
    return {options().ranks, options().gpu.memory != MemoryKind::host};
  }

  [[nodiscard]] std::optional<std::filesystem::path> default_out() const override {
    return new_result_name();
  }

  void plan(Job& job) override {
    validate_links(job, {.schedule = request_.schedule}, {});
    gpu_path_ = choose_gpu_layers(job, request_.gpu);
  }

  void measure(Job& job) override { run_check(job, request_, gpu_path_); }

  CheckRequest request_;
  std::optional<Path> gpu_path_;
};

}  // namespace

std::unique_ptr<Command> check_command(const CommandLine& line) {
  return std::make_unique<Check>(line);
}

}  // namespace commgauge::cli

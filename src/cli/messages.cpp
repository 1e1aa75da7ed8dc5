#include "measure/runs/messages/messages.hpp"

#include "cli/commands.hpp"
#include "cli/flags/size_flags.hpp"
#include "cli/measuring/measuring.hpp"

namespace commgauge::cli {
namespace {

constexpr Bytes word_bytes = sizeof(std::int64_t);
constexpr Bytes largest_message = gibibyte;

bool has_size(Payload payload) { return payload == Payload::vector || payload == Payload::string; }

class Messages final : public MeasuringCommand {
 public:
  using MeasuringCommand::MeasuringCommand;

  void declare(Flags& flags) override {
    flags.section("Messages");
    flags.value("--payload", "LIST",
                "What to send: all, or any of " + all_names<Payload>() + " (int64,vector)",
                [&](const std::string& text) { payloads_ = parse_choices<Payload>(text); });
    sizes_.declare(flags, "The size in bytes of a vector (8K) or a string (32)");
    flags.choice<Destinations>("--pattern", "Send to random ranks, or all to rank 0 (random)",
                               request_.pattern);
    flags.value("-n,--count,--iters", "N",
                "How many messages each rank sends in a batch (as many as fit the budget)",
                [&](const std::string& text) {
                  request_.count = parse_count<std::uint64_t>(text, 1, 1'000'000'000'000);
                });
    flags.value("--batches", "N", "Time exactly N batches, instead of stopping at 2% precision",
                [&](const std::string& text) { request_.batches = parse_count(text, 1); });
    declare_mailbox_flags(flags);
    declare_run_flags(flags, options(), "2 for each row");
  }

  void validate() override {
    if (library_for(options()) != BackendKind::mpi)
      throw InputError("the messages command needs MPI. Launch it with mpirun or srun");
    if (sizes_.given() && std::ranges::none_of(payloads_, has_size)) {
      throw InputError(
          "only vectors and strings have a size to choose. Add vector or string to --payload");
    }
    request_.shared_memory = !no_shared_memory_;
    if (buffer_sizes_.empty()) buffer_sizes_ = {std::nullopt};
    for (const Payload payload : payloads_) {
      for (const Bytes bytes : sizes_of(payload)) {
        for (const auto& buffer_bytes : buffer_sizes_) {
          request_.loads.push_back({payload, bytes, buffer_bytes});
        }
      }
    }
    request_.budget_s = options().budget_s.value_or(2 * static_cast<double>(request_.loads.size()));
  }

 private:
  void declare_mailbox_flags(Flags& flags) {
    flags.section("The mailbox (the library that gathers small messages into buffers)");
    flags.value("--buffer-size", "LIST",
                "Bytes to gather for a rank before sending them (128K; less between hosts)",
                [&](const std::string& list) {
                  for (const std::string& item : split_list(list)) {
                    buffer_sizes_.emplace_back(parse_size(item));
                  }
                });
    flags.value("--memory-limit", "BYTES",
                "The most memory that one rank may use for buffers (32M)",
                [&](const std::string& text) { request_.memory_bytes = parse_size(text); });
    flags.value("--routing", "auto|direct|node",
                "Send directly, or through another rank on the sender's host (auto)",
                [&](const std::string& text) {
                  if (text != "auto") request_.routing = parse_choice<Routing>(text);
                });
    flags.toggle("--no-shared-memory",
                 "Use MPI instead of shared memory between the ranks of a host", no_shared_memory_);
  }

  [[nodiscard]] std::vector<Bytes> sizes_of(Payload payload) const {
    if (!has_size(payload)) return {word_bytes};
    if (!sizes_.given()) return {payload == Payload::vector ? 1024 * word_bytes : 32};
    std::vector<Bytes> sizes = sizes_.sizes();
    for (const Bytes bytes : sizes) {
      if (bytes < word_bytes || bytes > largest_message) {
        throw InputError(
            fmt::format("--sizes: a message must be from 8 bytes to 1G, not {}", bytes));
      }
      if (payload == Payload::vector && bytes % word_bytes != 0) {
        throw InputError(fmt::format(
            "--sizes: the size of a vector must be a multiple of 8 bytes, and {} is not", bytes));
      }
    }
    return sizes;
  }

  void plan(RankContext& context) override {
    validate_messages(context, request_);
    note_if_one_host(context);
  }

  void measure(RankContext& context) override { run_messages(context, request_); }

  std::vector<Payload> payloads_{Payload::int64, Payload::vector};
  SizeFlags sizes_;
  std::vector<std::optional<Bytes>> buffer_sizes_;
  bool no_shared_memory_ = false;
  MessagesRequest request_;
};

}  // namespace

std::unique_ptr<Command> messages_command(const CommandLine& line) {
  return std::make_unique<Messages>(line);
}

}  // namespace commgauge::cli

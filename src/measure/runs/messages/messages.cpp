#include "measure/runs/messages/messages.hpp"

#include <fmt/format.h>

#include <cmath>
#include "commgauge/error.hpp"
#include "measure/backends/mpi/open_mailbox.hpp"
#include "measure/engine/sampling.hpp"
#include "measure/runs/messages/message_traffic.hpp"

namespace commgauge {
namespace {

constexpr double batches_in_budget = 16;
constexpr double least_batches = 3;
// A batch ends with a barrier, whose cost must be small beside it.
constexpr double barriers_in_batch = 20;

MailboxOptions options_for(const MessagesRequest& request, const MessageLoad& load) {
  using Choice = MailboxOptions::Routing;
  MailboxOptions options{.shared_memory = request.shared_memory};
  options.memory_bytes = request.memory_bytes.value_or(options.memory_bytes);
  if (request.routing)
    options.routing = request.routing == Routing::node ? Choice::node : Choice::direct;
  if (load.buffer_bytes) {
    options.buffer_bytes = *load.buffer_bytes;
    options.network_buffer_bytes = SIZE_MAX;
  }
  return options;
}

int smallest_buffer(const MailboxLayout& layout, const MailboxOptions& options) {
  return static_cast<int>(layout.nodes == 1
                              ? layout.buffer_bytes
                              : std::min(layout.buffer_bytes, options.network_buffer_bytes));
}

class MessageMeter {
 public:
  MessageMeter(RankContext& context, const MessagesRequest& request, const MessageLoad& load)
      : context_(context),
        request_(request),
        box_(open_mailbox(context.control, options_for(request, load))),
        traffic_(box_, load.payload, load.bytes, request.pattern, context.watchdog.heartbeat()),
        name_(fmt::format("messages ({}, {} bytes)", name_of(load.payload), load.bytes)),
        record_{.op = Operation::messages,
                .ranks = context.ranks(),
                .nodes = static_cast<int>(context.roster.hosts().size()),
                .bytes = load.bytes,
                .method = RecordMethod{
                    .payload = load.payload,
                    .pattern = request.pattern,
                    .routing = box_.layout().routes_by_node ? Routing::node : Routing::direct,
                    .shared_memory = context.max(box_.layout().shares_memory) > 0,
                    .buffer_bytes = smallest_buffer(box_.layout(), options_for(request, load)),
                    .verified = true}} {}

  Record measure(double budget_s) {
    context_.recorder.stage("measuring " + name_);
    context_.recorder.attempt({{record_, {}}});
    const double least_s = barriers_in_batch * time_barrier();
    if (!request_.count && least_batches * least_s > budget_s) withhold(least_s);
    const double start_s = context_.elapsed_s();
    const std::uint64_t count = warm_up(std::max(budget_s / batches_in_budget, 1.5 * least_s));
    const double deadline_s =
        std::max(start_s + budget_s, context_.elapsed_s() + least_batches * least_s);
    const MailboxCounters before = box_.counters();
    // To the stopping rule, a whole batch is one step and one pass.
    const Effort effort{.iterations = request_.batches};
    Progress progress;
    while (is_sound() && !record_.method->stopped) {
      progress.step_s = run_batch(count);
      progress.samples_us.push_back(progress.step_s * 1e6 /
                                    static_cast<double>(count * traffic_.hops()));
      progress.iterations = progress.samples_us.size();
      ++progress.passes;
      if (const auto batches = request_.batches)
        context_.recorder.advance(progress.passes / static_cast<double>(*batches));
      record_.method.edit()->stopped =
          reason_to_stop(progress, effort, 1, deadline_s - context_.elapsed_s());
    }
    if (!is_sound()) return record_;
    const double batch_s =
        median(progress.samples_us) / 1e6 * static_cast<double>(count * traffic_.hops());
    if (batch_s < least_s && !request_.count) {
      withhold(least_s);
      return record_;
    }
    describe(progress.samples_us, count, before);
    if (batch_s < least_s) {
      record_.method.edit()->noisy = true;
      record_.reason =
          "the barrier that ends each batch takes over 5% of its time, so the rate reads too low";
      context_.recorder.note(
          "The rates read too low, because the barrier that ends each batch takes over 5% of its "
          "time. Raise --count.");
    }
    return record_;
  }

 private:
  [[nodiscard]] bool is_sound() const { return record_.status == Status::ok; }

  template <class Work>
  double time_on_all(double expected_s, Work work) {
    context_.lockstep.announce({name_}, expected_s);
    context_.control.barrier();
    const double start_s = now_s();
    work();
    return context_.max(now_s() - start_s);
  }

  double time_barrier() {
    const auto once = [&] { return time_on_all(0, [&] { traffic_.send_nothing(); }); };
    once();
    return median({once(), once(), once()});
  }

  void withhold(double least_s) {
    record_.status = Status::skipped;
    record_.method.edit()->stopped.reset();
    record_.reason = fmt::format(
        "the barrier that ends each batch takes {}, which is too long to time the messages; raise "
        "--budget to {:.0f} s for each row, or run fewer ranks on each core",
        format_time(least_s / barriers_in_batch * 1e6), std::ceil(4 * least_batches * least_s));
  }

  // Gives the count for a batch. A long time is taken twice, since it may be a connection being
  // made.
  std::uint64_t warm_up(double batch_s) {
    for (std::uint64_t count = 1; is_sound(); count *= 4) {
      if (request_.count && count > *request_.count) break;
      if (run_batch(count) < batch_s / 4 || run_batch(count) < batch_s / 4) continue;
      return request_.count.value_or(static_cast<std::uint64_t>(batch_s / seconds_per_message_) +
                                     1);
    }
    return request_.count.value_or(1);
  }

  double run_batch(std::uint64_t count) {
    const double taken_s = time_on_all(seconds_per_message_ * static_cast<double>(count),
                                       [&] { traffic_.send(count); });
    seconds_per_message_ = taken_s / static_cast<double>(count);
    verify();
    return taken_s;
  }

  void verify() {
    std::vector<std::uint64_t> sent;
    for (const Tally& tally : traffic_.expected())
      sent.insert(sent.end(), {tally.count, tally.sum});
    context_.control.sum(sent);
    const std::size_t place = 2 * static_cast<std::size_t>(context_.rank());
    const Tally expected{sent[place], sent[place + 1]};
    const Tally received = traffic_.received();
    const std::string own =
        received == expected ? ""
        : received.count == expected.count
            ? fmt::format("{} got messages that were changed, or lost and repeated",
                          context_.roster.describe(context_.rank()))
            : fmt::format("{} got {} messages, but {} were sent to it",
                          context_.roster.describe(context_.rank()), received.count,
                          expected.count);
    if (const std::string problem = context_.first_problem(own); !problem.empty()) {
      record_.status = Status::corrupt;
      record_.reason = problem;
      record_.details.edit()->receiver =
          context_.first_problem(own.empty() ? "" : context_.roster.host(context_.rank()));
    }
  }

  void describe(const std::vector<double>& times_us, std::uint64_t count,
                const MailboxCounters& before) {
    set_times(record_, summarize(times_us));
    record_.details.edit()->batches = static_cast<int>(times_us.size());
    record_.details.edit()->iterations = count * traffic_.hops() * times_us.size();
    const MailboxCounters after = box_.counters();
    std::array sums{after.wire_bytes - before.wire_bytes,
                    after.network_bytes - before.network_bytes};
    context_.control.sum(sums);
    const double messages = static_cast<double>(*record_.details->iterations) * context_.ranks();
    record_.details.edit()->wire_bytes =
        static_cast<float>(static_cast<double>(sums[0]) / messages);
    record_.details.edit()->network_bytes =
        static_cast<float>(static_cast<double>(sums[1]) / messages);
  }

  RankContext& context_;
  const MessagesRequest& request_;
  Mailbox box_;
  MessageTraffic traffic_;
  std::string name_;
  Record record_;
  double seconds_per_message_ = 0;
};

}  // namespace

void validate_messages(const RankContext& context, const MessagesRequest& request) try {
  for (const MessageLoad& load : request.loads)
    open_mailbox(context.control, options_for(request, load));
} catch (const std::invalid_argument& error) {
  throw InputError(fmt::format("{}; see --memory-limit and --buffer-size", error.what()));
}

void run_messages(RankContext& context, const MessagesRequest& request) {
  const auto rows = static_cast<double>(request.loads.size());
  const double budget_s = request.budget_s / rows;
  for (double done = 0; const MessageLoad& load : request.loads) {
    if (!request.batches) context.recorder.budget_left((rows - done) * budget_s);
    const Recorder::Part part(context.recorder, done++, 1, rows);
    context.recorder.commit({MessageMeter(context, request, load).measure(budget_s)});
  }
  context.lockstep.drain();
}

}  // namespace commgauge

#include "measure/messages.hpp"

#include <fmt/format.h>

#include "commgauge/error.hpp"
#include "commgauge/statistics.hpp"
#include "measure/message_traffic.hpp"
#include "measure/trial.hpp"

namespace commgauge {
namespace {

// A batch ends with a barrier, whose cost must be small beside it.
constexpr double batches_in_budget = 16;

int smallest_buffer(const MailboxLayout& layout, const MailboxOptions& options) {
  return static_cast<int>(layout.nodes == 1
                              ? layout.buffer_bytes
                              : std::min(layout.buffer_bytes, options.network_buffer_bytes));
}

class MessageMeter {
 public:
  MessageMeter(Job& job, const MessagesRequest& request, const MessageLoad& load)
      : job_(job),
        request_(request),
        box_(job.control.get(), load.mailbox),
        traffic_(box_, load.payload, load.bytes, request.pattern, job.watchdog.heartbeat()),
        name_(fmt::format("messages: {} of {} bytes", name_of(load.payload), load.bytes)),
        record_{.op = Operation::messages,
                .ranks = job.ranks(),
                .nodes = static_cast<int>(job.roster.hosts().size()),
                .bytes = load.bytes,
                .verified = true,
                .payload = load.payload,
                .pattern = request.pattern,
                .routing = box_.layout().routes_by_node ? Routing::node : Routing::direct,
                .shared_memory = Team::whole(job.control).max(box_.layout().shares_memory) > 0,
                .buffer_bytes = smallest_buffer(box_.layout(), load.mailbox)} {}

  Record measure(double budget_s) {
    job_.recorder.stage(name_);
    job_.recorder.attempt({{record_, {}}});
    const double deadline_s = job_.elapsed_s() + budget_s;
    const std::uint64_t count = warm_up(budget_s / batches_in_budget);
    const MailboxCounters before = box_.counters();
    std::vector<double> times_us;
    while (is_sound() && !record_.stopped) {
      const double batch_s = run_batch(count);
      times_us.push_back(batch_s * 1e6 / static_cast<double>(count * traffic_.hops()));
      if (request_.batches) {
        if (std::ssize(times_us) == *request_.batches) record_.stopped = StopReason::count;
      } else if (is_precise(summarize(times_us), wanted_precision)) {
        record_.stopped = StopReason::converged;
      } else if (job_.elapsed_s() + batch_s > deadline_s) {
        record_.stopped = StopReason::budget;
      }
    }
    if (is_sound()) describe(times_us, count, before);
    return record_;
  }

 private:
  [[nodiscard]] bool is_sound() const { return record_.status == Status::ok; }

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
    job_.lockstep.announce({name_}, seconds_per_message_ * static_cast<double>(count));
    job_.control.barrier();
    const double start_s = MPI_Wtime();
    traffic_.send(count);
    const double taken_s = Team::whole(job_.control).max(MPI_Wtime() - start_s);
    seconds_per_message_ = taken_s / static_cast<double>(count);
    verify();
    return taken_s;
  }

  void verify() {
    Tally expected;
    COMMGAUGE_MPI(PMPI_Reduce_scatter_block, traffic_.expected().data(), &expected, 2, MPI_UINT64_T,
                  MPI_SUM, job_.control.get());
    const Tally received = traffic_.received();
    const std::string own =
        received == expected ? ""
        : received.count == expected.count
            ? fmt::format("{} got messages that were changed, or lost and repeated",
                          job_.roster.describe(job_.rank()))
            : fmt::format("{} got {} messages, but {} were sent to it",
                          job_.roster.describe(job_.rank()), received.count, expected.count);
    if (const std::string problem = job_.first_problem(own); !problem.empty()) {
      record_.status = Status::corrupt;
      record_.reason = problem;
      record_.receiver = job_.first_problem(own.empty() ? "" : job_.roster.host(job_.rank()));
    }
  }

  void describe(const std::vector<double>& times_us, std::uint64_t count,
                const MailboxCounters& before) {
    set_times(record_, summarize(times_us));
    record_.batches = static_cast<int>(times_us.size());
    record_.iterations = count * traffic_.hops() * times_us.size();
    const MailboxCounters after = box_.counters();
    std::array sums{after.wire_bytes - before.wire_bytes,
                    after.network_bytes - before.network_bytes};
    COMMGAUGE_MPI(PMPI_Allreduce, MPI_IN_PLACE, sums.data(), 2, MPI_UINT64_T, MPI_SUM,
                  job_.control.get());
    const double messages = static_cast<double>(*record_.iterations) * job_.ranks();
    record_.wire_bytes = static_cast<float>(static_cast<double>(sums[0]) / messages);
    record_.network_bytes = static_cast<float>(static_cast<double>(sums[1]) / messages);
  }

  Job& job_;
  const MessagesRequest& request_;
  Mailbox box_;
  MessageTraffic traffic_;
  std::string name_;
  Record record_;
  double seconds_per_message_ = 0;
};

}  // namespace

void validate_messages(const Job& job, const MessagesRequest& request) try {
  for (const MessageLoad& load : request.loads) const Mailbox box(job.control.get(), load.mailbox);
} catch (const std::invalid_argument& error) {
  throw InputError(fmt::format("{}; see --memory-limit and --buffer-size", error.what()));
}

void run_messages(Job& job, const MessagesRequest& request) {
  const double budget_s = request.budget_s / static_cast<double>(request.loads.size());
  for (const MessageLoad& load : request.loads) {
    job.recorder.commit({MessageMeter(job, request, load).measure(budget_s)});
  }
  job.lockstep.drain();
}

}  // namespace commgauge

#include "mailbox/post_office.hpp"

#include <cstdio>
#include <cstdlib>

#include "mpi/waiting.hpp"

namespace commgauge::detail {
namespace {

// How long a rank waits before it pleads, or gives up its core.
constexpr double patience_s = 50e-6;
// A flooded rank must still get back to its own work.
constexpr int most_runs_in_a_row = 64;

}  // namespace

struct PostOffice::Thread {
  std::vector<PostOffice*> offices;
  bool in_handler = false;
  std::size_t granted_bytes = 0;  // the excess up to which the running handlers go on
  double negotiated_s = 0;
};

PostOffice::PostOffice(Mailbox& box, MPI_Comm comm, const MailboxOptions& options)
    : box_(box),
      memory_bytes_(options.memory_bytes),
      network_(comm, options),
      pool_(network_.routes.buffer_bytes(), memory_bytes_, network_.shared.own_share()),
      outbox_(network_, pool_),
      inbox_(network_, pool_, memory_bytes_ / 4) {
  thread_local const auto thread = std::make_shared<Thread>();
  thread_ = thread;
  thread_->offices.push_back(this);
}

PostOffice::~PostOffice() {
  std::erase(thread_->offices, this);
  const bool has_sent = outbox_.held_bytes() > 0 || outbox_.buffers_sent() > sent_by_barrier_;
  if (std::uncaught_exceptions() == 0 && (has_sent || !inbox_.is_empty())) {
    end_job("it was destroyed with messages that may not have run; call barrier() first");
  }
}

MailboxCounters PostOffice::counters() const {
  MailboxCounters all = outbox_.counters();
  all.handled = counters_.handled;
  all.relayed = counters_.relayed;
  all.waits = counters_.waits;
  all.peak_memory_bytes = pool_.peak_bytes();
  return all;
}

bool PostOffice::is_short_of_memory() const { return outbox_.held_bytes() > memory_bytes_ / 2; }

std::size_t PostOffice::own_excess_bytes() const {
  // One buffer may be taken before this is asked, and one more may be running.
  const std::size_t limit = memory_bytes_ / 4 * 3 - 2 * pool_.buffer_bytes();
  return std::max(outbox_.held_bytes(), limit) - limit;
}

std::size_t PostOffice::excess_bytes() const {
  std::size_t excess = 0;
  for (const PostOffice* office : thread_->offices) excess += office->own_excess_bytes();
  return excess;
}

// One mailbox tells of the thread's excess. Giving way in the others may feed it.
bool PostOffice::speaks_for_thread() const {
  return this == std::ranges::max(thread_->offices, {}, [](const PostOffice* office) {
           return std::pair(office->outbox_.is_sending(), office->own_excess_bytes());
         });
}

bool PostOffice::is_thread_sending() const {
  return std::ranges::any_of(thread_->offices,
                             [](const PostOffice* office) { return office->outbox_.is_sending(); });
}

void PostOffice::refuse_in_handler(const char* call) const {
  if (thread_->in_handler) throw std::logic_error(std::string("a handler cannot call ") + call);
}

// `step` says whether it got anywhere.
template <class Step, class Done>
void PostOffice::repeat(Step step, Done is_over) {
  // Handlers can stay busy for ever while they wait for a message in a buffer that never fills.
  const std::uint64_t flush_every = 16 + static_cast<std::uint64_t>(network_.routes.lanes());
  std::uint64_t steps = 0;
  for (double moved_s = MPI_Wtime(); !is_over();) {
    const bool stepped = step();
    if (stepped && ++steps % flush_every == 0) outbox_.flush(Outbox::Which::idle);
    const bool moved = negotiate() || stepped;
    const double now_s = MPI_Wtime();
    if (moved) moved_s = now_s;
    if (now_s - moved_s > patience_s) mpi::pause_after(now_s - moved_s);
  }
}

void PostOffice::settle() {
  if (thread_->in_handler) return hold_handler();
  serve();
  if (thread_->offices.size() > 1) negotiate();
  if (!is_short_of_memory()) return;
  ++counters_.waits;
  repeat([&] { return serve(); }, [&] { return !is_short_of_memory(); });
}

// Handlers never run inside each other, so this can only wait for others to take what was sent.
void PostOffice::hold_handler() {
  outbox_.advance();
  const auto may_go_on = [&] {
    return excess_bytes() <= thread_->granted_bytes || !is_thread_sending();
  };
  if (may_go_on()) return;
  ++counters_.waits;
  repeat([&] { return outbox_.advance(); }, may_go_on);
}

bool PostOffice::serve() {
  bool moved = outbox_.advance();
  for (std::size_t left = outbox_.own_parcels(); left > 0; --left) {
    if (excess_bytes() > 0 && is_thread_sending()) break;
    run_own();
    relieve_others();
    moved = true;
    // An excess that outlasts a whole round of its own handlers may be waiting for an arrival.
    if (left == 1 && excess_bytes() > 0 && !is_thread_sending()) run_next(MPI_ANY_SOURCE);
  }
  for (int i = 0; i < most_runs_in_a_row && excess_bytes() == 0 && run_next(MPI_ANY_SOURCE); ++i) {
    moved = true;
  }
  return moved;
}

bool PostOffice::negotiate() {
  const double now_s = MPI_Wtime();
  if (now_s - thread_->negotiated_s < patience_s) return false;
  thread_->negotiated_s = now_s;
  bool moved = !thread_->in_handler && relieve_others();
  for (PostOffice* office : thread_->offices) {
    moved |= office->outbox_.advance();
    const std::size_t excess = excess_bytes();
    if (excess > 0 || office->is_short_of_memory()) {
      office->outbox_.plead(office->speaks_for_thread() ? excess : 0);
    }
    for (int i = 0; i < office->network_.routes.size(); ++i) {
      const auto plea = office->inbox_.next_plea();
      if (!plea) break;
      moved |= office->answer(*plea);
    }
  }
  return moved;
}

// As if this rank had pleaded with itself in its other mailboxes. Nothing holds back a handler that
// sends to its own rank, so this follows every buffer that has run, not the clock.
bool PostOffice::relieve_others() {
  bool moved = false;
  for (PostOffice* office : thread_->offices) {
    if (office == this) continue;
    for (std::size_t left = office->outbox_.own_parcels(); left > 0 && office->is_short_of_memory();
         --left) {
      office->run_own();
      moved = true;
    }
  }
  return moved;
}

// A plea that is refused comes again.
bool PostOffice::answer(const Plea& plea) {
  if (thread_->in_handler) {
    thread_->granted_bytes = std::max<std::size_t>(thread_->granted_bytes, plea.excess_bytes);
    return false;
  }
  const auto is_due = [&] { return excess_bytes() <= plea.excess_bytes; };
  int runs = 0;
  while (runs < most_runs_in_a_row && is_due() && run_next(plea.source)) ++runs;
  return runs > 0;
}

void PostOffice::run_own() {
  const Parcel parcel = outbox_.take_own();
  run({parcel.buffer.data(), parcel.bytes});
}

bool PostOffice::run_next(int source) {
  const std::optional<Arrival> arrival = inbox_.next(source);
  if (!arrival) return false;
  run(arrival->contents);
  inbox_.finish(*arrival);
  relieve_others();
  return true;
}

std::size_t PostOffice::poll() {
  if (thread_->in_handler) return 0;
  const std::uint64_t before = counters_.handled;
  outbox_.flush(Outbox::Which::idle);
  serve();
  negotiate();
  outbox_.flush(Outbox::Which::idle);
  return counters_.handled - before;
}

// Each rank adds its counts of buffers to a sum whenever it has nothing to do. All is over when no
// more were sent by one sum than had finished by the one before.
void PostOffice::barrier() {
  refuse_in_handler("barrier()");
  const auto step = [&] { return serve() || outbox_.flush(Outbox::Which::idle); };
  outbox_.flush(Outbox::Which::all);
  for (bool is_over = false; !is_over;) {
    repeat(step, [&] { return outbox_.is_idle() && inbox_.is_empty(); });
    std::array<std::uint64_t, 2> sums{outbox_.buffers_sent(), inbox_.finished()};
    MPI_Request request = MPI_REQUEST_NULL;
    COMMGAUGE_MPI(MPI_Iallreduce, MPI_IN_PLACE, sums.data(), 2, MPI_UINT64_T, MPI_SUM,
                  network_.control.get(), &request);
    repeat(step, [&] { return is_done(request); });
    is_over = sums[0] == std::exchange(finished_everywhere_, sums[1]);
  }
  sent_by_barrier_ = outbox_.buffers_sent();
  network_.epoch = (network_.epoch + 1) % Tag::epochs;
}

void PostOffice::run(std::span<const std::byte> contents) noexcept try {
  thread_->in_handler = true;
  for (std::size_t offset = 0; offset < contents.size();) {
    const std::size_t left = contents.size() - offset;
    RunHeader header{};
    if (left > sizeof header) std::memcpy(&header, &contents[offset], sizeof header);
    const std::size_t bytes = header.bytes == 0 ? left : header.bytes;
    if (bytes <= sizeof header || bytes > left) throw std::runtime_error("a buffer is damaged");
    const auto body = contents.subspan(offset + sizeof header, bytes - sizeof header);
    if (header.kind == relayed_kind) {
      relay(body);
    } else if (header.kind == mixed_kind) {
      run_mixed(body);
    } else {
      const Kind& kind = kinds_.find(header.kind);
      const auto messages = body.subspan(lead_at(body.data(), 0, kind.alignment));
      counters_.handled += kind.run(box_, messages.data(), messages.size()).messages;
    }
    offset += bytes;
  }
  thread_->in_handler = false;
  thread_->granted_bytes = 0;
} catch (const std::exception& error) {
  end_job(std::string("a handler failed: ") + error.what());
} catch (...) {
  end_job("a handler threw something that is not a std::exception");
}

void PostOffice::run_mixed(std::span<const std::byte> run) {
  while (!run.empty()) {
    KindId id = 0;
    std::memcpy(&id, run.data(), sizeof id);
    const Ran ran = kinds_.find(id).run_mixed(box_, run.data(), run.size());
    counters_.handled += ran.messages;
    run = run.subspan(ran.bytes);
  }
}

void PostOffice::relay(std::span<const std::byte> run) {
  while (!run.empty()) {
    RelayHeader header{};
    std::memcpy(&header, run.data(), sizeof header);
    const Kind& kind = kinds_.find(header.kind);
    forward(header.destination, kind,
            run.subspan(lead_at(run.data(), sizeof header, kind.alignment), header.bytes));
    run = run.subspan(header.whole_bytes(kind.alignment));
    ++counters_.relayed;
  }
  // That opened lanes to which a broadcast of this rank may be yet to come.
  if (broadcast_.copies_left > 0) outbox_.leave_fast_path();
}

void PostOffice::forward(int rank, const Kind& kind, std::span<const std::byte> message) {
  const Room room = outbox_.make_room(rank, kind.id, kind.alignment, message.size());
  std::memcpy(room.start, message.data(), message.size());
  if (room.is_new) settle();
}

// Each copy takes the way of any other message to its rank, which keeps them in order. Handlers may
// run between two copies; off the fast path, the first of them to send finishes the broadcast.
void PostOffice::broadcast(KindId kind, std::vector<std::byte> message) {
  finish_broadcast();
  outbox_.leave_fast_path();
  broadcast_ = {kind, std::move(message), network_.routes.size()};
  finish_broadcast();
  broadcast_ = {};
}

// This rank comes last, so that the others need not wait for its handler.
void PostOffice::send_next_copy() {
  const int size = network_.routes.size();
  const int step = size - --broadcast_.copies_left;
  forward((network_.routes.rank() + step) % size, kinds_.find(broadcast_.kind), broadcast_.message);
}

// Only this rank knows, and the others would wait for it for ever.
void PostOffice::end_job(const std::string& reason) const {
  std::fflush(nullptr);
  std::fprintf(stderr, "commgauge::Mailbox on rank %d: %s\n", network_.routes.rank(),
               reason.c_str());
  mpi::abort(EXIT_FAILURE);
  std::_Exit(EXIT_FAILURE);
}

}  // namespace commgauge::detail

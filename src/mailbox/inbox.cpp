#include "mailbox/inbox.hpp"

#include "mpi/byte_count.hpp"
#include "mpi/simulation.hpp"

namespace commgauge::detail {
namespace {

// Enough transfers at once that one slow link does not hold up the rest.
constexpr std::size_t most_arrivals = 32;

std::size_t bytes_of(MPI_Status& status) {
  MPI_Count count = 0;
  if (mpi::simulated) {  // SimGrid lacks the call for large counts
    int small = 0;
    COMMGAUGE_MPI(MPI_Get_count, &status, MPI_BYTE, &small);
    count = small;
  } else {
    COMMGAUGE_MPI(MPI_Get_elements_x, &status, MPI_BYTE, &count);
  }
  return static_cast<std::size_t>(count);
}

}  // namespace

Inbox::~Inbox() {
  for (Arrival& arrival : arrivals_) {
    if (arrival.request != MPI_REQUEST_NULL) arrival.buffer.abandon();
  }
}

// With a source named, it is accepted whatever the room.
bool Inbox::accept(int source) {
  auto status = probe(network_.parcels, source);
  if (!status) return false;
  const Tag tag = Tag::of(status->MPI_TAG);
  // That rank has left the barrier, and this one must leave it too before running what follows.
  if (tag.epoch == (network_.epoch + 1) % Tag::epochs) return false;

  Arrival arrival{status->MPI_SOURCE};
  if (tag.is_loan) {
    Loan loan{};
    COMMGAUGE_MPI(MPI_Recv, &loan, sizeof loan, MPI_BYTE, arrival.source, tag.value(),
                  network_.parcels.get(), MPI_STATUS_IGNORE);
    arrival.contents = {network_.shared.start() + loan.offset, loan.bytes};
    // MPI orders only its own buffers. Seeing the flag that the lender set orders this one.
    while (loan_flag(arrival.contents.data()).load(std::memory_order_acquire) == 0) {
    }
  } else {
    const std::size_t size = bytes_of(*status);
    const bool has_room = held_bytes_ + std::max(size, pool_.buffer_bytes()) <= most_bytes_;
    if (!has_room && !arrivals_.empty() && source == MPI_ANY_SOURCE) return false;
    arrival.buffer = pool_.take(size, false);
    arrival.contents = {arrival.buffer.data(), size};
    held_bytes_ += arrival.buffer.capacity();
    const mpi::ByteCount bytes(size);
    COMMGAUGE_MPI(MPI_Irecv, arrival.buffer.data(), bytes.count(), bytes.type(), arrival.source,
                  tag.value(), network_.parcels.get(), &arrival.request);
  }
  arrivals_.push_back(std::move(arrival));
  return true;
}

std::optional<Arrival> Inbox::take_complete(int source) {
  for (auto arrival = arrivals_.begin(); arrival != arrivals_.end(); ++arrival) {
    if (source != MPI_ANY_SOURCE && arrival->source != source) continue;
    const bool is_first =
        std::ranges::find(arrivals_, arrival->source, &Arrival::source) == arrival;
    if (!is_first || !is_done(arrival->request)) continue;
    Arrival complete = std::move(*arrival);
    arrivals_.erase(arrival);
    return complete;
  }
  return std::nullopt;
}

std::optional<Arrival> Inbox::next(int source) {
  // Running each buffer as soon as it is here keeps it in the cache.
  for (;;) {
    if (auto arrival = take_complete(source)) return arrival;
    const bool wants_more = source == MPI_ANY_SOURCE
                                ? arrivals_.size() < most_arrivals
                                : std::ranges::count(arrivals_, source, &Arrival::source) == 0;
    if (!wants_more || !accept(source)) return std::nullopt;
  }
}

void Inbox::finish(const Arrival& arrival) {
  ++finished_;
  if (arrival.buffer.data() == nullptr) {
    loan_flag(arrival.contents.data()).store(0, std::memory_order_release);
  } else {
    held_bytes_ -= arrival.buffer.capacity();
  }
}

std::optional<Plea> Inbox::next_plea() {
  auto status = probe(network_.control, MPI_ANY_SOURCE);
  if (!status) return std::nullopt;
  Plea plea{status->MPI_SOURCE, 0};
  COMMGAUGE_MPI(MPI_Recv, &plea.excess_bytes, 1, MPI_UINT64_T, plea.source, status->MPI_TAG,
                network_.control.get(), MPI_STATUS_IGNORE);
  return plea;
}

}  // namespace commgauge::detail

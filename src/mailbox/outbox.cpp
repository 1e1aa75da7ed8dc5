#include "mailbox/outbox.hpp"

#include "mpi/byte_count.hpp"

namespace commgauge::detail {
namespace {

// Sends are synchronous, so this bounds what MPI can pile up at a rank that is flooded.
constexpr std::size_t most_started = 8;

// A change of run costs as much as ten messages. So after this many short runs in a row, the rest
// of the buffer is one mixed run.
constexpr int most_short_runs = 8;
constexpr std::size_t short_run_bytes = 128;

// Counting each message as it is sent would take a seventh of the time.
std::uint64_t uncounted_in(const Lane& lane) {
  if (lane.cursor == lane.counted || lane.kind == 0 || lane.kind == mixed_kind) return 0;
  const std::size_t each = Kinds::all().find(lane.kind).fixed_bytes;
  return each == 0 ? 0 : static_cast<std::size_t>(lane.cursor - lane.counted) / each;
}

void start_run(Lane& open, KindId kind) {
  const RunHeader header{kind, 0};
  std::memcpy(open.run = open.cursor, &header, sizeof header);
  open.cursor += sizeof header;
  open.kind = kind;
}

// Makes the lane's last run one that can take this kind.
void choose_run(Lane& open, KindId kind) {
  RunHeader last{};
  std::memcpy(&last, open.run, sizeof last);
  open.kind = last.kind;
  if (last.kind == kind || (last.kind == mixed_kind && kind != relayed_kind)) return;
  last.bytes = static_cast<std::uint32_t>(open.cursor - open.run);
  std::memcpy(open.run, &last, sizeof last);
  open.short_runs = last.bytes < short_run_bytes && kind != relayed_kind ? open.short_runs + 1 : 0;
  start_run(open, open.short_runs < most_short_runs ? kind : mixed_kind);
}

std::byte* append(Lane& open, KindId kind, std::size_t alignment, std::size_t bytes) {
  const std::size_t id_bytes = open.kind == mixed_kind ? sizeof kind : 0;
  if (id_bytes > 0) std::memcpy(open.cursor, &kind, sizeof kind);
  std::byte* const start = open.cursor + lead_at(open.cursor, id_bytes, alignment);
  open.counted = open.cursor = start + bytes;
  return start;
}

}  // namespace

Outbox::Outbox(const Network& network, Pool& pool) : network_(network), pool_(pool) {
  for (int rank = 0; rank < network.routes.size(); ++rank) {
    lanes_.push_back({.via = network.routes.next_hop(rank)});
  }
}

Outbox::~Outbox() {
  const auto forget = [](MPI_Request& request) {
    if (request != MPI_REQUEST_NULL && mpi::is_running()) MPI_Request_free(&request);
  };
  for (Peer* peer : busy_) {
    forget(peer->plea);
    for (Transfer& transfer : peer->started) {
      if (transfer.request != MPI_REQUEST_NULL) transfer.parcel.buffer.abandon();
      forget(transfer.request);
    }
  }
}

MailboxCounters Outbox::counters() const {
  MailboxCounters counters = counters_;
  for (const Peer* peer : filling_) {
    counters.sent += uncounted_in(lanes_[static_cast<std::size_t>(peer->rank)]);
  }
  return counters;
}

void Outbox::count_run(Lane& open) {
  counters_.sent += uncounted_in(open);
  open.kind = 0;
}

void Outbox::leave_fast_path() {
  for (const Peer* peer : filling_) count_run(lane(peer->rank));
}

Room Outbox::make_room(int rank, KindId kind, std::size_t alignment, std::size_t bytes) {
  Lane& open = lane(rank);
  if (open.via != rank) return make_room_at_relay({rank, kind, bytes}, alignment);
  const std::size_t longest_lead =
      lead_at(open.cursor, sizeof(RunHeader) + sizeof(KindId), alignment);
  if (longest_lead + bytes > static_cast<std::size_t>(open.end - open.cursor))
    return reopen(rank, kind, alignment, bytes);
  if (open.kind != kind || open.cursor != open.counted) {
    count_run(open);
    choose_run(open, kind);
  }
  return {append(open, kind, alignment, bytes), false};
}

Room Outbox::make_room_at_relay(RelayHeader header, std::size_t alignment) {
  const Room room =
      make_room(lane(header.destination).via, relayed_kind, 1, header.whole_bytes(alignment));
  std::memcpy(room.start, &header, sizeof header);
  return {room.start + lead_at(room.start, sizeof header, alignment), room.is_new};
}

Room Outbox::reopen(int rank, KindId kind, std::size_t alignment, std::size_t bytes) {
  const std::size_t lead = round_up(sizeof(RunHeader), alignment);
  Peer& peer = peers_[rank];
  peer.rank = rank;
  const bool can_lend = rank != network_.routes.rank() && network_.routes.is_neighbour(rank);
  Buffer buffer = pool_.take(lead + bytes, can_lend);
  if (peer.filling.data() == nullptr) {
    filling_.push_back(&peer);
  } else {
    close(peer);
  }
  if (buffer.capacity() > pool_.buffer_bytes()) oversized_ = &peer;
  held_bytes_ += buffer.capacity();
  lane(rank) = {.cursor = buffer.data(),
                .end = buffer.data() + std::max(lead + bytes, network_.routes.fill_bytes(rank)),
                .via = rank};
  start_run(lane(rank), kind);
  peer.filling = std::move(buffer);
  return {append(lane(rank), kind, alignment, bytes), true};
}

void Outbox::close(Peer& peer) {
  const auto bytes = static_cast<std::size_t>(lane(peer.rank).cursor - peer.filling.data());
  Parcel parcel{std::move(peer.filling), bytes};
  count_run(lane(peer.rank));
  lane(peer.rank) = {.via = peer.rank};
  if (peer.rank == network_.routes.rank()) return own_.push_back(std::move(parcel));
  peer.waiting.push_back({std::move(parcel)});
  if (!std::exchange(peer.is_busy, true)) busy_.push_back(&peer);
  peer.has_moved |= peer.started.empty();
  ++parcels_out_;
  peer.latest_parcel = ++counters_.buffers;
  counters_.wire_bytes += bytes;
  if (!network_.routes.is_neighbour(peer.rank)) counters_.network_bytes += bytes;
}

bool Outbox::flush(Which which) {
  const std::size_t closed = std::erase_if(filling_, [&](Peer* peer) {
    if (which == Which::idle && !peer->started.empty()) return false;
    close(*peer);
    return true;
  });
  if (closed > 0) advance();
  return closed > 0;
}

void Outbox::start(Peer& peer, Transfer& transfer) {
  std::byte* const data = transfer.parcel.buffer.data();
  const Tag tag{network_.epoch, pool_.is_shared(data) && network_.routes.is_neighbour(peer.rank)};
  if (tag.is_loan) {
    transfer.loan = {static_cast<std::uint64_t>(data - network_.shared.start()),
                     transfer.parcel.bytes};
    loan_flag(data).store(1, std::memory_order_release);
    COMMGAUGE_MPI(MPI_Isend, &transfer.loan, sizeof(Loan), MPI_BYTE, peer.rank, tag.value(),
                  network_.parcels.get(), &transfer.request);
  } else {
    const mpi::ByteCount bytes(transfer.parcel.bytes);
    COMMGAUGE_MPI(MPI_Issend, data, bytes.count(), bytes.type(), peer.rank, tag.value(),
                  network_.parcels.get(), &transfer.request);
  }
}

bool Outbox::advance(Peer& peer) {
  bool moved = false;
  for (; !peer.started.empty(); peer.started.pop_front()) {
    Transfer& transfer = peer.started.front();
    const Buffer& buffer = transfer.parcel.buffer;
    if (!is_done(transfer.request)) break;
    if (transfer.loan.bytes > 0 && loan_flag(buffer.data()).load(std::memory_order_acquire) != 0) {
      break;
    }
    held_bytes_ -= buffer.capacity();
    --parcels_out_;
    peer.has_moved = moved = true;
  }
  while (!peer.waiting.empty() && peer.started.size() < most_started) {
    peer.started.splice(peer.started.end(), peer.waiting, peer.waiting.begin());
    start(peer, peer.started.back());
  }
  peer.is_busy = !is_done(peer.plea) || !peer.started.empty();
  return moved;
}

bool Outbox::advance() {
  if (Peer* const peer = std::exchange(oversized_, nullptr)) {
    close(*peer);
    std::erase(filling_, peer);
  }
  bool moved = false;
  for (Peer* peer : busy_) moved |= advance(*peer);
  std::erase_if(busy_, [](const Peer* peer) { return !peer->is_busy; });
  return moved;
}

void Outbox::plead(std::uint64_t excess_bytes) {
  const auto cause = std::ranges::max_element(
      busy_, {}, [](const Peer* peer) { return peer->started.empty() ? 0 : peer->latest_parcel; });
  for (Peer* peer : busy_) {
    const bool is_stuck = !std::exchange(peer->has_moved, false) && !peer->started.empty();
    if (!is_stuck || peer->plea != MPI_REQUEST_NULL) continue;
    peer->plea_bytes = peer == *cause ? excess_bytes : 0;
    COMMGAUGE_MPI(MPI_Issend, &peer->plea_bytes, 1, MPI_UINT64_T, peer->rank, 0,
                  network_.control.get(), &peer->plea);
  }
}

Parcel Outbox::take_own() {
  Parcel parcel = std::move(own_.front());
  own_.pop_front();
  held_bytes_ -= parcel.buffer.capacity();
  return parcel;
}

}  // namespace commgauge::detail

#include "measure/backends/gloo/gloo_backend.hpp"

#include <gloo/allgather.h>
#include <gloo/allreduce.h>
#include <gloo/alltoall.h>
#include <gloo/alltoallv.h>
#include <gloo/barrier.h>
#include <gloo/broadcast.h>
#include <gloo/gather.h>
#include <gloo/reduce.h>
#include <gloo/scatter.h>

#include "measure/coordination/gloo/gloo_control.hpp"
#include "measure/coordination/gloo/slots.hpp"

namespace commgauge {
namespace {

std::size_t offset_in(const gloo::transport::UnboundBuffer& arena, Span part) {
  return part.empty()
             ? 0
             : static_cast<std::size_t>(part.data() - static_cast<unsigned char*>(arena.ptr));
}

// Gloo learns the size of an element from a pointer's type.
template <class Use>
void as_elements(Span bytes, DataType type, Use use) {
  const std::size_t size = size_of(type);
  if (size == 1) use(bytes.data(), bytes.size());
  if (size == 2) use(reinterpret_cast<std::uint16_t*>(bytes.data()), bytes.size() / size);
  if (size == 4) use(reinterpret_cast<std::uint32_t*>(bytes.data()), bytes.size() / size);
  if (size == 8) use(reinterpret_cast<std::uint64_t*>(bytes.data()), bytes.size() / size);
}

// An empty side is left unset.
template <class Options>
void set_sides(Options& options, Span in, Span out, DataType type) {
  if (!in.empty())
    as_elements(in, type, [&](auto* data, std::size_t count) { options.setInput(data, count); });
  if (!out.empty())
    as_elements(out, type, [&](auto* data, std::size_t count) { options.setOutput(data, count); });
}

}  // namespace

GlooBackend::GlooBackend(const Control& group) : context_(gloo_context_of(group)) {}

GlooBackend::~GlooBackend() = default;

std::string GlooBackend::why_unsupported(const Task& task) {
  if (task.compute_s > 0) return "--overlap needs MPI or NCCL: Gloo's collectives all block";
  if (task.async) return "--async needs MPI, and this job runs on Gloo; leave it out";
  if (task.reduction == Reduction::avg)
    return "Gloo has no avg operator; use -o sum, or --backend nccl";
  if (task.in_place && task.op == Operation::alltoall)
    return "Gloo has no alltoall in place; leave out --in-place";
  return "";
}

void GlooBackend::prepare(const Task& task, Buffers arenas) {
  task_ = task;
  if (has(task.op, trait::reduces)) reducer_ = payload::reducer_for(task.type, task.reduction);
  const Bytes scratch = task.op == Operation::reduce_scatter              ? 2 * task.block()
                        : task.op == Operation::reduce && !task.is_root() ? task.bytes
                                                                          : 0;
  if (scratch > scratch_.size()) scratch_.resize(scratch);
  sending_ = buffer_of(arenas.send);
  receiving_ = buffer_of(arenas.recv);
}

GlooBackend::Buffer GlooBackend::buffer_of(Span bytes) const {
  return context_->createUnboundBuffer(bytes.data(), bytes.size());
}

void GlooBackend::post_send(Span data, int peer) {
  sending_->send(peer, slot_of(GlooTag::measured), offset_in(*sending_, data), data.size());
  ++sends_;
}

void GlooBackend::post_recv(Span data, int peer) {
  receiving_->recv(peer, slot_of(GlooTag::measured), offset_in(*receiving_, data), data.size());
  ++receives_;
}

void GlooBackend::wait_all() {
  for (; receives_ > 0; --receives_) receiving_->waitRecv();
  for (; sends_ > 0; --sends_) sending_->waitSend();
}

void GlooBackend::signal(int peer) {
  sending_->send(peer, slot_of(GlooTag::signal), 0, 0);
  sending_->waitSend();
}

void GlooBackend::await(int peer) {
  receiving_->recv(peer, slot_of(GlooTag::signal), 0, 0);
  receiving_->waitRecv();
}

template <class Options>
Options GlooBackend::options() const {
  Options options(context_);
  options.setTag(static_cast<std::uint32_t>(GlooTag::measured));
  if constexpr (requires { options.setRoot(0); }) options.setRoot(task_.root);
  if constexpr (requires { options.setReduceFunction(reducer_); })
    options.setReduceFunction(reducer_);
  return options;
}

void GlooBackend::collective(Op<Operation::allreduce>, Buffers buffers) {
  auto call = options<gloo::AllreduceOptions>();
  set_sides(call, task_.in_place ? Span() : buffers.send, buffers.recv, task_.type);
  gloo::allreduce(call);
}

void GlooBackend::collective(Op<Operation::allgather>, Buffers buffers) {
  auto call = options<gloo::AllgatherOptions>();
  set_sides(call, task_.in_place ? Span() : buffers.send, buffers.recv, task_.type);
  gloo::allgather(call);
}

// Gloo has none that runs on any buffer, so this is a ring of its sends. Each block sets out from
// the rank after its owner, and gains an operand at each stop.
void GlooBackend::collective(Op<Operation::reduce_scatter>, Buffers buffers) {
  const Bytes block = task_.block();
  const int ranks = task_.ranks;
  const auto operand = [&](int step) {
    return buffers.send.subspan(static_cast<Bytes>((task_.rank + ranks - 1 - step) % ranks) * block,
                                block);
  };
  const Buffer first = buffer_of(operand(0));
  const std::array halves{buffer_of({scratch_.data(), block}),
                          buffer_of({scratch_.data() + block, block})};
  gloo::transport::UnboundBuffer* out = first.get();
  for (int step = 1; step < ranks; ++step) {
    gloo::transport::UnboundBuffer* const in = halves[static_cast<std::size_t>(step % 2)].get();
    in->recv((task_.rank + ranks - 1) % ranks, slot_of(GlooTag::measured));
    out->send((task_.rank + 1) % ranks, slot_of(GlooTag::measured));
    in->waitRecv();
    out->waitSend();
    reducer_(step + 1 == ranks ? buffers.recv.data() : in->ptr, in->ptr, operand(step).data(),
             block / size_of(task_.type));
    out = in;
  }
}

void GlooBackend::collective(Op<Operation::alltoall>, Buffers buffers) {
  auto call = options<gloo::AlltoallOptions>();
  set_sides(call, buffers.send, buffers.recv, task_.type);
  gloo::alltoall(call);
}

void GlooBackend::collective(Op<Operation::alltoallv>, Buffers buffers) {
  const auto counts_of = [](const std::vector<Part>& parts) {
    std::vector<std::int64_t> counts(parts.size());
    std::ranges::transform(parts, counts.begin(), &Part::bytes);
    return counts;
  };
  auto call = options<gloo::AlltoallvOptions>();
  call.setInput(buffers.send.data(), counts_of(buffers.layout->inputs));
  call.setOutput(buffers.recv.data(), counts_of(buffers.layout->outputs));
  gloo::alltoallv(call);
}

void GlooBackend::collective(Op<Operation::broadcast>, Buffers buffers) {
  auto call = options<gloo::BroadcastOptions>();
  set_sides(call, {}, task_.is_root() ? buffers.send : buffers.recv, task_.type);
  gloo::broadcast(call);
}

// Every rank needs room for the partial results.
void GlooBackend::collective(Op<Operation::reduce>, Buffers buffers) {
  auto call = options<gloo::ReduceOptions>();
  set_sides(call, buffers.send, task_.is_root() ? buffers.recv : Span(scratch_.data(), task_.bytes),
            task_.type);
  gloo::reduce(call);
}

void GlooBackend::collective(Op<Operation::gather>, Buffers buffers) {
  auto call = options<gloo::GatherOptions>();
  set_sides(call, buffers.send, buffers.recv, task_.type);
  gloo::gather(call);
}

void GlooBackend::collective(Op<Operation::scatter>, Buffers buffers) {
  auto call = options<gloo::ScatterOptions>();
  std::vector<unsigned char*> blocks;
  for (int rank = 0; task_.is_root() && rank < task_.ranks; ++rank)
    blocks.push_back(buffers.input(rank).data());
  call.setInputs(blocks, task_.block());
  call.setOutput(buffers.recv.data(), buffers.recv.size());
  gloo::scatter(call);
}

void GlooBackend::collective(Op<Operation::barrier>, Buffers /*buffers*/) {
  auto call = options<gloo::BarrierOptions>();
  gloo::barrier(call);
}

}  // namespace commgauge

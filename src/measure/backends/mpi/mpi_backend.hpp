// Patterns on MPI. Every call returns with its data in place, so the host's clock times them.
#pragma once

#include <array>
#include <map>
#include <vector>

#include "measure/coordination/clock.hpp"
#include "measure/coordination/mpi/mpi_control.hpp"
#include "measure/patterns/backend.hpp"
#include "mpi/byte_count.hpp"

namespace commgauge {

class MpiClock {
 public:
  void mark(std::size_t index) { marks_[index] = MPI_Wtime(); }
  void finish() {}
  [[nodiscard]] double seconds_between(std::size_t from, std::size_t to) const {
    return marks_[to] - marks_[from];
  }

 private:
  std::array<double, most_batches + 1> marks_{};
};

class MpiBackend : public MpiClock {
 public:
  explicit MpiBackend(const Control& group) : comm_(communicator_of(group)) {}

  static std::string why_unsupported(const Task& task);
  // Whether the loaded library is CUDA-aware.
  static bool takes_device_pointers();
  // Whether the task only hands its buffers to calls that a CUDA-aware MPI supports.
  static bool suits_device_memory(const Task& task);

  void prepare(const Task& task, Buffers arenas);

  void send(Span data, int peer) {
    call(MPI_Send, MPI_Isend, "MPI_Send", data.data(), count(data), type(data), peer, data_tag);
  }
  void recv(Span data, int peer) {
    if (task_.async) {
      post_recv(data, peer);
      return wait_all();
    }
    COMMGAUGE_MPI(MPI_Recv, data.data(), count(data), type(data), peer, data_tag, comm_,
                  MPI_STATUS_IGNORE);
  }
  void exchange(Span out, int to, Span in, int from) {
    if (task_.async) {
      post_recv(in, from);
      post_send(out, to);
      return wait_all();
    }
    COMMGAUGE_MPI(MPI_Sendrecv, out.data(), count(out), type(out), to, data_tag, in.data(),
                  count(in), type(in), from, data_tag, comm_, MPI_STATUS_IGNORE);
  }

  void begin() {}
  void post_send(Span data, int peer) {
    COMMGAUGE_MPI(MPI_Isend, data.data(), count(data), type(data), peer, data_tag, comm_,
                  &requests_[pending_++]);
  }
  void post_recv(Span data, int peer) {
    COMMGAUGE_MPI(MPI_Irecv, data.data(), count(data), type(data), peer, data_tag, comm_,
                  &requests_[pending_++]);
  }
  void wait_all() {
    COMMGAUGE_MPI(MPI_Waitall, static_cast<int>(std::exchange(pending_, 0)), requests_.data(),
                  no_statuses_);
  }

  void signal(int peer) { COMMGAUGE_MPI(MPI_Send, nullptr, 0, MPI_BYTE, peer, signal_tag, comm_); }
  void await(int peer) {
    COMMGAUGE_MPI(MPI_Recv, nullptr, 0, MPI_BYTE, peer, signal_tag, comm_, MPI_STATUS_IGNORE);
  }

  void collective(Op<Operation::allreduce>, Buffers buffers);
  void collective(Op<Operation::allgather>, Buffers buffers);
  void collective(Op<Operation::reduce_scatter>, Buffers buffers);
  void collective(Op<Operation::alltoall>, Buffers buffers);
  void collective(Op<Operation::alltoallv>, Buffers buffers);
  void collective(Op<Operation::broadcast>, Buffers buffers);
  void collective(Op<Operation::reduce>, Buffers buffers);
  void collective(Op<Operation::gather>, Buffers buffers);
  void collective(Op<Operation::scatter>, Buffers buffers);
  void collective(Op<Operation::barrier>, Buffers buffers);

 private:
  static constexpr int data_tag = 1;
  static constexpr int signal_tag = 2;

  static int count(Span part) { return part.size() > INT_MAX ? 1 : static_cast<int>(part.size()); }
  [[nodiscard]] MPI_Datatype type(Span part) const {
    return part.size() > INT_MAX ? huge_parts_.at(part.size()).type() : MPI_BYTE;
  }

  // Makes the blocking call or, for an async task, the non-blocking one and waits for it.
  // The computation in between makes no call that could drive the library on, as in OSU and IMB.
  template <class Blocking, class NonBlocking, class... Arguments>
  void call(Blocking blocking, NonBlocking non_blocking, const char* name, Arguments... arguments) {
    if (!task_.async) return mpi::check(blocking(arguments..., comm_), name);
    mpi::check(non_blocking(arguments..., comm_, requests_.data()), name);
    if (task_.compute_s > 0) stay_busy_for(task_.compute_s);
    mpi::check(MPI_Wait(requests_.data(), MPI_STATUS_IGNORE), name);
  }

  [[nodiscard]] const void* source(Buffers buffers) const;
  template <class Call>
  void in_pieces(Bytes bytes, Call reduce_piece) const;
  void reduce_to(int root, const unsigned char* in, unsigned char* out, Bytes bytes);

  MPI_Comm comm_;
  Task task_;
  mpi::ByteCount block_;
  std::map<Bytes, mpi::ByteCount> huge_parts_;
  std::array<std::vector<int>, 2> counts_;  // of an alltoallv's inputs and outputs
  std::array<std::vector<int>, 2> offsets_;
  MPI_Datatype element_type_ = MPI_DATATYPE_NULL;
  Bytes element_bytes_ = 1;
  mpi::Operator operator_;
  std::vector<MPI_Request> requests_;
  std::size_t pending_ = 0;
  MPI_Status* no_statuses_ = MPI_STATUSES_IGNORE;  // GCC takes MPICH's constant for an overflow
};

}  // namespace commgauge

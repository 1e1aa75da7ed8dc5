// The buffers of a task: where they lie, how they rotate, and whether they hold the right data.
#pragma once

#include "measure/engine/arena.hpp"

namespace commgauge {

struct Mismatch {
  int source = all_ranks;
  Bytes offset = 0;  // from the start of the receive buffer; in a window, of the message
  unsigned char expected = 0;
  unsigned char found = 0;
};

// The sets of buffers that successive steps use. Reused buffers are a ring of one set.
class Ring {
 public:
  Ring() = default;
  Ring(Buffers first, Bytes send_stride, Bytes recv_stride, std::size_t sets, std::size_t start)
      : first_(first),
        send_stride_(send_stride),
        recv_stride_(recv_stride),
        sets_(sets),
        at_(start % sets) {}

  [[nodiscard]] std::size_t position() const { return at_; }
  [[nodiscard]] Buffers current() const { return set(at_); }
  [[nodiscard]] Buffers previous() const { return set((at_ + sets_ - 1) % sets_); }
  Buffers next() {
    const Buffers buffers = current();
    if (++at_ == sets_) at_ = 0;
    return buffers;
  }

 private:
  [[nodiscard]] Buffers set(std::size_t index) const {
    return {{first_.send.data() + index * send_stride_, first_.send.size()},
            {first_.recv.data() + index * recv_stride_, first_.recv.size()},
            first_.layout};
  }

  Buffers first_;
  Bytes send_stride_ = 0;
  Bytes recv_stride_ = 0;
  std::size_t sets_ = 1;
  std::size_t at_ = 0;
};

// About how long one fill or check of that much takes. Budgets and deadlines allow for several.
double fill_seconds(Bytes bytes, MemoryKind memory);

// The memory that a Workspace takes for this task.
Bytes memory_needed(const Task& task);

class Workspace {
 public:
  Workspace(ArenaMaker send, ArenaMaker recv)
      : send_{std::move(send), nullptr}, recv_{std::move(recv), nullptr} {}

  // Arenas grow when a task needs more, and never shrink. In place, only `recv` is used.
  void load(const Task& task, Layout layout);
  [[nodiscard]] Buffers arenas() const { return {send_.span(), recv_.span(), &layout_}; }
  Ring& ring() { return ring_; }

  // Puts this round's inputs in the set that the next step will use, and poisons its outputs.
  void fill(std::uint64_t round);
  // Verifies the outputs of the set that was last filled.
  std::optional<Mismatch> check();

 private:
  struct Side {
    ArenaMaker make;
    std::unique_ptr<Arena> arena;

    [[nodiscard]] Span span() const { return arena ? arena->span() : Span(); }
    void reserve(Bytes bytes);
  };

  [[nodiscard]] payload::Content input(const Part& part) const;
  [[nodiscard]] payload::Content output(const Part& part) const;

  Side send_;
  Side recv_;
  Task task_;
  Layout layout_;
  Ring ring_;
  Buffers filled_;
  std::uint64_t round_ = 0;
};

}  // namespace commgauge

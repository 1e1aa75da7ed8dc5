// Decides when handlers run and when senders wait.
//
// The program's own sends wait when half of the memory is full, and run handlers meanwhile. The
// next quarter is for what those handlers send; beyond it a rank has an excess, and stops running
// them. Ranks in that state could wait on each other for ever, so each pleads with those that it
// waits for, and a rank gives way to one whose excess is no smaller than its own. Some rank in any
// cycle does. Along a chain, such as to a rank that is just busy, memory stays bounded.
//
// The mailboxes of one thread share their excess and hear each other's pleas, since ranks can also
// wait on each other in different ones.
#pragma once

#include "mailbox/inbox.hpp"
#include "mailbox/outbox.hpp"

namespace commgauge::detail {

class PostOffice {
 public:
  PostOffice(Mailbox& box, MPI_Comm comm, const MailboxOptions& options);
  PostOffice(const PostOffice&) = delete;
  PostOffice& operator=(const PostOffice&) = delete;
  ~PostOffice();

  Outbox& outbox() { return outbox_; }
  [[nodiscard]] const Network& network() const { return network_; }
  [[nodiscard]] MailboxCounters counters() const;

  // Sends on a message that is already encoded.
  void forward(int rank, KindId kind, std::span<const std::byte> message);
  // After a new buffer was taken: sends, runs what has arrived, and waits if memory is short.
  void settle();
  std::size_t poll();
  void barrier();

 private:
  struct Thread;

  [[nodiscard]] bool is_short_of_memory() const;
  [[nodiscard]] std::size_t excess_bytes() const;
  [[nodiscard]] bool is_thread_sending() const;

  void hold_handler();
  template <class Step, class Done>
  void repeat(Step step, Done is_over);
  bool serve();
  bool negotiate();
  bool answer(const Plea& plea);
  bool run_next(int source);

  void run(std::span<const std::byte> contents) noexcept;
  void relay(std::span<const std::byte> run);
  [[noreturn]] void end_job(const std::string& reason) const;

  Mailbox& box_;
  const Kinds& kinds_ = Kinds::all();
  std::size_t memory_bytes_;
  Network network_;
  Pool pool_;
  Outbox outbox_;
  Inbox inbox_;
  std::shared_ptr<Thread> thread_;
  MailboxCounters counters_;
  std::uint64_t finished_everywhere_ = 0;  // buffers, by the barrier's latest sum
};

}  // namespace commgauge::detail

// Decides when handlers run and when senders wait.
//
// The program's own sends wait when half of the memory is full, and run handlers meanwhile. The
// next quarter is for what those handlers send; beyond it a rank has an excess, and stops running
// them. Ranks in that state could wait on each other for ever, so each pleads with those that it
// waits for, and a rank goes on while its excess is no larger than a pleader's. Some rank in any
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

  void broadcast(KindId kind, std::vector<std::byte> message);
  // It comes before any other send, which would overtake the remaining copies.
  void finish_broadcast() {
    while (broadcast_.copies_left > 0) send_next_copy();
  }
  // After a new buffer was taken: sends, runs what has arrived, and waits if memory is short.
  void settle();
  std::size_t poll();
  void barrier();
  void refuse_in_handler(const char* call) const;

 private:
  struct Thread;
  struct Broadcast {
    KindId kind = 0;
    std::vector<std::byte> message;
    int copies_left = 0;
  };

  [[nodiscard]] bool is_short_of_memory() const;
  [[nodiscard]] std::size_t own_excess_bytes() const;
  [[nodiscard]] std::size_t excess_bytes() const;  // of the thread's mailboxes together
  [[nodiscard]] bool speaks_for_thread() const;
  [[nodiscard]] bool is_thread_sending() const;

  void hold_handler();
  template <class Step, class Done>
  void repeat(Step step, Done is_over);
  bool serve();
  bool negotiate();
  bool relieve_others();
  bool answer(const Plea& plea);
  void run_own();
  bool run_next(int source);

  void run(std::span<const std::byte> contents) noexcept;
  void run_mixed(std::span<const std::byte> run);
  void relay(std::span<const std::byte> run);
  // Sends on a message that is already encoded.
  void forward(int rank, const Kind& kind, std::span<const std::byte> message);
  void send_next_copy();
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
  Broadcast broadcast_;
  std::uint64_t sent_by_barrier_ = 0;      // buffers, when the latest barrier ended
  std::uint64_t finished_everywhere_ = 0;  // buffers, by the barrier's latest sum
};

}  // namespace commgauge::detail

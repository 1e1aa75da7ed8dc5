#include "commgauge/mailbox.hpp"

#include <cxxabi.h>

#include <cstdlib>

#include "mailbox/post_office.hpp"

namespace commgauge {

std::size_t detail::new_local_slot() {
  static std::atomic<std::size_t> slots = 0;
  return slots++;
}

Mailbox::Mailbox(MPI_Comm comm, const MailboxOptions& options)
    : office_(std::make_unique<detail::PostOffice>(*this, comm, options)),
      lanes_(office_->outbox().lanes()),
      rank_(office_->network().routes.rank()),
      size_(office_->network().routes.size()) {}

Mailbox::~Mailbox() = default;

std::size_t Mailbox::poll() { return office_->poll(); }

void Mailbox::barrier() { office_->barrier(); }

MailboxCounters Mailbox::counters() const {
  MailboxCounters counters = office_->counters();
  counters.sent += sent_;
  return counters;
}

MailboxLayout Mailbox::layout() const {
  const detail::Network& network = office_->network();
  return {network.routes.nodes(), network.routes.lanes(), network.routes.buffer_bytes(),
          network.routes.by_node(), !network.shared.own_share().empty()};
}

detail::Room Mailbox::make_room(int rank, detail::KindId kind, std::size_t alignment,
                                std::size_t bytes) {
  office_->finish_broadcast();
  return office_->outbox().make_room(rank, kind, alignment, bytes);
}

void Mailbox::settle() { office_->settle(); }

void Mailbox::broadcast(detail::KindId kind, std::vector<std::byte> message) {
  sent_ += static_cast<std::uint64_t>(size_);
  office_->broadcast(kind, std::move(message));
}

// Handlers look their state up once for a whole run of messages.
void Mailbox::set_local(std::size_t slot, void* state) {
  office_->refuse_in_handler("attach()");
  if (locals_.size() <= slot) locals_.resize(slot + 1);
  locals_[slot] = state;
}

void Mailbox::throw_no_such_rank(int rank) const {
  throw std::out_of_range("commgauge::Mailbox: there is no rank " + std::to_string(rank) +
                          " among " + std::to_string(size_));
}

void Mailbox::throw_not_attached(const std::type_info& type) {
  const std::unique_ptr<char, void (*)(void*)> name(
      abi::__cxa_demangle(type.name(), nullptr, nullptr, nullptr), std::free);
  throw std::logic_error(std::string("no ") + (name ? name.get() : type.name()) +
                         " is attached to the mailbox; call attach() before messages can arrive");
}

}  // namespace commgauge

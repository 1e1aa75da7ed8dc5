#include "commgauge/mailbox.hpp"

#include <cxxabi.h>

#include <cstdlib>
#include <random>

#include "mailbox/post_office.hpp"

namespace commgauge {
namespace {

std::string name_of(const std::type_info& type) {
  const std::unique_ptr<char, void (*)(void*)> name(
      abi::__cxa_demangle(type.name(), nullptr, nullptr, nullptr), std::free);
  return name ? name.get() : type.name();
}

// Ranks may have made different numbers of mailboxes, so the first one chooses. Counting from a
// random start keeps its ids apart from those that other communicators choose.
std::uint32_t agree_on_id(MPI_Comm comm) {
  static std::atomic<std::uint32_t> next = std::random_device()();
  std::uint32_t id = next++;
  COMMGAUGE_MPI(MPI_Bcast, &id, 1, MPI_UINT32_T, 0, comm);
  return id;
}

}  // namespace

std::size_t detail::new_local_slot() {
  static std::atomic<std::size_t> slots = 0;
  return slots++;
}

Mailbox::Mailbox(MPI_Comm comm, const MailboxOptions& options)
    : office_(std::make_unique<detail::PostOffice>(*this, comm, options)),
      lanes_(office_->outbox().lanes()),
      rank_(office_->network().routes.rank()),
      size_(office_->network().routes.size()),
      id_(agree_on_id(office_->network().control.get())) {}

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
void Mailbox::attach_local(std::size_t slot, void* state, const std::type_info& type) {
  office_->refuse_in_handler("attach()");
  if (locals_.size() <= slot) locals_.resize(slot + 1);
  if (locals_[slot] != nullptr && locals_[slot] != state) {
    throw std::logic_error("commgauge::Mailbox: another " + name_of(type) +
                           " is already attached. To replace it, call barrier() and detach<T>() "
                           "first; to use both, give each a handle with make_handle()");
  }
  locals_[slot] = state;
}

void Mailbox::detach_local(std::size_t slot) {
  office_->refuse_in_handler("detach()");
  if (slot < locals_.size()) locals_[slot] = nullptr;
}

// Handlers run in another order on each rank, so the handles that they made would not match.
detail::HandleId Mailbox::add_target(detail::HandleTarget target) {
  office_->refuse_in_handler("make_handle()");
  if (targets_.size() == detail::HandleId::none) {
    throw std::length_error("commgauge::Mailbox: a mailbox can make 4,294,967,295 handles");
  }
  targets_.push_back(target);
  return {id_, static_cast<std::uint32_t>(targets_.size() - 1)};
}

void Mailbox::detach_target(detail::HandleId id) {
  office_->refuse_in_handler("detach()");
  targets_[id.index].state = nullptr;
}

void Mailbox::throw_no_such_rank(int rank) const {
  throw std::out_of_range("commgauge::Mailbox: there is no rank " + std::to_string(rank) +
                          " among " + std::to_string(size_));
}

void Mailbox::throw_not_attached(const std::type_info& type) {
  throw std::logic_error("no " + name_of(type) +
                         " is attached to the mailbox; call attach() before messages can arrive");
}

void Mailbox::throw_bad_handle(detail::HandleId id, const std::type_info& type) const {
  const auto reason = [&] {
    if (id.index == detail::HandleId::none) return "is empty; get one from make_handle()";
    if (id.mailbox != id_) return "belongs to another mailbox; use it with the one that made it";
    if (id.index >= targets_.size()) {
      return "has not been made on this rank yet; call make_handle() on every rank, and then "
             "barrier(), before sending it";
    }
    if (targets_[id.index].state == nullptr) {
      return "was detached on this rank; call barrier() before detach(), and do not use the handle "
             "afterwards";
    }
    return "names an object of another type on this rank; all ranks must call make_handle() in "
           "the same order";
  };
  throw std::logic_error("commgauge::Mailbox: a handle for " + name_of(type) + " " + reason());
}

}  // namespace commgauge

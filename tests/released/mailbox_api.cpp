// The mailbox's interface in release 0.1.0. This program compiles and links only while all of it is
// there. It never starts MPI.

// The order matters: each header includes the one before it, so each is seen as if it stood alone.
#include "commgauge/mailbox/codec.hpp"

#include "commgauge/mailbox/message.hpp"

#include "commgauge/mailbox.hpp"

#include <map>

#include "api_checks.hpp"

namespace {

struct Person {
  std::string name;
  int age = 0;
};

}  // namespace

template <>
struct commgauge::Codec<Person> {
  static auto pack(const Person& person) { return std::tie(person.name, person.age); }
  static Person unpack(std::string name, int age) { return {std::move(name), age}; }
};

namespace commgauge::released {
namespace {

static_assert(numbered({MailboxOptions::Routing::automatic, MailboxOptions::Routing::direct,
                        MailboxOptions::Routing::node}));
AGGREGATE(MailboxOptions, MEMBER(memory_bytes, std::size_t), MEMBER(buffer_bytes, std::size_t),
          MEMBER(network_buffer_bytes, std::size_t), MEMBER(routing, MailboxOptions::Routing),
          MEMBER(shared_memory, bool), MEMBER(ranks_per_node, int));
AGGREGATE(MailboxCounters, MEMBER(sent, std::uint64_t), MEMBER(handled, std::uint64_t),
          MEMBER(relayed, std::uint64_t), MEMBER(buffers, std::uint64_t),
          MEMBER(wire_bytes, std::uint64_t), MEMBER(network_bytes, std::uint64_t),
          MEMBER(waits, std::uint64_t), MEMBER(peak_memory_bytes, std::uint64_t));
AGGREGATE(MailboxLayout, MEMBER(nodes, int), MEMBER(lanes, int), MEMBER(buffer_bytes, std::size_t),
          MEMBER(routes_by_node, bool), MEMBER(shares_memory, bool));

static_assert(std::constructible_from<Mailbox, MPI_Comm>);

void send_each_kind_of_message(const MailboxOptions& options) {
  Mailbox box(MPI_COMM_WORLD, options);
  Person state;
  box.attach(state);
  static_assert(std::is_same_v<decltype(box.local<Person>()), Person&>);
  box.async(
      0, [](Mailbox&, Person& here, const Person& sent) { here = sent; }, state);
  box.async(0, [age = 1](auto& here) { here.template local<Person>().age = age; });
  box.async(
      0, [](std::string_view, std::span<const int>) {}, "text", std::vector{1});
  box.async_broadcast([](const std::map<int, int>&, std::tuple<int, char>) {}, std::map<int, int>(),
                      std::tuple(1, 'a'));
}

}  // namespace
}  // namespace commgauge::released

int main() {
  using namespace commgauge;
  using released::keep;
  keep<void(const MailboxOptions&)>(released::send_each_kind_of_message);
  keep<Mailbox, int() const>(&Mailbox::rank);
  keep<Mailbox, int() const>(&Mailbox::size);
  keep<Mailbox, std::size_t()>(&Mailbox::poll);
  keep<Mailbox, void()>(&Mailbox::barrier);
  keep<Mailbox, MailboxCounters() const>(&Mailbox::counters);
  keep<Mailbox, MailboxLayout() const>(&Mailbox::layout);
}

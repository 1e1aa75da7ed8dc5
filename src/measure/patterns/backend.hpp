// What patterns and the timed loop ask of a communication library.
#pragma once

#include <concepts>
#include <type_traits>

#include "measure/patterns/layout.hpp"

namespace commgauge {

template <Operation op>
using Op = std::integral_constant<Operation, op>;

// Anything whose steps can be timed. why_unsupported() is asked before a run starts, and gives ""
// or a reason with its remedy. prepare() does every allocation that the task will need.
// mark() notes the moment at which the work before it has finished, which may be later than the
// call; the marks can be read after finish().
template <class B>
concept Timed = requires(B backend, const Task& task, Buffers arenas, std::size_t mark) {
  { B::why_unsupported(task) } -> std::same_as<std::string>;
  backend.prepare(task, arenas);
  backend.mark(mark);
  backend.finish();
  { backend.seconds_between(mark, mark) } -> std::same_as<double>;
};

// Every point-to-point message is one part of the prepared layout. Messages posted between begin()
// and wait_all() progress together. signal() and await() carry no data.
template <class B>
concept Backend = Timed<B> && requires(B backend, Span data, int peer, Buffers buffers) {
  backend.send(data, peer);
  backend.recv(data, peer);
  backend.exchange(data, peer, data, peer);
  backend.begin();
  backend.post_send(data, peer);
  backend.post_recv(data, peer);
  backend.wait_all();
  backend.signal(peer);
  backend.await(peer);
  backend.collective(Op<Operation::allreduce>{}, buffers);
};

// The marks that one burst can use.
inline constexpr std::size_t most_batches = 6;

}  // namespace commgauge

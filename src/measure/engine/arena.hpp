// A block of memory, on the host or a device, that can be filled and verified where it lies.
#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "measure/coordination/heartbeat.hpp"
#include "measure/patterns/layout.hpp"
#include "payload/content.hpp"

namespace commgauge {

struct WrongByte {
  const unsigned char* address;
  unsigned char value;
};

class Arena {
 public:
  virtual ~Arena() = default;
  [[nodiscard]] virtual Span span() const = 0;
  virtual void fill(Span part, const payload::Content& content) = 0;
  virtual void check(Span part, const payload::Content& content) = 0;
  // Waits for the fills and checks so far, and gives the first wrong byte that they found.
  virtual std::optional<WrongByte> finish() = 0;
};

using ArenaMaker = std::function<std::unique_ptr<Arena>(Bytes)>;
using HostAllocation = std::unique_ptr<unsigned char, void (*)(unsigned char*)>;

HostAllocation allocate_pages(std::size_t bytes);
std::unique_ptr<Arena> host_arena(HostAllocation memory, Bytes bytes, Heartbeat& heartbeat);
ArenaMaker host_arenas(Heartbeat& heartbeat, HostAllocation (*allocate)(std::size_t));

}  // namespace commgauge

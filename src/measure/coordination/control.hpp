// All that ranks do to agree. It carries no measured traffic, and is never called between two marks
// of a timed loop's clock. Every call is collective unless it says otherwise.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "measure/coordination/messenger.hpp"

namespace commgauge {

// Destroying one may be collective too, except while an exception unwinds.
class Control {
 public:
  Control(int rank, int size) : rank_(rank), size_(size) {}
  Control(const Control&) = delete;
  Control& operator=(const Control&) = delete;
  virtual ~Control() = default;

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }

  virtual void barrier() const = 0;
  // From rank 0. All ranks give the same size.
  virtual void broadcast_bytes(std::span<std::byte> bytes) const = 0;
  // To rank 0, whose `all` has room for every rank's `own`. Those are all of one size.
  virtual void gather_bytes(std::span<const std::byte> own, std::span<std::byte> all) const = 0;

  virtual void sum(std::span<std::uint64_t> values) const = 0;
  virtual void max(std::span<double> values) const = 0;
  // The same, and a rank that waits leaves its core to others.
  virtual void max_politely(std::span<double> values) const = 0;
  // Between two ranks alone. A subgroup for each would be too dear with a million pairs.
  virtual void max_with(int peer, std::span<double> values) const = 0;

  // One subgroup for each colour, ordered by key and then as before. Null without a colour.
  [[nodiscard]] virtual std::unique_ptr<Control> split(std::optional<int> colour,
                                                       int key) const = 0;
  // Only the ranks listed take part in making it, so the others may be out of reach.
  [[nodiscard]] virtual std::unique_ptr<Control> subgroup(const std::vector<int>& ranks) const = 0;

  // Not collective. It must not outlive this.
  [[nodiscard]] virtual std::unique_ptr<Messenger> messenger(Topic topic) const = 0;

  // The rest is built on the above.

  // Rank 0's string or vector replaces everyone's.
  template <class Values>
  void broadcast(Values& values) const {
    static_assert(std::is_trivially_copyable_v<typename Values::value_type>);
    std::uint64_t count = values.size();
    broadcast_bytes(std::as_writable_bytes(std::span(&count, 1)));
    values.resize(count);
    broadcast_bytes(std::as_writable_bytes(std::span(values)));
  }

  // These two give every rank's value to rank 0, and nothing to the others.
  template <class T>
  [[nodiscard]] std::vector<T> gather_value(const T& value) const {
    static_assert(std::is_trivially_copyable_v<T>);
    std::vector<T> values(rank_ == 0 ? static_cast<std::size_t>(size_) : 0);
    gather_bytes(std::as_bytes(std::span(&value, 1)), std::as_writable_bytes(std::span(values)));
    return values;
  }
  [[nodiscard]] std::vector<std::string> gather(const std::string& text) const;

  [[nodiscard]] std::vector<std::string> all_gather(const std::string& text) const;

 private:
  [[nodiscard]] std::vector<std::string> collect(const std::string& text, bool for_all) const;

  int rank_;
  int size_;
};

}  // namespace commgauge

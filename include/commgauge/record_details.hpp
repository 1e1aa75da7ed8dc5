// The figures that only some records have. docs/reference/formats.md describes each field.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "commgauge/endpoint.hpp"

namespace commgauge {

struct RecordDetails {
  // The samples behind the record's time.
  std::optional<double> time_low_us;
  std::optional<double> time_high_us;
  std::optional<std::uint64_t> iterations;
  std::optional<int> batches;
  std::optional<int> passes;
  std::optional<float> spread;
  std::optional<float> min_us;
  std::optional<float> max_us;
  std::optional<float> mean_us;
  std::optional<float> p50_us;
  std::optional<float> p90_us;
  std::optional<float> p95_us;
  std::optional<float> p99_us;
  std::optional<float> p99_low_us;
  std::optional<float> p99_high_us;
  std::optional<float> p999_us;

  std::optional<float> overlap;     // the share of `time_us` that computation hides, from 0 to 1
  std::optional<float> compute_us;  // of that computation alone
  std::optional<float> overall_us;  // of both together

  std::optional<float> wire_bytes;     // that left any rank, for each message, on average
  std::optional<float> network_bytes;  // the part of them that left a node
  std::optional<float> imbalance;      // the most that a rank sends or receives, over `bytes`

  Label slowest;      // which of the concurrent groups the time belongs to
  Endpoint receiver;  // that got corrupt data

  bool operator==(const RecordDetails&) const = default;
};

// A record's own details, of which only those that it has take room. Read `details->p99_us`, which
// is a temporary, and write `details.edit()->p99_us`, once in a statement.
class PackedDetails {
 public:
  struct Copy {
    RecordDetails details;

    const RecordDetails* operator->() const { return &details; }
  };

  // A copy, which replaces the details when the draft ends.
  class Draft {
   public:
    explicit Draft(PackedDetails& owner) : owner_(owner), details_(*owner) {}
    Draft(const Draft&) = delete;
    Draft& operator=(const Draft&) = delete;
    ~Draft() noexcept(false) { owner_ = details_; }

    RecordDetails* operator->() { return &details_; }

   private:
    PackedDetails& owner_;
    RecordDetails details_;
  };

  PackedDetails() = default;
  PackedDetails(const RecordDetails& details);
  PackedDetails(const PackedDetails& other) {
    if (other.words_) *this = *other;
  }
  PackedDetails(PackedDetails&&) = default;
  PackedDetails& operator=(const PackedDetails& other) {
    if (this != &other) *this = PackedDetails(other);
    return *this;
  }
  PackedDetails& operator=(PackedDetails&&) = default;
  ~PackedDetails() = default;

  RecordDetails operator*() const { return words_ ? unpack() : RecordDetails(); }
  Copy operator->() const { return {**this}; }
  Draft edit() { return Draft(*this); }

  bool operator==(const PackedDetails& other) const {
    return words_ == other.words_ || **this == *other;
  }

 private:
  [[nodiscard]] RecordDetails unpack() const;

  // A bit for each field, and then the values of those that are set.
  std::unique_ptr<std::uint32_t[]> words_;  // NOLINT(*-avoid-c-arrays): a vector takes 24 bytes
};

}  // namespace commgauge

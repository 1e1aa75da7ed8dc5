// The diagnosis's model, fitted to each side of a matrix of links at one size.
#pragma once

#include "analysis/compare/shifts.hpp"
#include "analysis/diagnose/model/capacities.hpp"

namespace commgauge {

using LinkIndices = std::vector<std::size_t>;

// An endpoint that carries less on the slower side than on the other, against the best of each.
struct ChangedEnd {
  std::size_t endpoint = 0;
  Direction direction = Direction::both;
  double ceiling = 0;  // on the slower side, as a logarithm of a share of the standard
  LinkIndices links;   // all that pass it that way
  LinkIndices own;     // those that nothing else held back, on either side
};

class FittedLinks {
 public:
  // Of the links that have this size, or only one. They lie all inside hosts, or all between them.
  // `least` is the threshold, as a logarithm.
  FittedLinks(const std::vector<const Profile*>& links, std::optional<Bytes> size, double least);
  FittedLinks(const FittedLinks&) = delete;
  FittedLinks& operator=(const FittedLinks&) = delete;

  // The candidate's. Indices of links count in it.
  [[nodiscard]] const LinkMatrix& matrix() const { return matrices_[1]; }
  [[nodiscard]] std::size_t count() const { return profiles_.size(); }
  [[nodiscard]] bool is_directed() const { return matrix().op == Operation::bandwidth; }
  [[nodiscard]] const Profile& profile(std::size_t link) const { return *profiles_[link]; }
  // The logarithm of its time in the candidate over that in the baseline.
  [[nodiscard]] double shift(std::size_t link) const;
  [[nodiscard]] std::optional<std::size_t> link_of(const Record& record) const;
  // Sets of links that share no endpoint: the rails, or the insides of the hosts.
  [[nodiscard]] const std::vector<LinkIndices>& parts() const { return parts_; }

  // Those that became slower if `sign` is 1, and faster if it is -1. The lowest ceiling is first.
  // Whether launches differ as much by themselves is for the caller to judge.
  [[nodiscard]] const std::vector<ChangedEnd>& ends(int sign) const {
    return ends_.at(sign > 0 ? 1 : 0);
  }

 private:
  void arrange(const std::vector<const Profile*>& links, std::optional<Bytes> size);

  std::vector<const Profile*> profiles_;
  std::map<std::string_view, std::uint32_t> endpoint_named_;
  std::array<LinkMatrix, 2> matrices_;
  std::vector<LinkIndices> parts_;
  std::array<std::vector<ChangedEnd>, 2> ends_;  // by the side that is slower
};

}  // namespace commgauge

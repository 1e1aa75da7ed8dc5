// Which rank runs on which host.
#pragma once

#include <string>
#include <vector>

namespace commgauge {

class Roster {
 public:
  Roster() = default;
  explicit Roster(const std::vector<std::string>& host_of_each_rank);

  [[nodiscard]] int ranks() const { return static_cast<int>(places_.size()); }
  // Hosts come in the order of their first ranks.
  [[nodiscard]] const std::vector<std::string>& hosts() const { return hosts_; }
  [[nodiscard]] const std::vector<std::vector<int>>& ranks_by_host() const { return ranks_; }

  [[nodiscard]] std::size_t host_index(int rank) const { return place(rank).host; }
  [[nodiscard]] const std::string& host(int rank) const { return hosts_[host_index(rank)]; }
  [[nodiscard]] int local_rank(int rank) const { return place(rank).local_rank; }
  [[nodiscard]] const std::vector<int>& neighbours(int rank) const {
    return ranks_[host_index(rank)];
  }

  [[nodiscard]] int count_hosts(const std::vector<int>& ranks) const;
  // "host:local_rank" if asked for and the host has several ranks, else "host".
  [[nodiscard]] std::string endpoint(int rank, bool with_local_rank) const;
  // "rank 3 on host".
  [[nodiscard]] std::string describe(int rank) const;

 private:
  struct Place {
    std::size_t host;
    int local_rank;
  };
  [[nodiscard]] const Place& place(int rank) const {
    return places_.at(static_cast<std::size_t>(rank));
  }

  std::vector<std::string> hosts_;
  std::vector<std::vector<int>> ranks_;
  std::vector<Place> places_;
};

}  // namespace commgauge

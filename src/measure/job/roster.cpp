#include "measure/job/roster.hpp"

#include <fmt/format.h>

#include <map>
#include <set>

namespace commgauge {

Roster::Roster(const std::vector<std::string>& host_of_each_rank) {
  std::map<std::string_view, std::size_t> index_of;
  for (const std::string& name : host_of_each_rank) {
    const auto [entry, is_new] = index_of.emplace(name, hosts_.size());
    if (is_new) {
      hosts_.push_back(name);
      ranks_.emplace_back();
    }
    std::vector<int>& local = ranks_[entry->second];
    local.push_back(ranks());
    places_.push_back({entry->second, static_cast<int>(local.size()) - 1});
  }
}

int Roster::count_hosts(const std::vector<int>& ranks) const {
  std::set<std::size_t> hosts;
  for (const int rank : ranks) hosts.insert(host_index(rank));
  return static_cast<int>(hosts.size());
}

std::string Roster::endpoint(int rank, bool with_local_rank) const {
  if (!with_local_rank || neighbours(rank).size() == 1) return host(rank);
  return fmt::format("{}:{}", host(rank), local_rank(rank));
}

std::string Roster::describe(int rank) const {
  return fmt::format("rank {} on {}", rank, host(rank));
}

}  // namespace commgauge

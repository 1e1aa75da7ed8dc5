// Packets that are lost at one host, by TCP's counters.
//
// A lost segment leaves two marks: its sender retransmits it, and its receiver gets the next ones
// out of order. A finding needs both. On busy cores, late acknowledgements make healthy senders
// retransmit, but nothing then arrives out of order.
#include "analysis/diagnose/hosts/counters.hpp"
#include "analysis/diagnose/hosts/disturbances.hpp"
#include "analysis/matrix/thresholds.hpp"
#include "results/counters.hpp"
#include "results/statistics.hpp"

namespace commgauge {
namespace {

// Healthy hosts get up to a dozen segments out of order in a run.
constexpr double least_out_of_order = 30;
// Out-of-order segments are next to none elsewhere, so they prove a smaller loss than
// retransmissions do.
constexpr double least_share_towards = 2e-3;
constexpr double far_above_usual = 10;
// One peer with this many times the marks of any other may be the real place, or the path to it.
constexpr double dominant = 3;

struct TcpCounts {
  const RankInfo* rank = nullptr;
  double sent = 0;
  double retransmitted = 0;
  double out_of_order = 0;
};

// One counter over all hosts.
class TcpTally {
 public:
  TcpTally(const std::vector<TcpCounts>& hosts, double TcpCounts::*counter) : counter_(counter) {
    std::vector<double> counts;
    for (const TcpCounts& host : hosts) {
      ranking_.push_back(&host);
      counts.push_back(host.*counter);
      total_ += host.*counter;
    }
    usual_ = median(counts);
    std::ranges::stable_sort(ranking_, std::greater(), counter);
  }

  [[nodiscard]] double usual() const { return usual_; }
  [[nodiscard]] double total_without(const TcpCounts& host) const {
    return total_ - host.*counter_;
  }
  // The other host with the highest count, or for `place` 1 the second highest.
  [[nodiscard]] const TcpCounts& top_without(const TcpCounts& host, std::size_t place = 0) const {
    const bool is_above = ranking_[0] == &host || ranking_[place] == &host;
    return *ranking_[is_above ? place + 1 : place];
  }

 private:
  double TcpCounts::*counter_;
  std::vector<const TcpCounts*> ranking_;
  double total_ = 0;
  double usual_ = 0;
};

class LossSearch {
 public:
  // Of three hosts or more.
  explicit LossSearch(const std::vector<TcpCounts>& hosts)
      : peers_(static_cast<double>(hosts.size() - 1)),
        repeats_(hosts, &TcpCounts::retransmitted),
        disorder_(hosts, &TcpCounts::out_of_order) {}

  // It retransmits far more than any other, and several peers get segments out of order.
  [[nodiscard]] std::optional<cause::PacketLoss> from(const TcpCounts& host) const {
    const double share = host.retransmitted / std::max(host.sent, host.retransmitted);
    const double at_peers = disorder_.total_without(host);
    const double at_most_peers = at_peers - disorder_.top_without(host).out_of_order;
    if (share < thresholds.lost_share || at_peers < least_out_of_order ||
        at_most_peers < host.retransmitted / 8)
      return std::nullopt;
    // If it loses both ways, each peer retransmits its part of as much.
    const double lead = std::clamp(peers_ / 2, 2.5, far_above_usual);
    const bool is_both_ways =
        host.retransmitted >= std::max(lead * repeats_.usual(), 2 * next_most_repeats(host)) &&
        host.out_of_order >= std::max({least_out_of_order, lead * disorder_.usual(),
                                       2 * disorder_.top_without(host).out_of_order});
    if (!is_both_ways && (host.retransmitted < dominant * next_most_repeats(host) ||
                          host.retransmitted < far_above_usual / 2 * repeats_.usual()))
      return std::nullopt;
    return cause::PacketLoss{is_both_ways ? Direction::both : Direction::send, share,
                             host.retransmitted, at_peers};
  }

  // It gets far more out of order than is usual, and several peers retransmit.
  [[nodiscard]] std::optional<cause::PacketLoss> towards(const TcpCounts& host) const {
    if (host.out_of_order < std::max(least_out_of_order, far_above_usual * disorder_.usual()))
      return std::nullopt;
    const TcpCounts& sender = repeats_.top_without(host);
    const bool may_be_the_sender =
        sender.retransmitted >= dominant * repeats_.top_without(host, 1).retransmitted ||
        (2 * sender.out_of_order >= host.out_of_order &&
         sender.retransmitted > 2 * host.retransmitted);
    // The peers also retransmit to each other. A lost last segment puts none out of order.
    const double lost = std::min(repeats_.total_without(host), 2 * host.out_of_order);
    // A host receives about as much as it sends.
    const double share = lost / std::max(host.sent, lost);
    if (may_be_the_sender || share < least_share_towards) return std::nullopt;
    return cause::PacketLoss{Direction::receive, share, repeats_.total_without(host),
                             host.out_of_order};
  }

 private:
  [[nodiscard]] double next_most_repeats(const TcpCounts& host) const {
    return repeats_.top_without(host).retransmitted;
  }

  double peers_;
  TcpTally repeats_;
  TcpTally disorder_;
};

// Where many send to one, a healthy switch drops packets. Beside RDMA, TCP's counters are those
// of other programs and another network.
bool loads_hosts_alike_over_tcp(const Provenance& run) {
  if (!run.criteria && (run.command.size() < 2 || run.command[1] != "links")) return false;
  bool is_known = false;
  for (const RankInfo& rank : run.ranks) {
    for (const Route& route : rank.routes) {
      if (route.transport == Route::sockets) return true;
      is_known = is_known || !route.transport.empty();
    }
  }
  return !is_known;
}

}  // namespace

bool find_loss(const Provenance& run, const Topology& topology, Disturbances& found) {
  std::vector<TcpCounts> hosts;
  for (const RankInfo& rank : run.ranks) {
    if (rise_of(rank, tcp_sent) > 0) {
      hosts.push_back({&rank, rise_of(rank, tcp_sent), rise_of(rank, tcp_retransmitted),
                       rise_of(rank, tcp_out_of_order)});
    }
  }
  if (hosts.size() < 3 || !loads_hosts_alike_over_tcp(run)) return false;

  const LossSearch search(hosts);
  std::vector<std::pair<const RankInfo*, cause::PacketLoss>> losses;
  CountByHost shares;
  // The partners of a host that loses what it sends get much out of order, so senders come first.
  for (const auto look : {&LossSearch::from, &LossSearch::towards}) {
    for (const TcpCounts& host : hosts) {
      if (const auto loss = (search.*look)(host)) {
        losses.emplace_back(host.rank, *loss);
        shares[host.rank->host] = loss->share;
      }
    }
    if (!losses.empty()) break;
  }

  bool is_found = false;
  for (const auto& [rank, loss] : losses) {
    const std::string& host = rank->host;
    const Company company = company_of(host, shares, hosts.size(), topology);
    const bool has_flapped = std::ranges::any_of(
        found.hold_ups, [&](const HoldUp& one) { return one.run == &run && one.host == host; });
    if (company.is_widespread || has_flapped) continue;
    Cause cause = disturbance_on(host, loss, Symptom::intermittent);
    cause.fault.direction = loss.direction;
    company.cast_doubt_on(cause.fault);
    found.add(run, std::move(cause));
    is_found = true;
  }
  return is_found;
}

}  // namespace commgauge

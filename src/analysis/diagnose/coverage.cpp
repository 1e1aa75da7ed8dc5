// Whether a matrix holds enough to clear its hosts.
#include <algorithm>
#include <unordered_set>

#include "analysis/diagnose/examinations.hpp"
#include "commgauge/text.hpp"

namespace commgauge {
namespace {

struct Seen {
  std::size_t sent = 0;
  std::size_t received = 0;
  bool takes_part = false;
};

// Pairs that would close the gaps: each endpoint with the next.
std::string pairs_to_add(const LinkMatrix& matrix, const std::vector<std::size_t>& endpoints) {
  std::vector<std::string> pairs;
  for (std::size_t i = 0; i < std::min<std::size_t>(endpoints.size(), 3); ++i) {
    const std::size_t from = endpoints[i];
    for (std::size_t step = 1; step < matrix.endpoints.size(); ++step) {
      const std::size_t to = (from + step) % matrix.endpoints.size();
      const Link* const link = matrix.find(from, to);
      if (link != nullptr && link->value(Metric::bandwidth)) continue;
      pairs.push_back(fmt::format("{} with {}", matrix.endpoints[from], matrix.endpoints[to]));
      break;
    }
  }
  return pairs.empty() ? "them with a third host" : list_some(pairs) + ", both ways";
}

// A host that lacks a rail which most hosts have.
void find_missing_rails(MatrixDiagnosis& diagnosis) {
  const LinkMatrix& matrix = diagnosis.matrix;
  const std::unordered_set<Label> hosts(matrix.hosts.begin(), matrix.hosts.end());
  std::map<std::string_view, std::unordered_set<Label>> holders;
  for (std::size_t i = 0; i < matrix.endpoints.size(); ++i) {
    holders[matrix.endpoints[i].view().substr(matrix.hosts[i].view().size())].insert(
        matrix.hosts[i]);
  }
  std::vector<std::string> missing;
  for (const auto& [rail, theirs] : holders) {
    if (rail.empty() || holders.contains("") || 4 * theirs.size() < 3 * hosts.size()) continue;
    for (const Label host : hosts) {
      if (!theirs.contains(host)) missing.push_back(fmt::format("{}{}", host, rail));
    }
  }
  std::ranges::sort(missing, natural_less);
  if (missing.empty()) return;
  diagnosis.whole.unknowns.push_back(
      fmt::format("No pair covers {}, though the other hosts have that rail.", list_some(missing)));
}

void find_incomparable(MatrixDiagnosis& diagnosis) {
  Links links;
  for (const Link& link : diagnosis.matrix.links) {
    const bool has_rate = std::ranges::any_of(link.records, [](const Record* record) {
      return record->op != Operation::latency && algbw_GBps(*record) > 0.0;
    });
    if (has_rate && !link.value(Metric::bandwidth)) links.push_back(&link);
  }
  if (links.empty()) return;
  diagnosis.whole.unknowns.push_back(
      fmt::format("These pairs used smaller messages than the rest; measure them at {}: {}.",
                  format_size(diagnosis.matrix.sizes[0].reference), diagnosis.list_pairs(links)));
}

// The logs of OSU and IMB have no last line, so a run that hung looks like a shorter sweep.
void find_short_logs(MatrixDiagnosis& diagnosis) {
  const auto end_of = [](const Link& link) {
    Bytes end = 0;
    for (const Record* record : link.records) {
      if (!record->tool.empty()) end = std::max(end, record->bytes);
    }
    return end;
  };
  Bytes longest = 0;
  for (const Link& link : diagnosis.matrix.links) longest = std::max(longest, end_of(link));
  Links links;
  for (const Link& link : diagnosis.matrix.links) {
    if (!link.is_broken() && end_of(link) > 0 && end_of(link) < longest) links.push_back(&link);
  }
  if (links.empty()) return;
  diagnosis.whole.unknowns.push_back(
      fmt::format("These pairs' logs stop short of {}, as if their runs hung; run them again: {}.",
                  format_size(longest), diagnosis.list_pairs(links)));
}

}  // namespace

std::vector<Label> examine_coverage(MatrixDiagnosis& diagnosis) {
  const LinkMatrix& matrix = diagnosis.matrix;
  std::vector<std::string>& unknowns = diagnosis.whole.unknowns;
  const auto any_link = [&](auto condition) {
    return std::ranges::any_of(matrix.links, condition);
  };
  const bool local = !any_link([&](const Link& link) { return !matrix.is_local(link); });
  const Metric metric =
      any_link([](const Link& link) { return link.value(Metric::bandwidth).has_value(); })
          ? Metric::bandwidth
          : Metric::latency;
  const bool directed = matrix.op == Operation::bandwidth && any_link([&](const Link& link) {
                          return matrix.find(link.dst, link.src) != nullptr;
                        });

  find_missing_rails(diagnosis);
  find_incomparable(diagnosis);
  find_short_logs(diagnosis);
  std::vector<Seen> seen(matrix.endpoints.size());
  Links skipped;
  for (const Link& link : matrix.links) {
    if (link.status == Status::skipped && !link.value(metric)) skipped.push_back(&link);
    if (matrix.is_local(link) != local) continue;
    seen[link.src].takes_part = seen[link.dst].takes_part = true;
    if (!link.value(metric) && !link.is_broken()) continue;
    ++seen[link.src].sent;
    ++seen[link.dst].received;
  }
  if (!skipped.empty()) {
    const Label reason = skipped.front()->records.back()->reason;
    unknowns.push_back(fmt::format("{} not measured ({}){}{}.", count_of(skipped.size(), "pair"),
                                   diagnosis.list_pairs(skipped), reason.empty() ? "" : ": ",
                                   reason));
  }

  // With one peer, a slow peer would hide everything, as rank 0 does in a star.
  const std::unordered_set<Label> hosts(matrix.hosts.begin(), matrix.hosts.end());
  const std::size_t places = local ? matrix.endpoints.size() / hosts.size() : hosts.size();
  const bool has_standard = diagnosis.options.expected_GBps && !local;
  const std::size_t peers = has_standard || (places <= 2 && directed) ? 1 : 2;
  std::vector<std::size_t> thin;
  std::unordered_set<Label> thin_hosts;
  for (std::size_t i = 0; i < seen.size(); ++i) {
    const std::size_t count =
        directed ? std::min(seen[i].sent, seen[i].received) : seen[i].sent + seen[i].received;
    if (!seen[i].takes_part || count >= peers) continue;
    thin.push_back(i);
    if (count == 0) thin_hosts.insert(matrix.hosts[i]);
  }
  if (!thin.empty() && skipped.empty()) {
    unknowns.push_back(fmt::format("Too few pairs cover {} to clear them; measure {}{}.",
                                   diagnosis.list_hosts(thin), pairs_to_add(matrix, thin),
                                   has_standard || local ? "" : ", or give --expect"));
  }
  std::vector<Label> covered;
  std::ranges::copy_if(hosts, std::back_inserter(covered),
                       [&](Label host) { return !thin_hosts.contains(host); });
  return covered;
}

}  // namespace commgauge

// Heat maps of pairs. A million cells are too many for markup, so page.js paints them from text.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "analysis/matrix/link_matrix.hpp"
#include "commgauge/statistics.hpp"
#include "report/html/sections.hpp"
#include "report/json.hpp"
#include "report/verdict.hpp"
#include "results/variant.hpp"

namespace commgauge::html {
namespace {

// A cell is two digits of base 64, from '?'. Below `first_level` it is a Status plus 1, or 0 if it
// was not measured; from there on, a logarithm between the least and the greatest value.
constexpr char zero_digit = '?';
constexpr int first_level = 8;
constexpr int levels = 64 * 64 - first_level;

// A larger matrix is drawn in blocks, each as bad as its worst pair.
constexpr std::size_t most_rows = 1024;

class LinkMap {
 public:
  LinkMap(const LinkMatrix& matrix, const Diagnosis& diagnosis)
      : matrix_(matrix),
        diagnosis_(diagnosis),
        block_((matrix.endpoints.size() - 1) / most_rows + 1),
        rows_((matrix.endpoints.size() - 1) / block_ + 1),
        order_(matrix.endpoints.size()),
        place_(order_.size()) {
    for (std::size_t i = 0; i < diagnosis.switches.size(); ++i) {
      // The hosts stay whole, in the order of their first rail's switches.
      for (const std::string& name : diagnosis.switches[i])
        switch_of_.try_emplace(std::string(host_of(name)), i);
    }
    std::iota(order_.begin(), order_.end(), 0);
    std::ranges::stable_sort(order_, {}, [&](std::size_t endpoint) { return group_of(endpoint); });
    for (std::size_t i = 0; i < order_.size(); ++i) place_[order_[i]] = i / block_;
  }

  [[nodiscard]] Html draw(Metric metric, const std::string& prefix, RateUnit unit) const {
    const bool is_latency = metric == Metric::latency;
    std::vector<double> values;
    for (const Link& link : matrix_.links) {
      if (const auto value = link.value(metric)) values.push_back(*value);
    }
    if (values.empty() && is_latency) return {};
    if (values.empty() && std::ranges::none_of(matrix_.links, &Link::is_broken)) return {};
    if (values.empty()) values.push_back(1);
    const auto [least, most] = std::ranges::minmax(values);
    const double factor = is_latency ? 1 : in_unit(1, unit);
    Json json{{"unit", is_latency ? "µs" : name_of(unit)},
              {"latency", is_latency},
              {"least", least * factor},
              {"most", most * factor},
              {"top", factor * (is_latency ? std::max(order_statistic(values, 0.9) * 3, least)
                                           : order_statistic(values, 0.98))},
              {"cells", cells(metric, least, most)}};
    add_rows(json);
    add_marks(json, metric, order_statistic(values, 0.5));
    std::string data = json.dump(-1, ' ', false, Json::error_handler_t::replace);
    for (std::size_t at = 0; (at = data.find('<', at)) != std::string::npos;)
      data.replace(at, 1, "\\u003c");
    const Bytes size = matrix_.sizes.at(static_cast<std::size_t>(metric)).reference;
    const std::string title = fmt::format(
        "{}{}{} ({})", prefix,
        matrix_.op == Operation::bandwidth ? std::string(name_of(metric)) : describe_test(matrix_),
        size > 0 ? " at " + format_memory(size) : "", describe_path(*matrix_.records[0]));
    return fill(
        R"(<figure class="map"><figcaption>{0}</figcaption><canvas role="img" aria-label="{0}">)"
        R"(The heat map needs JavaScript.</canvas><script type="application/json">{1}</script></figure>)"
        "\n",
        title, Html{data});
  }

 private:
  [[nodiscard]] std::size_t group_of(std::size_t endpoint) const {
    const auto found = switch_of_.find(matrix_.hosts[endpoint].view());
    return found == switch_of_.end() ? SIZE_MAX : found->second;
  }

  [[nodiscard]] std::string cells(Metric metric, double least, double most) const {
    const auto badness = [&](int code) {
      if (code < first_level)
        return code == 0 || code == 1 + static_cast<int>(Status::skipped) ? code : 2 * levels;
      return metric == Metric::latency ? code : 2 * first_level + levels - code;
    };
    std::vector<int> codes(rows_ * rows_);
    for (const Link& link : matrix_.links) {
      const auto value = link.value(metric);
      int code = link.status == Status::ok ? 0 : 1 + static_cast<int>(link.status);
      if (value && !link.is_broken()) {
        const double share = most > least ? std::log(*value / least) / std::log(most / least) : 0;
        code = first_level + static_cast<int>(std::lround(share * (levels - 1)));
      }
      int& cell = codes[place_[link.src] * rows_ + place_[link.dst]];
      if (badness(code) > badness(cell)) cell = code;
    }
    std::string text;
    for (const int code : codes) {
      text +=
          {static_cast<char>(zero_digit + code / 64), static_cast<char>(zero_digit + code % 64)};
    }
    return text;
  }

  // Borders lie between switches or, where hosts have several endpoints, between hosts.
  void add_rows(Json& json) const {
    json["names"] = json["borders"] = Json::array();
    const bool by_host =
        switch_of_.empty() && matrix_.hosts.size() <= 128 &&
        std::adjacent_find(matrix_.hosts.begin(), matrix_.hosts.end()) != matrix_.hosts.end();
    for (std::size_t i = 0; i < order_.size(); i += block_) {
      const std::size_t own = order_[i];
      const std::size_t last = order_[std::min(i + block_, order_.size()) - 1];
      json["names"].push_back(
          own == last ? matrix_.endpoints[own].str()
                      : fmt::format("{} … {}", matrix_.endpoints[own], matrix_.endpoints[last]));
      if (i == 0) continue;
      const std::size_t before = order_[i - block_];
      if (by_host ? matrix_.hosts[before] != matrix_.hosts[own]
                  : group_of(before) != group_of(own)) {
        json["borders"].push_back(i / block_);
      }
    }
  }

  [[nodiscard]] std::set<std::size_t> rows_of(const std::vector<std::string>& names) const {
    const std::set<std::string_view> wanted(names.begin(), names.end());
    std::set<std::size_t> rows;
    for (std::size_t i = 0; i < order_.size(); ++i) {
      if (wanted.contains(matrix_.endpoints[i].view()) ||
          wanted.contains(matrix_.hosts[i].view())) {
        rows.insert(place_[i]);
      }
    }
    return rows;
  }

  // A sweep of several tests has a map for each, and a finding shows only on some.
  [[nodiscard]] bool shows(const Finding& finding, Metric metric, double typical) const {
    if ((finding.layer == Layer::host_memory) != (matrix_.memory == MemoryKind::host)) return false;
    if (finding.measured && finding.metric != metric) return false;
    if (finding.measured && matrix_.op == Operation::bandwidth) return true;
    const std::set<std::string_view> hosts(finding.hosts.begin(), finding.hosts.end());
    return std::ranges::any_of(matrix_.links, [&](const Link& link) {
      const bool is_bad = finding.measured ? link.value(metric).value_or(typical) < 0.9 * typical
                                           : link.is_broken();
      if (!is_bad) return false;
      const std::size_t ends =
          hosts.count(matrix_.hosts[link.src].view()) + hosts.count(matrix_.hosts[link.dst].view());
      return ends >= (finding.kind == FindingKind::pair ? 2U : 1U);
    });
  }

  void add_marks(Json& json, Metric metric, double typical) const {
    json["marks"] = Json::array();
    for (std::size_t i = 0; i < std::min(diagnosis_.findings.size(), most_findings); ++i) {
      const Finding& finding = diagnosis_.findings[i];
      if (!shows(finding, metric, typical)) continue;
      const bool is_pair = finding.kind == FindingKind::pair && finding.endpoints.size() == 2;
      json["marks"].push_back(
          {{"number", i + 1},
           {"summary", finding.summary},
           {"pair", is_pair},
           {"direction", name_of(finding.direction)},
           {"from", rows_of(is_pair ? std::vector{finding.endpoints[0]} : finding.endpoints)},
           {"to", rows_of(is_pair ? std::vector{finding.endpoints[1]} : finding.endpoints)}});
    }
  }

  const LinkMatrix& matrix_;
  const Diagnosis& diagnosis_;
  std::size_t block_;
  std::size_t rows_;
  std::vector<std::size_t> order_;  // the endpoints, switch by switch
  std::vector<std::size_t> place_;  // each endpoint's row
  std::map<std::string, std::size_t, std::less<>> switch_of_;
};

}  // namespace

Html link_maps(const Datasets& datasets, RateUnit unit) {
  Html all;
  for (const Dataset& dataset : datasets) {
    Html maps;
    for (const LinkMatrix& matrix : link_matrices(dataset.results)) {
      if (matrix.links.size() < 2) continue;
      const LinkMap map(matrix, dataset.diagnosis);
      for (const Metric metric : {Metric::bandwidth, Metric::latency}) {
        maps += map.draw(metric, prefix_of(dataset, datasets), unit);
      }
    }
    if (!maps.empty()) all += grid_of(maps) + table_of(tier_rows(dataset.diagnosis, unit), "llr");
  }
  if (all.empty()) return all;
  return Html{
             R"(<p class="note">Rows send and columns receive. Darker is worse, and red is broken; numbers mark the )"
             "findings, and lines part the switches or hosts. The table gives a typical "
             "pair.</p>"} +
         all;
}

}  // namespace commgauge::html

// Heat maps of pairs. A million cells are too many for markup, so heat_map.js paints them from
// text.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "analysis/matrix/link_matrix.hpp"

#include "report/html/link_tiers.hpp"
#include "report/html/sections.hpp"
#include "report/html/short_names.hpp"
#include "report/json.hpp"
#include "report/rates.hpp"
#include "report/verdict.hpp"
#include "results/variant.hpp"

namespace commgauge::html {
namespace {

// A cell is two digits of base 64, from '?'. Below `first_level` it is a Status plus 1, or 0 if it
// was not measured. The levels from there on are shared out among the tiers, and each of those is a
// logarithm between its least and its greatest value.
constexpr char zero_digit = '?';
constexpr int first_level = 8;
constexpr int levels = 64 * 64 - first_level;

// A larger matrix is drawn in blocks, each as bad as its worst pair.
constexpr std::size_t most_rows = 1024;

class LinkMap {
 public:
  // `fabric` gives the switches. Two maps that are to be compared have the same.
  LinkMap(const LinkMatrix& matrix, const Diagnosis& diagnosis, const Diagnosis& fabric)
      : matrix_(matrix),
        diagnosis_(diagnosis),
        tiers_(matrix, fabric),
        block_((matrix.endpoints.size() - 1) / most_rows + 1),
        rows_((matrix.endpoints.size() - 1) / block_ + 1),
        order_(matrix.endpoints.size()),
        place_(order_.size()) {
    for (std::size_t i = 0; i < fabric.switches.size(); ++i) {
      // The hosts stay whole, in the order of their first rail's switches.
      for (const std::string& name : fabric.switches[i])
        switch_of_.try_emplace(std::string(Endpoint(name).host().view()), i);
    }
    std::iota(order_.begin(), order_.end(), 0);
    std::ranges::stable_sort(order_, {}, [&](std::size_t endpoint) { return group_of(endpoint); });
    for (std::size_t i = 0; i < order_.size(); ++i) place_[order_[i]] = i / block_;
  }

  [[nodiscard]] bool is_like(const LinkMap& other) const {
    const auto key = [](const LinkMatrix& one) {
      return std::tie(one.op, one.ranks, one.backend, one.memory, one.test);
    };
    return key(matrix_) == key(other.matrix_);
  }

  // With a `rival`, each tier's colours are set by the better of the two.
  [[nodiscard]] Html draw(Metric metric, const std::string& prefix, RateUnit unit,
                          const LinkMap* rival) const {
    const bool is_latency = metric == Metric::latency;
    TierSpans spans = tiers_.spans(metric);
    const TierSpans own = spans;
    const TierSpans others = rival == nullptr ? spans : rival->tiers_.spans(metric);
    const double factor = is_latency ? 1 : in_unit(1, unit);
    Json json{{"unit", is_latency ? "us" : name_of(unit)},
              {"latency", is_latency},
              {"shared", rival != nullptr},
              {"tiers", Json::array()}};
    for (std::size_t i = 0; i < spans.size(); ++i) {
      auto& [least, typical, most] = spans.at(i);
      if (most == 0) continue;
      if (const double other = others.at(i).typical; other > 0 && (other < typical) == is_latency)
        typical = other;
      json["tiers"].push_back({{"name", name_of(static_cast<LinkTier>(i))},
                               {"least", least * factor},
                               {"typical", typical * factor},
                               {"most", most * factor}});
    }
    if (json["tiers"].empty() &&
        (is_latency || std::ranges::none_of(matrix_.links, &Link::is_broken)))
      return {};
    json["cells"] = cells(metric, spans);
    add_rows(json);
    add_marks(json, metric, own);
    std::string data = json.dump(-1, ' ', false, Json::error_handler_t::replace);
    for (std::size_t at = 0; (at = data.find('<', at)) != std::string::npos;)
      data.replace(at, 1, "\\u003c");
    const Bytes size = matrix_.sizes.at(static_cast<std::size_t>(metric)).reference;
    const std::string what =
        matrix_.op == Operation::bandwidth
            ? std::string(name_of(metric))
            : fmt::format("{} on {} ranks", name_of(matrix_.op), matrix_.ranks);

    return fill(
        R"(<figure class="map"><figcaption>{0}</figcaption><canvas tabindex="0" role="img" aria-label="{0}. Arrow keys read its cells.">)"
        R"(The heat map needs JavaScript.</canvas><p class="note"></p><details><summary>Values</summary></details>)"
        R"(<script type="application/json">{1}</script></figure>)"
        "\n",
        with_path(prefix + what + (size > 0 ? " at " + format_memory(size) : ""),
                  *matrix_.records[0]),
        Html{data});
  }

 private:
  [[nodiscard]] std::size_t group_of(std::size_t endpoint) const {
    const auto found = switch_of_.find(matrix_.hosts[endpoint].view());
    return found == switch_of_.end() ? SIZE_MAX : found->second;
  }

  [[nodiscard]] std::string cells(Metric metric, const TierSpans& spans) const {
    std::array<int, std::tuple_size_v<TierSpans>> order{};
    int used = 0;
    for (std::size_t i = 0; i < spans.size(); ++i) order.at(i) = spans.at(i).most > 0 ? used++ : 0;
    const int each = levels / std::max(used, 1);
    std::vector<int> codes(rows_ * rows_);
    std::vector<float> badness(codes.size());
    for (const Link& link : matrix_.links) {
      const auto value = link.value(metric);
      int code = link.status == Status::ok ? 0 : 1 + static_cast<int>(link.status);
      double own = link.is_broken() ? 1e30 : 1e-30;
      if (value && !link.is_broken()) {
        const std::size_t tier = tiers_.of(link);
        const auto [least, typical, most] = spans.at(tier);
        const double share = most > least ? std::log(*value / least) / std::log(most / least) : 0;
        code =
            first_level + order.at(tier) * each + static_cast<int>(std::lround(share * (each - 1)));
        own = metric == Metric::latency ? *value / typical : typical / *value;
      }
      const std::size_t cell = place_[link.src] * rows_ + place_[link.dst];
      if (own <= badness[cell]) continue;
      badness[cell] = static_cast<float>(own);
      codes[cell] = code;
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
    json["names"] = json["labels"] = json["borders"] = Json::array();
    std::vector<std::string> names;
    for (const Label endpoint : matrix_.endpoints) names.push_back(endpoint.str());
    const std::vector<std::string> labels = short_endpoints(names);
    const bool by_host =
        switch_of_.empty() && matrix_.hosts.size() <= 128 &&
        std::adjacent_find(matrix_.hosts.begin(), matrix_.hosts.end()) != matrix_.hosts.end();
    for (std::size_t i = 0; i < order_.size(); i += block_) {
      const std::size_t own = order_[i];
      const std::size_t last = order_[std::min(i + block_, order_.size()) - 1];
      json["names"].push_back(
          own == last ? matrix_.endpoints[own].str()
                      : fmt::format("{} … {}", matrix_.endpoints[own], matrix_.endpoints[last]));
      json["labels"].push_back(labels[own]);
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
  [[nodiscard]] bool shows(const Finding& finding, Metric metric, const TierSpans& spans) const {
    if ((finding.layer == Layer::host_memory) != (matrix_.memory == MemoryKind::host)) return false;
    if (finding.measured && finding.metric != metric) return false;
    if (finding.layer == Layer::gpu_copies ||
        finding.layer ==
            (matrix_.is_of_nvlink_domains() ? Layer::gpu_network : Layer::gpu_nvlink_domain))
      return false;
    if (finding.measured && PairTest{matrix_.op, matrix_.ranks, matrix_.test}.is_plain())
      return true;
    const std::set<std::string_view> hosts(finding.hosts.begin(), finding.hosts.end());
    return std::ranges::any_of(matrix_.links, [&](const Link& link) {
      const double typical = spans.at(tiers_.of(link)).typical;
      const bool is_bad = finding.measured ? link.value(metric).value_or(typical) < 0.9 * typical
                                           : link.is_broken();
      if (!is_bad) return false;
      const std::size_t ends =
          hosts.count(matrix_.hosts[link.src].view()) + hosts.count(matrix_.hosts[link.dst].view());
      return ends >= (finding.kind == FindingKind::pair ? 2U : 1U);
    });
  }

  void add_marks(Json& json, Metric metric, const TierSpans& spans) const {
    json["marks"] = Json::array();
    for (std::size_t i = 0; i < std::min(diagnosis_.findings.size(), most_findings); ++i) {
      const Finding& finding = diagnosis_.findings[i];
      if (!shows(finding, metric, spans)) continue;
      const bool is_pair = finding.kind == FindingKind::pair && finding.endpoints.size() == 2;
      json["marks"].push_back(
          {{"summary", finding.summary},
           {"pair", is_pair},
           {"direction", name_of(finding.direction)},
           {"from", rows_of(is_pair ? std::vector{finding.endpoints[0]} : finding.endpoints)},
           {"to", rows_of(is_pair ? std::vector{finding.endpoints[1]} : finding.endpoints)}});
    }
  }

  const LinkMatrix& matrix_;
  const Diagnosis& diagnosis_;
  LinkTiers tiers_;
  std::size_t block_;
  std::size_t rows_;
  std::vector<std::size_t> order_;  // the endpoints, switch by switch
  std::vector<std::size_t> place_;  // each endpoint's row
  std::map<std::string, std::size_t, std::less<>> switch_of_;
};

}  // namespace

Html link_maps(const Datasets& datasets, RateUnit unit) {
  const bool are_two = datasets.size() == 2;
  std::vector<std::vector<LinkMatrix>> matrices;
  std::vector<std::vector<LinkMap>> maps;
  for (const Dataset& dataset : datasets) {
    const Diagnosis& fabric = are_two && !datasets[0].diagnosis.leaves.empty()
                                  ? datasets[0].diagnosis
                                  : dataset.diagnosis;
    maps.emplace_back();
    for (const LinkMatrix& matrix : matrices.emplace_back(link_matrices(dataset.results))) {
      if (matrix.links.size() > 1) maps.back().emplace_back(matrix, dataset.diagnosis, fabric);
    }
  }
  Html all;
  for (std::size_t i = 0; i < datasets.size(); ++i) {
    Html figures;
    const std::vector<LinkMap>& others = maps[are_two ? 1 - i : i];
    for (const LinkMap& map : maps[i]) {
      const auto rival = std::ranges::find_if(
          others, [&](const LinkMap& other) { return are_two && map.is_like(other); });
      for (const Metric metric : {Metric::bandwidth, Metric::latency})
        figures += map.draw(metric, prefix_of(datasets[i], datasets), unit,
                            rival == others.end() ? nullptr : &*rival);
    }
    if (!figures.empty())
      all += grid_of(figures) + table_of(tier_rows(datasets[i].diagnosis, unit), "llr");
  }
  if (all.empty()) return all;
  return fill(
             R"(<p class="note">Rows send and columns receive. A pair's colour is against a typical pair of its own tier{}: )"
             "darker is worse, and red is broken. Findings are outlined, and lines part the "
             "switches or hosts.</p>",
             are_two ? ", on one scale for both inputs" : "") +
         all;
}

}  // namespace commgauge::html

#include "report/heat_map.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ostream>

#include "report/columns.hpp"
#include "results/statistics.hpp"
#include "results/text.hpp"
#include "results/variant.hpp"

namespace commgauge {
namespace {

constexpr std::size_t most_with_figures = 10;

// From best to worst. Blank is not measured.
constexpr std::string_view shades = " .-+*#?X";

class HeatMap {
 public:
  HeatMap(const LinkMatrix& matrix, const HeatMapStyle& style) : matrix_(matrix), style_(style) {
    std::array<std::vector<double>, 2> values;
    for (const Link& link : matrix.links) {
      if (const auto value = value_of(link)) values.at(tier_of(link)).push_back(*value);
    }
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (!values.at(i).empty()) medians_.at(i) = median(values.at(i));
    }
  }

  void print(std::ostream& out) const {
    const bool broken = std::ranges::any_of(
        matrix_.links, [](const Link& link) { return link.status != Status::ok; });
    if (!medians_[0] && !medians_[1] && !(broken && is_bandwidth())) return;
    const std::string what = !is_bandwidth() ? "Latency in us (half a round trip)"
                             : matrix_.op == Operation::bandwidth
                                 ? fmt::format("One-way bandwidth in {}", name_of(style_.unit))
                                 : fmt::format("{} on {} ranks in {}", name_of(matrix_.op),
                                               matrix_.ranks, name_of(style_.unit));
    out << '\n'
        << printable(with_path(what + ", from each row to each column", *matrix_.records[0]))
        << '\n';
    if (matrix_.endpoints.size() <= most_with_figures) {
      print_figures(out);
    } else {
      print_shades(out);
      print_worst(out);
    }
    print_noise(out);
  }

 private:
  [[nodiscard]] bool is_bandwidth() const { return style_.metric == Metric::bandwidth; }
  [[nodiscard]] std::size_t tier_of(const Link& link) const {
    return matrix_.is_local(link) ? 1 : 0;
  }

  [[nodiscard]] std::optional<double> value_of(const Link& link) const {
    const auto value = link.value(style_.metric);
    return value && is_bandwidth() ? in_unit(*value, style_.unit) : value;
  }

  // 1 is the median of its tier, and less is worse.
  [[nodiscard]] std::optional<double> share_of(const Link& link) const {
    const auto value = value_of(link);
    const auto& typical = medians_.at(tier_of(link));
    if (!value || !typical) return std::nullopt;
    return is_bandwidth() ? *value / *typical : *typical / *value;
  }

  [[nodiscard]] std::size_t shade_of(const Link& link) const {
    if (link.status == Status::skipped && !value_of(link)) return shades.find('?');
    if (link.status != Status::ok && link.status != Status::skipped) return shades.find('X');
    const auto share = share_of(link);
    if (!share) return 0;
    const std::array limits{0.9, 0.75, 0.5, 0.25};
    return 1 + static_cast<std::size_t>(
                   std::ranges::count_if(limits, [&](double limit) { return *share < limit; }));
  }

  [[nodiscard]] std::string figure(const Link* link) const {
    if (link == nullptr) return "-  ";
    const std::size_t shade = shade_of(*link);
    if (shade >= shades.find('?')) return fmt::format("{}  ", name_of(link->status));
    const auto value = value_of(*link);
    if (!value) return "-  ";
    return fmt::format("{} {}", format_number(*value), shade > 1 ? shades[shade] : ' ');
  }

  void print_figures(std::ostream& out) const {
    const std::size_t count = matrix_.endpoints.size();
    const bool short_names = std::ranges::all_of(
        matrix_.endpoints, [&](Label name) { return (name.view().size() + 4) * count <= 80; });
    std::vector<Row> rows{{"", ""}};
    for (std::size_t src = 0; src < count; ++src) {
      rows[0].push_back((short_names ? matrix_.endpoints[src].str() : fmt::to_string(src)) + "  ");
      Row row{short_names ? "" : fmt::to_string(src), matrix_.endpoints[src].str()};
      for (std::size_t dst = 0; dst < count; ++dst) row.push_back(figure(matrix_.find(src, dst)));
      rows.push_back(std::move(row));
    }
    print_columns(out, rows, "rlr");
    if (std::ranges::any_of(matrix_.links, [&](const Link& link) { return shade_of(link) > 1; })) {
      out << "  Marks are slow pairs:  - under 90% of the median speed  + under 75%  * under 50%  "
             "# under 25%\n";
    }
  }

  void print_shades(std::ostream& out) const {
    const std::size_t count = matrix_.endpoints.size();
    const std::size_t block = (count + style_.most_rows - 1) / style_.most_rows;
    const std::size_t side = (count + block - 1) / block;
    std::vector<std::size_t> worst(side * side);
    for (const Link& link : matrix_.links) {
      std::size_t& shade = worst[link.src / block * side + link.dst / block];
      shade = std::max(shade, shade_of(link));
    }
    std::vector<Row> rows{{"", "", ""}};
    for (std::size_t column = 0; column < side; column += 8) {
      rows[0][2] += fmt::format("{:<8}", column * block);
    }
    for (std::size_t row = 0; row < side; ++row) {
      std::string cells;
      for (std::size_t column = 0; column < side; ++column) {
        cells += shades[worst[row * side + column]];
      }
      rows.push_back({fmt::to_string(row * block), matrix_.endpoints[row * block].str(), cells});
    }
    print_columns(out, rows, "rl");
    if (block > 1) {
      out << fmt::format(
          "  Each character is the worst of {0} x {0} pairs; a row is named after its "
          "first endpoint.\n",
          block);
    }
    out << "  Speed against the median:  . 90% or more  - 75%  + 50%  * 25%  # less  X broken  "
           "? skipped\n";
  }

  void print_worst(std::ostream& out) const {
    for (std::size_t tier = 0; tier < medians_.size(); ++tier) {
      if (const auto& typical = medians_.at(tier)) {
        out << fmt::format("  Median {}: {}\n", tier == 0 ? "across hosts" : "inside a host",
                           format_number(*typical));
      }
    }
    std::vector<std::pair<double, const Link*>> ranked;
    for (const Link& link : matrix_.links) {
      if (shade_of(link) > 1 && link.status != Status::skipped) {
        ranked.emplace_back(link.status == Status::ok ? share_of(link).value_or(1) : 0, &link);
      }
    }
    std::ranges::sort(ranked);
    ranked.resize(std::min<std::size_t>(ranked.size(), 5));
    for (const auto& [share, link] : ranked) {
      const std::string text = figure(link);
      out << printable(fmt::format("  Among the worst: {} to {}: {}", matrix_.endpoints[link->src],
                                   matrix_.endpoints[link->dst], text.substr(0, text.size() - 2)))
          << '\n';
    }
  }

  void print_noise(std::ostream& out) const {
    std::size_t noisy = 0;
    double widest = 0;
    for (const Link& link : matrix_.links) {
      bool is_noisy = false;
      for (const Record* record : link.records) {
        if (record->method->noisy != true || !figure_of(*record, style_.metric)) continue;
        is_noisy = true;
        if (record->details->time_low_us > 0 && record->details->time_high_us)
          widest =
              std::max(widest, *record->details->time_high_us / *record->details->time_low_us - 1);
      }
      noisy += is_noisy ? 1 : 0;
    }
    if (noisy == 0) return;
    out << fmt::format(
        "  Noisy: the timings of {} of {} did not settle{}.\n", noisy,
        count_of(matrix_.links.size(), "pair"),
        widest > 0 ? fmt::format(", and the worst is uncertain by {:.1f}%", 100 * widest) : "");
  }

  const LinkMatrix& matrix_;
  HeatMapStyle style_;
  std::array<std::optional<double>, 2> medians_;  // across hosts, and inside one
};

}  // namespace

void print_heat_map(std::ostream& out, const LinkMatrix& matrix, const HeatMapStyle& style) {
  HeatMap(matrix, style).print(out);
}

}  // namespace commgauge

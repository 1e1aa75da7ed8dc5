#include "results/variant.hpp"

#include <algorithm>
#include <tuple>

#include "commgauge/pairs.hpp"
#include "commgauge/results.hpp"
#include "results/numbers.hpp"
#include "results/text.hpp"

namespace commgauge {
namespace {

// Of a Record or a Variant, which name them alike.
auto variant_fields(auto& of) {
  return std::tie(of.op, of.backend, of.memory, of.nodes, of.ranks, of.in_place);
}

// Likewise of a RecordMethod or a Variant.
auto method_fields(auto& of) {
  return std::tie(of.concurrent, of.stride, of.type, of.reduction, of.async, of.root, of.payload,
                  of.pattern, of.routing, of.shared_memory, of.buffer_bytes, of.timing, of.buffers,
                  of.statistic);
}

// A trait that both know outweighs all later ones together. One that either lacks counts for 1.
std::size_t distance_between(const Traits& a, const Traits& b) {
  std::size_t weight = std::size_t{1} << a.size();
  std::size_t total = 0;
  for (std::size_t i = 0; i < a.size(); ++i, weight /= 2) {
    const bool is_unknown = a[i].second.empty() || b[i].second.empty();
    if (a[i].second != b[i].second) total += is_unknown ? 1 : weight;
  }
  return total;
}

}  // namespace

Variant variant_of(const Record& record) {
  Variant variant{.tool = record.method->tool.view(),
                  .test = record.method->test.view(),
                  .is_pair = is_link(record)};
  variant_fields(variant) = variant_fields(record);
  method_fields(variant) = method_fields(*record.method);
  if (variant.is_pair && !variant.nodes) {
    variant.nodes = record.src.host() == record.dst.host() ? 1 : 2;
  }
  // Some inputs spell these defaults out, and others leave them out.
  if (variant.is_pair || variant.concurrent == 1) variant.concurrent.reset();
  if (variant.stride <= 1) variant.stride.reset();
  if (variant.async == false) variant.async.reset();
  return variant;
}

Record variant_fields_of(const Record& record) {
  const RecordMethod& own = *record.method;
  RecordMethod method{.tool = own.tool, .test = own.test, .backend_assumed = own.backend_assumed};
  method_fields(method) = method_fields(own);
  Record bare{.method = method};
  variant_fields(bare) = variant_fields(record);
  return bare;
}

Traits traits_of(const Variant& variant) {
  const auto name = [](const auto& field) { return field ? std::string(name_of(*field)) : ""; };
  const auto number = [](const auto& field) { return field ? std::to_string(*field) : ""; };
  return {{"backend", std::string(name_of(variant.backend))},
          {"memory", std::string(name_of(variant.memory))},
          {"nodes", number(variant.nodes)},
          {"stride", number(variant.stride)},
          {"groups", number(variant.concurrent)},
          {"placement", variant.in_place ? "in place" : "out of place"},
          {"calls", variant.async ? "non-blocking" : "blocking"},
          {"reduction", name(variant.reduction)},
          {"type", name(variant.type)},
          {"root", number(variant.root)},
          {"routing", name(variant.routing)},
          {"sharing", !variant.shared_memory   ? ""
                      : *variant.shared_memory ? "shared memory"
                                               : "no shared memory"},
          {"buffer", number(variant.buffer_bytes)},
          {"timing", name(variant.timing)},
          {"buffers", name(variant.buffers)},
          {"statistic", name(variant.statistic)},
          {"tool", std::string(!variant.tool.empty() ? variant.tool
                               : variant.timing      ? "commgauge"
                                                     : "")}};
}

std::string describe(const NamedTrait& trait) {
  const auto& [name, value] = trait;
  return number_in<int>(value) ? std::string(name) + " " + value : value;
}

bool are_alike(const Variant& a, const Variant& b) {
  const Traits own = traits_of(a);
  const Traits other = traits_of(b);
  const auto agree = [](const auto& one, const auto& two) {
    return one.second == two.second || one.second.empty() || two.second.empty() ||
           one.first == "buffers" || one.first == "statistic" || one.first == "tool";
  };
  return a.kind() == b.kind() && std::ranges::equal(own, other, agree);
}

std::optional<std::size_t> nearest(const Variant& variant, std::span<const Variant> others) {
  const Traits traits = traits_of(variant);
  std::optional<std::size_t> best;
  std::size_t least = SIZE_MAX;
  for (std::size_t i = 0; i < others.size(); ++i) {
    if (others[i].kind() != variant.kind()) continue;
    const std::size_t own = distance_between(traits, traits_of(others[i]));
    if (own <= least) best = own < least ? std::optional(i) : std::nullopt;
    least = std::min(least, own);
  }
  return best;
}

std::vector<std::optional<std::size_t>> counterparts(std::span<const Variant> first,
                                                     std::span<const Variant> second) {
  const auto place_in = [](std::span<const Variant> all, const Variant& one) {
    const auto place = static_cast<std::size_t>(std::ranges::find(all, one) - all.begin());
    return place < all.size() ? std::optional(place) : std::nullopt;
  };
  const auto without = [&](std::span<const Variant> all, std::span<const Variant> others) {
    std::vector<Variant> rest;
    for (const Variant& one : all) {
      if (!place_in(others, one)) rest.push_back(one);
    }
    return rest;
  };
  const std::vector<Variant> first_rest = without(first, second);
  const std::vector<Variant> second_rest = without(second, first);
  std::vector<std::optional<std::size_t>> found;
  for (const Variant& own : first) {
    if (found.emplace_back(place_in(second, own))) continue;
    const auto other = nearest(own, second_rest);
    if (other && nearest(second_rest[*other], first_rest) == place_in(first_rest, own)) {
      found.back() = place_in(second, second_rest[*other]);
    }
  }
  return found;
}

std::array<bool, 4> oddness_of(const Variant& variant) {
  return {!variant.test.empty(), variant.in_place, variant.async.has_value(),
          variant.reduction.value_or(Reduction::sum) != Reduction::sum};
}

std::string describe_path(const Record& record) {
  std::vector<std::string> parts;
  if (!record.method->test.empty()) parts.push_back(record.method->test.str());
  if (record.method->backend_assumed != true) parts.emplace_back(name_of(record.backend));
  if (record.method->backend_assumed != true || record.memory != MemoryKind::host)
    parts.push_back(fmt::format("{} memory", name_of(record.memory)));
  return list_some(parts);
}

std::string with_path(std::string_view title, const Record& record) {
  const std::string path = describe_path(record);
  return path.empty() ? std::string(title) : fmt::format("{} ({})", title, path);
}

}  // namespace commgauge

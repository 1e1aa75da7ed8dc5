#include "analysis/compare/sweep_names.hpp"

#include <map>

#include "results/text.hpp"
#include "results/variant.hpp"

namespace commgauge {

SweepNamer::SweepNamer(std::span<const Record> records) {
  std::set<Variant> variants;
  for (const Record& record : records) {
    if (record.status == Status::ok) variants.insert(variant_of(record));
  }
  std::map<std::pair<Operation, std::string_view>, const Variant*> firsts;
  for (const Variant& variant : variants) {
    const Variant& first = *firsts.try_emplace({variant.op, variant.test}, &variant).first->second;
    if (first.ranks != variant.ranks) varying_.emplace(variant.op, "ranks");
    const Traits own = traits_of(variant);
    const Traits usual = traits_of(first);
    for (std::size_t i = 0; i < own.size(); ++i) {
      if (own[i] != usual[i]) varying_.emplace(variant.op, own[i].first);
    }
  }
}

std::string SweepNamer::name(const Record& record) const {
  std::string text(name_of(record.op));
  if (record.payload) text += fmt::format(" of {}", name_of(*record.payload));
  if (varying_.contains({record.op, "ranks"}) || varying_.contains({record.op, "nodes"}))
    text += fmt::format(" on {} ranks", record.ranks);
  std::vector<std::string> details;
  if (!record.test.empty()) details.push_back(record.test.str());
  for (const auto& [what, value] : traits_of(variant_of(record))) {
    if (value.empty() || !varying_.contains({record.op, what})) continue;
    if (what == "nodes") {
      text +=
          " of " + count_of(static_cast<std::size_t>(variant_of(record).nodes.value_or(1)), "node");
      continue;
    }
    details.push_back(describe(NamedTrait{what, value}));
  }
  return details.empty() ? text : fmt::format("{} ({})", text, list_some(details));
}

}  // namespace commgauge

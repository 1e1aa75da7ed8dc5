#include "analysis/compare/sweep_keys.hpp"

#include <map>

namespace commgauge {

bool SweepKey::operator<(const SweepKey& other) const {
  if (op != other.op) return name_of(op) < name_of(other.op);
  return std::tie(payload, ranks, nodes, test, traits) <
         std::tie(other.payload, other.ranks, other.nodes, other.test, other.traits);
}

SweepKeys::SweepKeys(std::span<const Record> records) {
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

SweepKey SweepKeys::of(const Record& record) const {
  const auto varies = [&](std::string_view trait) { return varying_.contains({record.op, trait}); };
  const Variant variant = variant_of(record);
  SweepKey key{.op = variant.op, .payload = variant.payload, .test = std::string(variant.test)};
  if (varies("ranks") || varies("nodes")) key.ranks = variant.ranks;
  if (varies("nodes")) key.nodes = variant.nodes;
  for (NamedTrait& trait : traits_of(variant)) {
    if (trait.first != "nodes" && !trait.second.empty() && varies(trait.first))
      key.traits.push_back(std::move(trait));
  }
  return key;
}

}  // namespace commgauge

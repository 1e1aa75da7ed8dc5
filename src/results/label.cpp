// Labels and endpoints share one table, so that the same text is the same label as either.
#include "commgauge/label.hpp"

#include <algorithm>
#include <mutex>
#include <unordered_map>

#include "commgauge/endpoint.hpp"
#include "commgauge/results.hpp"
#include "results/numbers.hpp"
#include "results/stable_table.hpp"
#include "results/text.hpp"

namespace commgauge {
namespace {

struct LabelEntry {
  std::string text;
  // Its parts as the name of an endpoint.
  Label host;
  Label rail;
  std::optional<int> local_rank;
};

struct LabelTable {
  std::mutex mutex;
  StableTable<LabelEntry> entries;
  std::unordered_map<std::string_view, std::uint32_t> indices{{"", 0}};

  std::uint32_t index_of(std::string_view text) {
    if (const auto found = indices.find(text); found != indices.end()) return found->second;
    const std::uint32_t index = entries.add({std::string(text)});
    indices.emplace(entries[index].text, index);
    return index;
  }
};

// Never destroyed, since the watchdog's thread may read labels while the process exits.
LabelTable& label_table() {
  static auto* const table = new LabelTable;  // NOLINT(cppcoreguidelines-owning-memory)
  return *table;
}

std::string_view host_part_of(std::string_view endpoint) {
  if (const std::size_t end = endpoint.find("]:");
      endpoint.starts_with('[') && end != std::string_view::npos)
    return endpoint.substr(0, end + 1);
  const bool is_ipv6 =
      endpoint.find("::") != std::string_view::npos || std::ranges::count(endpoint, ':') == 7;
  return is_ipv6 || endpoint.starts_with(':') ? endpoint : endpoint.substr(0, endpoint.find(':'));
}

}  // namespace

// Every label is parsed, since an Endpoint can be assigned through a reference to its Label.
Label::Label(std::string_view text) {
  if (text.empty()) return;
  LabelTable& table = label_table();
  const std::scoped_lock lock(table.mutex);
  index_ = table.index_of(text);
  LabelEntry& entry = table.entries[index_];
  if (!entry.host.empty()) return;
  const std::string_view host = host_part_of(text);
  const std::string_view rail = text.substr(std::min(host.size() + 1, text.size()));
  entry.host.index_ = table.index_of(host);
  entry.rail.index_ = table.index_of(rail);
  entry.local_rank = number_in<int>(rail);
}

std::string_view Label::view() const {
  if (empty()) return {};
  return label_table().entries[index_].text;
}

Endpoint::Endpoint(std::string_view name) : Label(name) {}

Label Endpoint::host() const { return label_table().entries[index()].host; }

Label Endpoint::rail() const { return label_table().entries[index()].rail; }

std::optional<int> Endpoint::local_rank() const {
  return label_table().entries[index()].local_rank;
}

}  // namespace commgauge

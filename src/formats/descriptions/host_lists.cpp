#include "formats/descriptions/host_lists.hpp"

#include <fmt/format.h>

#include <vector>

#include "commgauge/error.hpp"
#include "commgauge/text.hpp"
#include "results/numbers.hpp"

namespace commgauge {
namespace {

constexpr std::size_t longest_name = 255;

using Names = std::vector<std::string>;

// At the commas that lie outside brackets.
std::vector<std::string_view> split_outside_brackets(std::string_view list) {
  std::vector<std::string_view> items;
  bool inside = false;
  std::size_t start = 0;
  for (std::size_t i = 0; i <= list.size(); ++i) {
    if (i < list.size() && (list[i] == '[' || list[i] == ']')) inside = list[i] == '[';
    if (i < list.size() && (inside || list[i] != ',')) continue;
    if (i > start) items.push_back(list.substr(start, i - start));
    start = i + 1;
  }
  return items;
}

// "01-03,7" gives 01, 02, 03 and 7.
Names expand_ranges(std::string_view ranges, std::size_t room) {
  Names numbers;
  for (const std::string_view range : split_outside_brackets(ranges)) {
    const std::size_t width = std::min(range.find('-'), range.size());
    const auto first = number_in<unsigned>(range.substr(0, width));
    const auto last = width == range.size() ? first : number_in<unsigned>(range.substr(width + 1));
    if (!first || !last || last < first) {
      throw InputError(fmt::format("'{:.40}' is not a range such as 01-16", range));
    }
    if (numbers.size() + (*last - *first) >= room)
      throw InputError("there are over a million hosts");
    for (std::size_t i = *first; i <= *last; ++i)
      numbers.push_back(fmt::format("{:0{}}", i, width));
  }
  return numbers;
}

// "rack[1-2]n[01-03]" gives six names.
Names expand(std::string_view pattern, std::size_t room) {
  Names names{""};
  while (!pattern.empty() && !names.empty()) {
    const std::size_t open = std::min(pattern.find('['), pattern.size());
    const std::size_t close = pattern.find(']', open);
    if (open < pattern.size() && close == std::string_view::npos)
      throw InputError("a ] is missing");
    const Names numbers =
        open == pattern.size()
            ? Names{""}
            : expand_ranges(pattern.substr(open + 1, close - open - 1), room / names.size());
    if (names.front().size() + open > longest_name) throw InputError("a name is over 255 letters");
    Names longer;
    for (const std::string& name : names) {
      for (const std::string& number : numbers) {
        longer.push_back(fmt::format("{}{}{}", name, pattern.substr(0, open), number));
      }
    }
    names = std::move(longer);
    pattern.remove_prefix(open == pattern.size() ? open : close + 1);
  }
  return names;
}

}  // namespace

void HostLists::add(std::string_view hosts, const std::string& leaf, Topology& topology) {
  for (const std::string_view pattern : split_outside_brackets(hosts)) {
    for (std::string& host : expand(trimmed(pattern), room_)) {
      if (--room_ == 0) throw InputError("there are over a million hosts");
      topology.try_emplace(std::move(host), leaf);
    }
  }
}

}  // namespace commgauge

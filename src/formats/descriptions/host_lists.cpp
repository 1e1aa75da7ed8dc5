#include "formats/descriptions/host_lists.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "commgauge/error.hpp"
#include "commgauge/results.hpp"
#include "results/numbers.hpp"
#include "results/text.hpp"

namespace commgauge {
namespace {

constexpr std::size_t longest_name = 255;
constexpr int most_rails = 32;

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
    if (names.front().size() + open > longest_name)
      throw InputError("a host name is longer than 255 characters");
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

std::vector<std::string> expand_host_list(std::string_view hosts) {
  Names all;
  for (const std::string_view pattern : split_outside_brackets(hosts))
    std::ranges::move(expand(trimmed(pattern), 1'000'000 - all.size()), std::back_inserter(all));
  return all;
}

std::string first_host_in(std::string_view hosts) {
  const std::vector<std::string_view> patterns = split_outside_brackets(hosts);
  const Names names = patterns.empty() ? Names() : expand(patterns[0], 1'000'000);
  return names.empty() ? "" : names[0];
}

void HostLists::add(std::string_view hosts, const std::string& leaf, Topology& topology) {
  for (const std::string_view pattern : split_outside_brackets(hosts)) {
    for (std::string& host : expand(trimmed(pattern), room_)) {
      if (--room_ == 0) throw InputError("there are over a million hosts");
      const auto [first, is_new] = topology.try_emplace(host, leaf);
      if (!by_rail_) continue;
      if (const Label own = Endpoint(host).host(); own.view() != host) {
        topology.try_emplace(own.str(), leaf);
      } else if (!is_new && first->second != leaf) {
        topology.try_emplace(host + ":0", first->second);
        for (int rail = 1; rail < most_rails; ++rail) {
          if (topology.try_emplace(fmt::format("{}:{}", host, rail), leaf).first->second == leaf)
            break;
        }
      }
    }
  }
}

std::string fold_hosts(const std::vector<std::string>& hosts) {
  const auto stem_of = [](std::string_view host) {
    return host.substr(0, host.find_last_not_of("0123456789") + 1);
  };
  const auto number_of = [&](std::string_view host) { return host.substr(stem_of(host).size()); };
  const auto has_number = [&](std::string_view host) {
    return !stem_of(host).empty() && number_in<unsigned>(number_of(host)).has_value();
  };
  std::string list;
  for (std::size_t begin = 0, end = 1; begin < hosts.size(); begin = end++) {
    while (end < hosts.size() && has_number(hosts[begin]) && has_number(hosts[end]) &&
           stem_of(hosts[end]) == stem_of(hosts[begin]))
      ++end;
    if (begin > 0) list += ',';
    if (end == begin + 1) {
      list += hosts[begin];
      continue;
    }
    list += stem_of(hosts[begin]);
    for (std::size_t first = begin, last = begin; first < end; first = ++last) {
      const std::string_view from = number_of(hosts[first]);
      const std::size_t start = number_in<unsigned>(from).value_or(0);
      while (last + 1 < end && number_of(hosts[last + 1]) ==
                                   fmt::format("{:0{}}", start + last + 1 - first, from.size()))
        ++last;
      list += fmt::format("{}{}", first == begin ? '[' : ',', from);
      if (last > first) list += fmt::format("-{}", number_of(hosts[last]));
    }
    list += ']';
  }
  return list;
}

}  // namespace commgauge

#include "report/html/short_names.hpp"

#include <algorithm>

#include "commgauge/results.hpp"

namespace commgauge::html {
namespace {

constexpr std::size_t longest_whole_label = 16;

// Each with the mark that follows it.
std::vector<std::string_view> words_of_name(std::string_view name) {
  std::vector<std::string_view> words;
  while (!name.empty()) {
    words.push_back(name.substr(0, std::min(name.find_first_of("-._"), name.size() - 1) + 1));
    name.remove_prefix(words.back().size());
  }
  // Of a single word, the number at its end counts as another.
  if (words.size() != 1) return words;
  const std::string_view whole = words[0];
  const std::size_t digits = whole.find_last_not_of("0123456789") + 1;
  return {whole.substr(0, digits), whole.substr(digits)};
}

}  // namespace

std::vector<std::string> short_endpoints(const std::vector<std::string>& endpoints) {
  if (std::ranges::all_of(endpoints,
                          [](const auto& name) { return name.size() <= longest_whole_label; }))
    return endpoints;
  std::vector<std::vector<std::string_view>> hosts;
  for (const std::string& endpoint : endpoints)
    hosts.push_back(words_of_name(Endpoint(endpoint).host().view()));
  // Whether all have the same word at each place, from the front and from the back.
  const std::vector<std::string_view>& first = hosts[0];
  std::vector<bool> front(first.size(), true);
  std::vector<bool> back = front;
  for (const auto& words : hosts) {
    for (std::size_t i = 0; i < first.size(); ++i) {
      front[i] = front[i] && i < words.size() && words[i] == first[i];
      back[i] =
          back[i] && i < words.size() && words[words.size() - 1 - i] == first[first.size() - 1 - i];
    }
  }
  std::vector<std::string> labels;
  for (const auto& words : hosts) {
    const std::string& endpoint = endpoints[labels.size()];
    std::string label;
    for (std::size_t i = 0, after = words.size() - 1; i < words.size(); ++i, --after) {
      const bool is_shared = (i < front.size() && front[i]) || (after < back.size() && back[after]);
      if (is_shared && !label.empty() &&
          std::string_view("-._").find(label.back()) != std::string_view::npos)
        label.pop_back();
      label += !is_shared ? words[i] : label.ends_with("…") ? "" : "…";
    }
    labels.push_back(label + endpoint.substr(Endpoint(endpoint).host().view().size()));
  }
  return labels;
}

}  // namespace commgauge::html

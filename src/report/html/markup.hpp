// The parts of a page. Whatever comes in as text is escaped, and its paths lose the folders
// that may name a user. Only Html is taken as it is.
#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <string>
#include <vector>

#include "report/columns.hpp"

namespace commgauge::html {

struct Html {
  std::string markup;

  Html& operator+=(const Html& more) {
    markup += more.markup;
    return *this;
  }
  friend Html operator+(Html left, const Html& right) { return left += right; }
  [[nodiscard]] bool empty() const { return markup.empty(); }
};

std::string escaped(std::string_view text);

template <class T>
auto as_markup(const T& value) {
  if constexpr (std::is_arithmetic_v<T>) {
    return value;
  } else if constexpr (std::is_same_v<T, Html>) {
    return std::string_view(value.markup);
  } else {
    return escaped(value);
  }
}

template <class... Arguments>
Html fill(const char* pattern, const Arguments&... arguments) {
  return {fmt::format(fmt::runtime(pattern), as_markup(arguments)...)};
}

// These give nothing if they have no content. What is beyond `most` is folded away, and opens.
Html folded(std::string_view summary, const Html& content);
Html list_of(const std::vector<Html>& items, std::size_t most = 20);
Html list_of(const std::vector<std::string>& items, std::size_t most = 20);
// The first row is the heading. `alignment` is as in print_columns.
Html table_of(const std::vector<Row>& rows, std::string_view alignment,
              std::size_t most = SIZE_MAX);
Html grid_of(const Html& figures);

Html banner(Tone tone, std::string_view headline, const Html& body);

struct Section {
  std::string title;
  Html content;  // a section without any is left out
};

std::string page_of(std::string_view title, const Html& lead, const std::vector<Section>& sections);

}  // namespace commgauge::html

#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace commgauge {

// Immutable text that many records repeat, such as a host's name. Each distinct text is stored
// once, until the process ends, which is what lets a million pairs fit in memory.
class Label {
 public:
  Label() = default;
  Label(std::string_view text);
  Label(const std::string& text) : Label(std::string_view(text)) {}
  Label(const char* text) : Label(std::string_view(text)) {}

  [[nodiscard]] std::string_view view() const;
  [[nodiscard]] std::string str() const { return std::string(view()); }
  [[nodiscard]] bool empty() const { return index_ == 0; }
  // Tells labels apart within this process. Its order means nothing.
  [[nodiscard]] std::uint32_t index() const { return index_; }

  bool operator==(const Label&) const = default;

 private:
  std::uint32_t index_ = 0;
};

}  // namespace commgauge

template <>
struct std::hash<commgauge::Label> {
  std::size_t operator()(commgauge::Label label) const { return label.index(); }
};

template <>
struct fmt::formatter<commgauge::Label> : fmt::formatter<std::string_view> {
  auto format(commgauge::Label label, format_context& context) const {
    return formatter<std::string_view>::format(label.view(), context);
  }
};

#pragma once

#include <fmt/format.h>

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

  [[nodiscard]] std::string_view view() const { return empty() ? std::string_view() : *text_; }
  [[nodiscard]] std::string str() const { return std::string(view()); }
  [[nodiscard]] bool empty() const { return text_ == nullptr; }

  bool operator==(const Label&) const = default;

 private:
  const std::string* text_ = nullptr;
};

}  // namespace commgauge

template <>
struct std::hash<commgauge::Label> {
  std::size_t operator()(commgauge::Label label) const {
    return std::hash<const char*>{}(label.view().data());
  }
};

template <>
struct fmt::formatter<commgauge::Label> : fmt::formatter<std::string_view> {
  auto format(commgauge::Label label, format_context& context) const {
    return formatter<std::string_view>::format(label.view(), context);
  }
};

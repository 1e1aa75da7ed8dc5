#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "commgauge/label.hpp"

namespace commgauge {

// One end of a pair: "host", "host:local_rank" or "host:nic". Each distinct name is parsed once.
class Endpoint : public Label {
 public:
  Endpoint() = default;
  Endpoint(std::string_view name);
  Endpoint(const std::string& name) : Endpoint(std::string_view(name)) {}
  Endpoint(const char* name) : Endpoint(std::string_view(name)) {}
  Endpoint(Label name) : Endpoint(name.view()) {}

  [[nodiscard]] Label host() const;
  // What follows the host and its colon, such as "3" or "mlx5_0". Empty for a whole host.
  [[nodiscard]] Label rail() const;
  // The rail, if it is a number.
  [[nodiscard]] std::optional<int> local_rank() const;
  // The rail, if it is not a number.
  [[nodiscard]] Label nic() const { return local_rank() ? Label() : rail(); }
};

}  // namespace commgauge

template <>
struct std::hash<commgauge::Endpoint> : std::hash<commgauge::Label> {};

template <>
struct fmt::formatter<commgauge::Endpoint> : fmt::formatter<commgauge::Label> {};

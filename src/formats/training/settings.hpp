// The members of a small JSON object of a user's.
#pragma once

#include "formats/json/json_mapping.hpp"

namespace commgauge {

class Settings {
 public:
  Settings(std::istream& in, std::string name);

  // Null if it is missing.
  [[nodiscard]] const Json& at(const char* key) const;
  [[nodiscard]] const Json& all() const { return root_; }
  // Each takes the first of its keys that is there and is not null.
  [[nodiscard]] std::optional<double> number(std::initializer_list<const char*> keys,
                                             double most) const;
  [[nodiscard]] std::optional<int> count(std::initializer_list<const char*> keys) const;
  [[nodiscard]] int needed(std::initializer_list<const char*> keys) const;
  [[nodiscard]] std::optional<bool> flag(const char* key) const;

  [[noreturn]] void refuse(std::string_view key, std::string_view why) const;

 private:
  std::string name_;
  Json root_;
};

}  // namespace commgauge

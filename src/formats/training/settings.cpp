#include "formats/training/settings.hpp"

#include <istream>

#include "commgauge/units.hpp"

namespace commgauge {

Settings::Settings(std::istream& in, std::string name) : name_(std::move(name)) {
  std::string text(mebibyte + 1, '\0');
  text.resize(static_cast<std::size_t>(in.read(text.data(), std::ssize(text)).gcount()));
  if (text.size() > mebibyte)
    throw InputError(name_ + " is larger than 1 MiB, which is too large for a configuration file");
  const auto within_limit = [&](int depth, Json::parse_event_t /*event*/, const Json& /*value*/) {
    if (depth > deepest_nesting)
      throw InputError(fmt::format("{}: nested more than {} levels deep", name_, deepest_nesting));
    return true;
  };
  try {
    root_ = Json::parse(text, within_limit, true, true);
  } catch (const Json::exception& error) {
    const std::string_view why = error.what();
    throw InputError(fmt::format("{} is not JSON:{:.120}", name_, why.substr(why.find(']') + 1)));
  }
  if (!root_.is_object()) throw InputError(name_ + " is not a JSON object");
}

const Json& Settings::at(const char* key) const {
  static const Json missing;
  const auto found = root_.find(key);
  return found == root_.end() ? missing : *found;
}

std::optional<double> Settings::number(std::initializer_list<const char*> keys, double most) const {
  for (const char* key : keys) {
    const Json& value = at(key);
    if (value.is_null()) continue;
    if (!value.is_number() || value.get<double>() < 0 || value.get<double>() > most)
      refuse(key, fmt::format("must be one number from 0 to {}", most));
    return value.get<double>();
  }
  return std::nullopt;
}

std::optional<int> Settings::count(std::initializer_list<const char*> keys) const {
  const auto value = number(keys, 1 << 24);
  if (value && *value != std::floor(*value)) refuse(*keys.begin(), "must be a whole number");
  return value ? std::optional(static_cast<int>(*value)) : std::nullopt;
}

int Settings::needed(std::initializer_list<const char*> keys) const {
  const int value = count(keys).value_or(0);
  if (value == 0) refuse(*keys.begin(), "is missing or 0; add it");
  return value;
}

std::optional<bool> Settings::flag(const char* key) const {
  if (at(key).is_null()) return std::nullopt;
  if (!at(key).is_boolean()) refuse(key, "must be true or false");
  return at(key).get<bool>();
}

void Settings::refuse(std::string_view key, std::string_view why) const {
  throw InputError(fmt::format("{}: {:.60} {}", name_, key, why));
}

}  // namespace commgauge

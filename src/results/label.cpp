#include "commgauge/label.hpp"

#include <mutex>
#include <unordered_set>

namespace commgauge {
namespace {

struct TextHash {
  using is_transparent = void;  // NOLINT(readability-identifier-naming): the standard's name
  std::size_t operator()(std::string_view text) const {
    return std::hash<std::string_view>{}(text);
  }
};

}  // namespace

Label::Label(std::string_view text) {
  if (text.empty()) return;
  static std::mutex mutex;
  static std::unordered_set<std::string, TextHash, std::equal_to<>> texts;
  const std::scoped_lock lock(mutex);
  const auto found = texts.find(text);
  text_ = found == texts.end() ? &*texts.emplace(text).first : &*found;
}

}  // namespace commgauge

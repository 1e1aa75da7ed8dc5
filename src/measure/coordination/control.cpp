#include "measure/coordination/control.hpp"

namespace commgauge {

std::vector<std::string> Control::gather(const std::string& text) const {
  return collect(text, false);
}

std::vector<std::string> Control::all_gather(const std::string& text) const {
  return collect(text, true);
}

// Each text gets an end mark, and is padded to the longest.
std::vector<std::string> Control::collect(const std::string& text, bool for_all) const {
  constexpr char end_mark = '.';
  auto longest = static_cast<double>(text.size());
  max({&longest, 1});
  const std::size_t width = static_cast<std::size_t>(longest) + 1;
  std::string own = text + end_mark;
  own.resize(width);
  std::string all(for_all || rank_ == 0 ? width * static_cast<std::size_t>(size_) : 0, '\0');
  gather_bytes(std::as_bytes(std::span(own)), std::as_writable_bytes(std::span(all)));
  if (for_all) broadcast_bytes(std::as_writable_bytes(std::span(all)));

  std::vector<std::string> texts;
  for (std::string_view rest = all; !rest.empty(); rest.remove_prefix(width)) {
    texts.emplace_back(rest.substr(0, rest.rfind(end_mark, width - 1)));
  }
  return texts;
}

}  // namespace commgauge

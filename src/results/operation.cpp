#include "commgauge/operation.hpp"

#include "results/text.hpp"

namespace commgauge {
namespace {

struct Entry {
  Family family;
  unsigned traits;
  double (*bus_factor)(double n);
};

const Entry& entry_of(Operation op) {
  using namespace trait;
  static constexpr std::array catalogue{
#define COMMGAUGE_OPERATION(name, Pattern, family, traits, factor) \
  Entry{Family::family, (traits), []([[maybe_unused]] double n) -> double { return (factor); }},
#include "commgauge/operations.def"
#undef COMMGAUGE_OPERATION
  };
  return catalogue.at(static_cast<std::size_t>(op));
}

}  // namespace

Family family_of(Operation op) { return entry_of(op).family; }

bool has(Operation op, trait::Trait wanted) { return (entry_of(op).traits & wanted) != 0; }

std::optional<Operation> operation_called(std::string_view name) {
  const auto squeezed = [](std::string_view text) {
    std::string letters = lower_case(text);
    std::erase_if(letters, [](char c) { return c == '_' || c == '-' || c == ' '; });
    return letters;
  };
  const std::string wanted = squeezed(name);
  if (wanted == "bcast") return Operation::broadcast;
  if (wanted == "reducescatterblock") return Operation::reduce_scatter;
  for (const char* own : names_of(Operation{})) {
    if (squeezed(own) == wanted) return parse_name<Operation>(own);
  }
  return std::nullopt;
}

double bus_factor(Operation op, int ranks) { return entry_of(op).bus_factor(ranks); }

}  // namespace commgauge

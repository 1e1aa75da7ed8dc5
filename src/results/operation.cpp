#include "commgauge/operation.hpp"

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

double bus_factor(Operation op, int ranks) { return entry_of(op).bus_factor(ranks); }

}  // namespace commgauge

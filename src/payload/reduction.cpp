#include "payload/reduction.hpp"

#include <array>
#include <utility>

namespace commgauge::payload {
namespace {

constexpr std::size_t reductions = 4;

template <std::size_t... index>
constexpr auto all_reducers(std::index_sequence<index...> /*indices*/) {
  return std::array{&reduce<static_cast<DataType>(index / reductions),
                            static_cast<Reduction>(index % reductions)>...};
}

}  // namespace

Reducer reducer_for(DataType type, Reduction reduction) {
  constexpr std::size_t types = static_cast<std::size_t>(DataType::float64) + 1;
  return all_reducers(std::make_index_sequence<types * reductions>())
      .at(static_cast<std::size_t>(type) * reductions + static_cast<std::size_t>(reduction));
}

}  // namespace commgauge::payload

#include "commgauge/record_method.hpp"

#include <mutex>
#include <unordered_map>

#include "results/stable_table.hpp"

namespace commgauge {
namespace {

// Of the fields that can take many values.
struct MethodHash {
  std::size_t operator()(const RecordMethod& method) const {
    std::size_t hash = std::size_t{method.tool.index()} << 32U | method.test.index();
    for (const std::optional<int> number :
         {method.root, method.window, method.concurrent, method.stride, method.buffer_bytes})
      hash = hash * 1'000'003 + static_cast<std::size_t>(number.value_or(-1));
    return hash;
  }
};

struct MethodTable {
  std::mutex mutex;
  StableTable<RecordMethod> entries;
  std::unordered_map<RecordMethod, std::uint32_t, MethodHash> indices{{RecordMethod{}, 0}};
};

// Never destroyed, since the watchdog's thread may save records while the process exits.
MethodTable& method_table() {
  static auto* const table = new MethodTable;  // NOLINT(cppcoreguidelines-owning-memory)
  return *table;
}

}  // namespace

SharedMethod::SharedMethod(const RecordMethod& method) {
  MethodTable& table = method_table();
  const std::scoped_lock lock(table.mutex);
  auto found = table.indices.find(method);
  if (found == table.indices.end())
    found = table.indices.emplace(method, table.entries.add(method)).first;
  index_ = found->second;
}

const RecordMethod& SharedMethod::operator*() const { return method_table().entries[index_]; }

}  // namespace commgauge

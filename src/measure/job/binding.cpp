#include "measure/job/binding.hpp"

#include <hwloc.h>

#include <memory>

#include "results/text.hpp"

namespace commgauge {
namespace {

using Bitmap = std::unique_ptr<hwloc_bitmap_s, decltype(&hwloc_bitmap_free)>;

std::string to_ranges(const Bitmap& bitmap) {
  std::vector<int> numbers;
  if (hwloc_bitmap_weight(bitmap.get()) < 0) return "";
  for (int i = hwloc_bitmap_first(bitmap.get()); i >= 0; i = hwloc_bitmap_next(bitmap.get(), i)) {
    numbers.push_back(i);
  }
  return format_ranges(numbers);
}

}  // namespace

void read_binding(RankInfo& rank) {
  hwloc_topology_t topology = nullptr;
  if (hwloc_topology_init(&topology) != 0) return;
  const std::unique_ptr<hwloc_topology, decltype(&hwloc_topology_destroy)> owner(
      topology, hwloc_topology_destroy);
  const Bitmap cpus(hwloc_bitmap_alloc(), hwloc_bitmap_free);
  const Bitmap nodes(hwloc_bitmap_alloc(), hwloc_bitmap_free);
  if (hwloc_topology_load(topology) != 0 ||
      hwloc_get_cpubind(topology, cpus.get(), HWLOC_CPUBIND_THREAD) != 0) {
    return;
  }
  hwloc_cpuset_to_nodeset(topology, cpus.get(), nodes.get());
  rank.cpus = to_ranges(cpus);
  rank.numa_nodes = to_ranges(nodes);
  int cores = 0;
  hwloc_obj_t core = nullptr;
  while ((core = hwloc_get_next_obj_covering_cpuset_by_type(topology, cpus.get(), HWLOC_OBJ_CORE,
                                                            core)) != nullptr) {
    ++cores;
  }
  if (cores > 0) rank.cores = cores;
  rank.libraries["hwloc"] = HWLOC_VERSION;
}

}  // namespace commgauge

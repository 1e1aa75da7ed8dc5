#include "training/gpus.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "commgauge/error.hpp"
#include "results/text.hpp"

namespace commgauge {
namespace {

std::string plain_gpu_name(std::string_view name) {
  std::string plain = lower_case(name);
  for (const std::string_view word : {"nvidia", "amd", "instinct", "tesla", "sxm2", "sxm4", "sxm5",
                                      "sxm", "hbm3e", "hbm3", "oam"}) {
    if (const std::size_t at = plain.find(word); at != std::string::npos)
      plain.erase(at, word.size());
  }
  std::erase_if(plain, [](char c) { return c == ' ' || c == '-' || c == '_'; });
  return plain;
}

}  // namespace

// docs/reference/planning.md gives the sources, and says which figures are estimates.
const std::vector<GpuType>& known_gpus() {
  static const std::vector<GpuType> gpus{{"V100-32GB", 125, 0.8, 0.25, 32, 900, 120, 5.6, 8, false},
                                         {"A100-40GB", 312, 0.87, 0.55, 40, 1555, 230, 22.5},
                                         {"A100-80GB", 312, 0.87, 0.55, 80, 2039, 230, 22.5},
                                         {"A100-PCIe-80GB", 312, 0.81, 0.5, 80, 1935, 18, 11, 4},
                                         {"L40S-48GB", 362, 0.65, 0.35, 45, 864, 18, 11, 4},
                                         {"H100-80GB", 989, 0.8, 0.33, 80, 3350, 360, 45},
                                         {"H100-PCIe-80GB", 756, 0.65, 0.3, 80, 2000, 36, 22.5, 4},
                                         {"H800-80GB", 989, 0.8, 0.33, 80, 3350, 160, 45},
                                         {"H200-141GB", 989, 0.8, 0.33, 140, 4800, 360, 45},
                                         {"GH200-96GB", 989, 0.8, 0.33, 95, 4000, 320, 22.5, 4},
                                         {"B200-180GB", 2250, 0.78, 0.3, 179, 8000, 720, 45},
                                         {"B300-288GB", 2250, 0.79, 0.3, 268, 8000, 720, 90},
                                         {"GB200-186GB", 2500, 0.73, 0.3, 185, 8000, 720, 45, 72},
                                         {"MI250X-64GB", 191.5, 0.7, 0.35, 64, 1638, 100, 11},
                                         {"MI300X-192GB", 1307, 0.51, 0.22, 192, 5300, 310, 45},
                                         {"MI325X-256GB", 1307, 0.6, 0.25, 256, 6000, 310, 45},
                                         {"MI355X-288GB", 2500, 0.63, 0.25, 288, 8000, 370, 45}};
  return gpus;
}

std::optional<GpuType> gpu_called(std::string_view name) {
  const std::string wanted = plain_gpu_name(name);
  std::vector<const GpuType*> found;
  for (const GpuType& gpu : known_gpus()) {
    if (plain_gpu_name(gpu.name) == wanted ||
        plain_gpu_name(gpu.name.substr(0, gpu.name.rfind('-'))) == wanted)
      found.push_back(&gpu);
  }
  if (found.size() > 1)
    throw InputError(fmt::format("the GPU '{}' could be {} or {}; give the full name", name,
                                 found[0]->name, found[1]->name));
  return found.empty() ? std::nullopt : std::optional(*found[0]);
}

}  // namespace commgauge

// A user's own GPU.
#include <filesystem>

#include "formats/training/settings.hpp"
#include "formats/training/training_files.hpp"

namespace commgauge {

GpuType read_gpu(std::istream& in, const std::string& name) {
  const Settings settings(in, name);
  GpuType gpu;
  if (const Json& base = settings.at("base"); !base.is_null()) {
    const auto known = base.is_string() ? gpu_called(base.get<std::string>()) : std::nullopt;
    if (!known) settings.refuse("base", "is not a known GPU; plan --help lists them");
    gpu = *known;
  }
  gpu.name = settings.at("name").is_string() ? settings.at("name").get<std::string>()
                                             : std::filesystem::path(name).stem().string();
  gpu.per_node = std::max(settings.count({"per_node"}).value_or(gpu.per_node), 1);
  struct Figure {
    const char* key;
    double* value;
    double most;
  };
  const std::array figures{Figure{"tflops", &gpu.tflops, 1e6},
                           Figure{"memory_GiB", &gpu.memory_GiB, 1e5},
                           Figure{"memory_GBps", &gpu.memory_GBps, 1e6},
                           Figure{"intra_GBps", &gpu.intra_GBps, 1e6},
                           Figure{"nic_GBps", &gpu.nic_GBps, 1e6},
                           Figure{"matmul_share", &gpu.matmul_share, 1},
                           Figure{"attention_share", &gpu.attention_share, 1}};
  std::string keys = "name, base, per_node";
  for (const Figure& figure : figures) keys.append(", ").append(figure.key);
  for (const auto& item : settings.all().items()) {
    if ((", " + keys + ",").find(", " + item.key() + ",") == std::string::npos)
      settings.refuse(item.key(), "is unknown; the keys are " + keys);
  }
  for (const auto& [key, value, most] : figures) {
    *value = settings.number({key}, most).value_or(*value);
    if (*value < 0.001)
      settings.refuse(key, "is missing or 0. Add it, or name a known GPU in the key base");
  }
  return gpu;
}

}  // namespace commgauge

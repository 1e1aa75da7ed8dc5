#include "host/hardware.hpp"

#include <sys/resource.h>
#include <sys/utsname.h>

#include <algorithm>
#include <fstream>

#include "host/nics.hpp"
#include "host/pci.hpp"
#include "results/text.hpp"

namespace commgauge {
namespace {

// The management controller's display is of class 0x0300 too, and so are old ones by AMD.
bool is_gpu(const std::string& vendor, const std::string& kind) {
  if (vendor == "0x10de") return kind.starts_with("0x0302") || kind.starts_with("0x0300");
  return vendor == "0x1002" && (kind.starts_with("0x0380") || kind.starts_with("0x1200"));
}

// Only NVIDIA's driver has these, and only in /proc.
void add_gpu_identity(Device& gpu, const SysfsPath& proc) {
  std::ifstream in(proc / "driver/nvidia/gpus" / gpu.address / "information");
  for (std::string name, text; std::getline(in, name, ':') && std::getline(in, text);) {
    const std::string value(trimmed(text));
    if (value.empty() || value.find('?') != std::string::npos) continue;
    if (name == "Model") gpu.model = value;
    if (name == "Video BIOS") gpu.firmware = value;
    if (name == "GPU UUID") gpu.guid = value;
  }
}

void read_pci_devices(const SysfsPath& sysfs, Hardware& hardware) {
  std::vector<SysfsPath> folders = entries_of(sysfs / "bus/pci/devices");
  std::ranges::sort(folders);
  for (const SysfsPath& folder : folders) {
    const std::string kind = attribute(folder / "class");
    const std::string vendor = attribute(folder / "vendor");
    hardware.has_pci_list = hardware.has_pci_list || (!kind.empty() && !vendor.empty());
    // One that was handed to a virtual machine is that machine's to judge.
    if (link_name(folder / "driver") == "vfio-pci") continue;
    const std::string address = folder.filename();
    if (is_gpu(vendor, kind)) {
      add_gpu_identity(hardware.gpus.emplace_back(read_pci_device(folder)), sysfs / "../proc");
    } else if (std::ranges::count(hardware.nics, address, &Device::address) == 0) {
      const bool is_adapter = kind.starts_with("0x0207") || kind.starts_with("0x0c06") ||
                              (vendor == "0x15b3" && kind.starts_with("0x02"));
      if (!is_adapter || !link_name(folder / "physfn").empty()) continue;
      hardware.nics.push_back(read_pci_device(folder));
    }
    add_with_bridges(folder, hardware.pci);
  }
}

std::optional<Facts> read_modules(const SysfsPath& sysfs) {
  if (!is_present(sysfs / "module")) return std::nullopt;
  Facts modules;
  for (const char* name : {"nvidia", "nvidia_peermem", "nv_peer_mem", "amdgpu", "mlx5_core",
                           "mlx4_core", "bnxt_re", "irdma", "hfi1", "efa"}) {
    const SysfsPath folder = sysfs / "module" / name;
    if (is_present(folder)) modules[name] = attribute(folder / "version");
  }
  return modules;
}

std::optional<bool> is_virtual_machine(const SysfsPath& sysfs) {
  const std::string product = attribute(sysfs / "class/dmi/id/product_name");
  const std::string maker = attribute(sysfs / "class/dmi/id/sys_vendor") + ' ' + product;
  for (const char* sign : {"QEMU", "KVM", "VMware", "Virtual Machine", "Xen", "OpenStack",
                           "Compute Engine", "Amazon EC2", "Cloud Hypervisor", "Alibaba Cloud"}) {
    if (maker.find(sign) != std::string::npos) return product.find(".metal") == std::string::npos;
  }
  // On x86 this lists the processor's features, of which 009F says that a hypervisor runs it.
  const std::string features = attribute(sysfs / "devices/system/cpu/modalias");
  if (features.starts_with("cpu:type:x86")) return features.find(",009F") != std::string::npos;
  if (!attribute(sysfs / "hypervisor/type").empty()) return true;
  return maker == " " ? std::nullopt : std::optional(false);
}

utsname system_names() {
  utsname names{};
  uname(&names);
  return names;
}

}  // namespace

Hardware read_hardware(const SysfsPath& sysfs) {
  Hardware hardware{.product = attribute(sysfs / "class/dmi/id/product_name"),
                    .kernel = system_names().release,
                    .is_virtual = is_virtual_machine(sysfs),
                    .nics = read_nics(sysfs),
                    .modules = read_modules(sysfs)};
  read_pci_devices(sysfs, hardware);
  for (const Device& nic : hardware.nics) {
    if (!nic.name.empty() && !nic.address.empty())
      add_with_bridges(
          sysfs / (nic.is_rdma ? "class/infiniband" : "class/net") / nic.name / "device",
          hardware.pci);
  }
  // The closed driver taints the kernel with a P.
  if (const SysfsPath taint = sysfs / "module/nvidia/taint"; is_present(taint))
    hardware.has_open_gpu_driver = attribute(taint).find('P') == std::string::npos;
  if (rlimit limit{}; getrlimit(RLIMIT_MEMLOCK, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
    hardware.locked_memory_limit = limit.rlim_cur;
  return hardware;
}

std::string host_name() { return system_names().nodename; }

}  // namespace commgauge

#include "host/pci.hpp"

#include <algorithm>
#include <array>
#include <fstream>

#include "results/numbers.hpp"

namespace commgauge {
namespace {

constexpr std::uint32_t first_extended_capability = 0x100;
constexpr std::uint32_t acs_capability = 0x000d;
constexpr std::uint32_t acs_redirecting = 0x0d;  // validates sources, redirects requests or replies

// Unbuffered, since a device may fault on a register that it lacks. Only root reads past byte 63.
std::optional<std::uint32_t> config_register(const SysfsPath& folder, std::uint32_t offset) {
  std::ifstream in;
  in.rdbuf()->pubsetbuf(nullptr, 0);
  in.open(folder / "config", std::ios::binary);
  std::array<char, 4> bytes{};
  if (!in.seekg(offset).read(bytes.data(), bytes.size())) return std::nullopt;
  std::uint32_t value = 0;
  for (std::size_t i = 0; i < bytes.size(); ++i)
    value |= std::uint32_t{static_cast<unsigned char>(bytes.at(i))} << (8 * i);
  return value;
}

std::optional<bool> acs_redirects(const SysfsPath& folder) {
  std::uint32_t offset = first_extended_capability;
  // The list can be a loop on a broken device.
  for (int left = 480; left > 0 && offset >= first_extended_capability; --left) {
    const auto header = config_register(folder, offset);
    if (!header || header == UINT32_MAX) return std::nullopt;
    if ((*header & 0xffffU) == acs_capability) {
      const auto registers = config_register(folder, offset + 4);
      if (!registers) return std::nullopt;
      return (*registers >> 16U & acs_redirecting) != 0;
    }
    offset = *header >> 20U & 0xffcU;
  }
  return false;
}

// "16.0 GT/s PCIe", "8 GT/s" or "Unknown".
std::optional<double> speed_in(const SysfsPath& file) {
  const std::string text = attribute(file);
  std::string_view rest = text;
  const auto speed = take_number<double>(rest);
  return speed > 0.0 && speed < 1e3 ? speed : std::nullopt;
}

// A virtual function gives 0, and a device that is asleep 63 or 255.
std::optional<int> width_in(const SysfsPath& file) {
  const auto width = number_in<int>(attribute(file));
  return width >= 1 && width <= 32 ? width : std::nullopt;
}

std::string pci_id_of(const SysfsPath& folder) {
  const std::string vendor = attribute(folder / "vendor");
  const std::string device = attribute(folder / "device");
  if (!vendor.starts_with("0x")) return "";
  return vendor.substr(2) + ':' + (device.starts_with("0x") ? device.substr(2) : "");
}

Facts pcie_errors_of(const SysfsPath& folder) {
  Facts errors;
  for (const char* name : {"aer_dev_correctable", "aer_dev_nonfatal", "aer_dev_fatal"}) {
    std::ifstream in(folder / name);
    for (std::string kind, count; in >> kind >> count;) {
      if (kind.starts_with("TOTAL_") && count != "0") errors[name] = count;
    }
  }
  return errors;
}

}  // namespace

bool is_pci_address(std::string_view name) {
  return name.size() >= 12 && name[name.size() - 2] == '.' && name[name.size() - 5] == ':' &&
         name.find_first_not_of("0123456789abcdef:.") == std::string_view::npos;
}

void add_with_bridges(const SysfsPath& folder, std::vector<PciFunction>& functions) {
  std::error_code ignored;
  bool is_bridge = false;
  for (SysfsPath path = canonical(folder, ignored); is_pci_address(path.filename().native());
       path = path.parent_path(), is_bridge = true) {
    if (std::ranges::count(functions, path.filename().native(), &PciFunction::address) > 0) return;
    const std::string above = path.parent_path().filename();
    functions.push_back({.address = path.filename(),
                         .bridge = is_pci_address(above) ? above : "",
                         .id = is_bridge ? "" : pci_id_of(path),
                         .driver = is_bridge ? "" : link_name(path / "driver"),
                         .speed_GTps = speed_in(path / "current_link_speed"),
                         .max_speed_GTps = speed_in(path / "max_link_speed"),
                         .width = width_in(path / "current_link_width"),
                         .max_width = width_in(path / "max_link_width"),
                         .redirects = is_bridge ? acs_redirects(path) : std::nullopt});
  }
}

Device read_pci_device(const SysfsPath& folder) {
  const auto node = number_in<int>(attribute(folder / "numa_node"));
  const bool is_function = !link_name(folder / "physfn").empty();
  return {.address = folder.filename(),
          .model = pci_id_of(folder),
          .numa_node = node >= 0 ? node : std::nullopt,
          .cpus = attribute(folder / "local_cpulist"),
          .pcie_errors = pcie_errors_of(folder),
          .is_virtual = is_function,
          // A virtual function has no id there either, but its class follows.
          .is_lost =
              config_register(folder, 0) == UINT32_MAX && config_register(folder, 8) == UINT32_MAX};
}

}  // namespace commgauge

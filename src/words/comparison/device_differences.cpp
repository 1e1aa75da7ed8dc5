// How the GPUs and NICs of some hosts differ between two runs.
#include "results/text.hpp"
#include "words/comparison/comparison_words.hpp"
#include "words/diagnosis/hardware_names.hpp"

namespace commgauge {
namespace {

std::string_view device_trait_name(DeviceTrait trait) {
  switch (trait) {
    case DeviceTrait::presence:
      return "";
    case DeviceTrait::model:
      return "model";
    case DeviceTrait::nic_firmware:
      return "NIC firmware";
    case DeviceTrait::gpu_firmware:
      return "GPU firmware";
    case DeviceTrait::port_state:
      return "port state";
    case DeviceTrait::port_rate:
      return "port rate";
    case DeviceTrait::link_layer:
      return "link layer";
    case DeviceTrait::pcie_link:
      return "PCIe link";
    case DeviceTrait::pcie_redirect:
      return "PCIe ACS";
  }
  return {};
}

struct DeviceValueWords {
  std::string operator()(const std::string& text) const { return text; }
  std::string operator()(DeviceCondition condition) const {
    return std::array{"missing", "present", "not answering", "off", "on"}.at(
        static_cast<std::size_t>(condition));
  }
  std::string operator()(const DeviceFact::Pcie& link) const {
    return describe_pcie({link.width, link.speed_GTps});
  }
};

std::string list_device_values(const DeviceFact::Values& values) {
  std::vector<std::string> items;
  for (const DeviceFact::Value& value : values)
    items.push_back(std::visit(DeviceValueWords(), value));
  return list_some(items, 4);
}

}  // namespace

Difference describe_device_difference(const DeviceDifference& difference) {
  std::string what(device_trait_name(difference.trait));
  if (!difference.is_everywhere)
    what += fmt::format("{}{} on {}", what.empty() ? "" : " of ",
                        list_devices(difference.devices, 3), list_some(difference.hosts, 4));
  return {what, list_device_values(difference.before), list_device_values(difference.after)};
}

}  // namespace commgauge

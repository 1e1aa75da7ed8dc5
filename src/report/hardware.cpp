#include "report/hardware.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <ostream>

#include "analysis/diagnose/inspect/host_map.hpp"
#include "report/columns.hpp"
#include "results/text.hpp"
#include "words/diagnosis/hardware_names.hpp"

namespace commgauge {
namespace {

Row place_of(const HostMap& map, const Device& device) {
  const std::vector<PcieLink> links = map.links_of(device);
  return {device.address, device.numa_node ? fmt::to_string(*device.numa_node) : "",
          links.empty() ? "" : describe_pcie(links.front().mode())};
}

void print_table(std::ostream& out, const std::vector<Row>& rows) {
  if (rows.size() < 2) return;
  out << '\n';
  print_columns(out, rows, "l");
}

void print_gpus(std::ostream& out, const HostMap& map) {
  std::vector<Row> rows{
      {"GPU", "NUMA", "PCIe", "CPUs", "nearest NICs", "model", "firmware", "UUID"}};
  for (const Device& gpu : map.hardware().gpus) {
    std::vector<std::string> near;
    for (const NicPort& port : map.ports()) {
      if (port.is_active() && std::ranges::count(map.gpus_beside(*port.nic), &gpu) > 0)
        near.push_back(port.name);
    }
    Row& row = rows.emplace_back(place_of(map, gpu));
    row.insert(row.end(), {gpu.cpus, list_some(near, 4), gpu.model, gpu.firmware, gpu.guid});
  }
  print_table(out, rows);
}

std::string role_of(const HostMap& map, const Device& nic, int number) {
  const auto is_in = [&](const NicPorts& ports) {
    return std::ranges::any_of(
        ports, [&](const NicPort& one) { return one.nic == &nic && one.port->number == number; });
  };
  return is_in(map.layout().up) ? "yes" : is_in(map.layout().idle) ? "?" : "";
}

void print_nics(std::ostream& out, const HostMap& map) {
  std::vector<Row> rows{{"NIC", "address", "NUMA", "PCIe", "rail", "state", "rate", "link",
                         "interface", "model", "board", "firmware", "GUID"}};
  for (const Device& nic : map.hardware().nics) {
    for (const Port& port : nic.ports.empty() ? std::vector<Port>(1) : nic.ports) {
      if (nic.is_virtual && port.state == "DOWN") continue;
      Row& row = rows.emplace_back(place_of(map, nic));
      row.insert(row.begin(), name_of_port(nic.name, port.number));
      row.insert(row.end(),
                 {role_of(map, nic, port.number), port.state, port.state == "DOWN" ? "" : port.rate,
                  port.link_layer, nic.is_rdma ? port.interface : "", nic.model, nic.board,
                  nic.firmware, nic.guid});
    }
  }
  print_table(out, rows);
}

}  // namespace

void print_main_devices(std::ostream& out, const Hardware& hardware,
                        const std::vector<std::string>& rails) {
  std::map<std::string, std::size_t> gpus;
  for (const Device& gpu : hardware.gpus) ++gpus[gpu.model.empty() ? "unknown model" : gpu.model];
  for (const auto& [model, count] : gpus)
    print_wrapped(out, "  GPUs:  ", fmt::format("{} x {}", count, model));
  const HostMap map(hardware, rails);
  std::map<std::string, std::vector<std::string>> ports;
  for (const NicPort& port : map.layout().up) ports[port.port->rate].push_back(port.name);
  for (const auto& [rate, names] : ports)
    print_wrapped(out, "  Rails: ", list_some(names, 16) + (rate.empty() ? "" : " at " + rate));
}

void print_hardware(std::ostream& out, const std::string& host, const Hardware& hardware,
                    const std::vector<std::string>& rails) {
  std::vector<std::string> facts;
  if (!hardware.product.empty()) facts.push_back(hardware.product);
  if (hardware.is_virtual == true) facts.emplace_back("a virtual machine");
  facts.push_back("Linux " + hardware.kernel);
  for (const auto& [name, version] : hardware.modules.value_or(Facts()))
    facts.push_back(version.empty() ? name : fmt::format("{} {}", name, version));
  out << '\n';
  print_wrapped(out, "", fmt::format("{}: {}", host, fmt::join(facts, ", ")));
  const HostMap map(hardware, rails);
  print_gpus(out, map);
  print_nics(out, map);
}

}  // namespace commgauge

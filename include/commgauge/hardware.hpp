// What a host's kernel says of its GPUs, its NICs and the PCIe between them. Whatever is empty
// could not be read.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "commgauge/units.hpp"

namespace commgauge {

using Facts = std::map<std::string, std::string>;

// A GPU, a NIC, or a bridge above one.
struct PciFunction {
  std::string address;  // "0000:17:00.0"
  std::string bridge;   // the address of the one above it
  std::string id;       // "10de:2330"
  std::string driver;
  std::optional<double> speed_GTps;
  std::optional<double> max_speed_GTps;
  std::optional<int> width;
  std::optional<int> max_width;
  std::optional<bool> redirects;  // of a bridge: ACS sends its devices' traffic through the CPU

  bool operator==(const PciFunction&) const = default;
};

struct Port {
  int number = 1;
  std::string state;           // "ACTIVE", "INIT", "ARMED" or "DOWN"
  std::string physical_state;  // such as "LinkUp" or "Polling"
  std::string rate;            // "400 Gb/sec (4X NDR)"
  std::string link_layer;
  std::string interface;  // for IP
  std::string interface_state;
  std::string mtu;
  std::string gid_type;         // the best that RoCE can use here
  std::optional<Facts> errors;  // the counters that are not zero

  bool operator==(const Port&) const = default;
};

struct Device {
  std::string name;  // of a NIC: its RDMA device, or else its interface
  std::string address;
  std::string model;
  std::string board;
  std::string firmware;
  std::string guid;
  std::optional<int> numa_node;
  std::string cpus;  // that are near it
  std::vector<Port> ports;
  Facts pcie_errors;
  std::optional<bool> has_verbs;  // programs can open it
  bool is_rdma = false;
  bool is_virtual = false;  // made in software, or a function that shares a real port
  bool is_lost = false;     // it no longer answers on its bus

  bool operator==(const Device&) const = default;
};

struct Hardware {
  std::string product;
  std::string kernel;
  std::optional<bool> is_virtual;
  std::vector<Device> gpus;
  std::vector<Device> nics;
  std::vector<PciFunction> pci;
  std::optional<Facts> modules;  // of GPUs and NICs, with their versions
  std::optional<bool> has_open_gpu_driver;
  std::optional<Bytes> locked_memory_limit;  // empty if there is none
  bool has_pci_list = false;

  bool operator==(const Hardware&) const = default;
};

// "mlx5_3", or "mlx4_0:2" for a further port.
inline std::string name_of_port(const std::string& device, int number) {
  return number == 1 ? device : device + ':' + std::to_string(number);
}

// What stands for the port of a NIC that shows only on the PCI bus.
inline std::string name_of_bare_nic(const std::string& address) { return "NIC " + address; }

}  // namespace commgauge

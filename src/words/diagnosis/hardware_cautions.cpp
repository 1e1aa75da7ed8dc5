// What costs a host speed or foretells a fault.
#include <fmt/format.h>

#include "words/diagnosis/hardware_names.hpp"
#include "words/diagnosis/host_phrases.hpp"

namespace commgauge {
namespace {

std::string list_error_counters(const Facts& counters, std::size_t most) {
  Names items;
  for (const auto& [name, count] : counters) items.push_back(fmt::format("{} {}", name, count));
  return list_some(items, most);
}

const char* title_of_rail_item(caution::OddRails::Item item) {
  switch (item) {
    case caution::OddRails::Item::gid_type:
      return "GID type";
    case caution::OddRails::Item::ip_interface:
      return "IP interface";
    case caution::OddRails::Item::mtu:
      return "MTU";
    case caution::OddRails::Item::firmware:
      break;
  }
  return "firmware";
}

struct HardwareCautionWording {
  std::string operator()(const caution::AcsOn& fact) const {
    return fmt::format(
        "ACS is on at {}, so traffic between GPUs and {} takes a detour through the CPU. Turn it "
        "off in the firmware, or with setpci.",
        list_some(fact.bridges, 4), list_some(fact.ports, 4));
  }
  std::string operator()(const caution::NoPeerMemory& /*fact*/) const {
    return "GPUDirect RDMA may be off: nvidia_peermem is not loaded. The other way, DMA-BUF, needs "
           "NVIDIA's open kernel module and Linux 5.12 or later. Run modprobe nvidia_peermem.";
  }
  std::string operator()(const caution::MixedGpus& fact) const {
    return fmt::format(
        "Only {} of the {} GPUs are of one model. If the odd one is only a display adapter, then a "
        "GPU is missing.",
        fact.alike, fact.count);
  }
  std::string operator()(const caution::OddRails& fact) const {
    return fmt::format("The {} of {} is {}, but {} on the other rails.",
                       title_of_rail_item(fact.item), list_some(fact.ports), fact.value,
                       fact.usual);
  }
  std::string operator()(const caution::FarNics& fact) const {
    Names gpus;
    for (const auto& [address, node] : fact.gpus)
      gpus.push_back(fmt::format("{} (node {})", address, node));
    return fmt::format(
        "GPU {} must reach a NIC on another NUMA node, which is slower. Check which slots the NICs "
        "are in.",
        list_some(gpus, 4));
  }
  std::string operator()(const caution::NicWithoutRdma& fact) const {
    return fmt::format(
        "{} has a driver, but no RDMA device. Load its RDMA module, or give the container the "
        "device.",
        fact.port);
  }
  std::string operator()(const caution::StuckCounters& fact) const {
    return fmt::format(
        "{} has a counter stuck at its maximum, so new errors cannot show: {}. Reset it with "
        "perfquery -R, and watch it.",
        describe_device(fact.device), list_error_counters(fact.counters, 8));
  }
  std::string operator()(const caution::NarrowLink& fact) const {
    return fmt::format("The PCIe link of {} ({}) carries {}, but {} behind it can send {}.",
                       fact.address, describe_pcie(fact.link),
                       describe_line_rate(fact.carried_GBps), list_some(fact.ports),
                       describe_line_rate(fact.needed_GBps));
  }
  std::string operator()(const caution::SparePortWentDown& fact) const {
    return fmt::format(
        "{} is not a rail, but it has gone down since the host started. If it is for storage, "
        "check its cable.",
        fact.port);
  }
  std::string operator()(const caution::LittleLockedMemory& fact) const {
    return fmt::format(
        "Locked memory is limited to {}, and RDMA needs more. Set ulimit -l unlimited. Under "
        "Slurm, set LimitMEMLOCK=infinity for slurmd.",
        format_memory(fact.limit));
  }
  std::string operator()(const caution::NoRdma& /*fact*/) const {
    return "No NIC has an RDMA device, so NCCL will use sockets. Load mlx5_ib, or give the "
           "container the devices.";
  }
  std::string operator()(const caution::OldErrors& fact) const {
    return fmt::format("{} has counted errors since its last reset: {}.",
                       describe_device(fact.device), list_error_counters(fact.counters, 6));
  }
};

}  // namespace

std::string describe_caution(const Caution& caution) {
  return std::visit(HardwareCautionWording(), caution);
}

}  // namespace commgauge

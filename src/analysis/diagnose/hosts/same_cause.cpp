#include "analysis/diagnose/hosts/same_cause.hpp"

namespace commgauge {
namespace {

// The part that is at fault, and how badly.
struct IdentityOfCause {
  auto operator()(const cause::TooFewGpus& c) const {
    return std::pair{c.present.size(), c.wanted};
  }
  auto operator()(const cause::GpuLost& c) const { return std::tie(c.gpu); }
  auto operator()(const cause::GpuWithoutDriver& c) const { return std::tie(c.gpu); }
  auto operator()(const cause::PcieSwitchLost& c) const { return std::tie(c.address); }
  auto operator()(const cause::LinkTrainedDown& c) const {
    return std::tuple{c.pcie_switch.value_or(c.behind.front().id), c.width, c.speed_GTps};
  }
  auto operator()(const cause::NicLost& c) const { return std::tie(c.port); }
  auto operator()(const cause::NoRdmaDevice& c) const { return std::tie(c.port, c.is_lost); }
  auto operator()(const cause::NoUverbsDevice& c) const { return std::tie(c.port); }
  auto operator()(const cause::NoSubnetManager& c) const { return std::tie(c.port); }
  auto operator()(const cause::PortDown& c) const { return std::tie(c.port, c.is_still_active); }
  auto operator()(const cause::SlowPort& c) const {
    return std::tie(c.port, c.GBps, c.wanted_GBps);
  }
  auto operator()(const cause::NarrowSlot& c) const { return std::tie(c.port); }
  auto operator()(const cause::OtherLinkLayer& c) const { return std::tie(c.port, c.link_layer); }
  auto operator()(const cause::NoRailUp& /*c*/) const { return std::tie(); }
  auto operator()(const cause::NamedRailMissing& c) const { return std::tie(c.name); }
  auto operator()(const cause::NicMissing& c) const { return std::tie(c.gpus); }
  auto operator()(const cause::TooFewRails& c) const { return std::tie(c.lacking, c.due); }
  auto operator()(const cause::NcclOnSockets& /*c*/) const { return std::tie(); }
  auto operator()(const cause::GpusShareNic& /*c*/) const { return std::tie(); }
  auto operator()(const cause::LinkFlapped& c) const { return std::tie(c.port); }
  auto operator()(const cause::PacketLoss& c) const { return std::tie(c.direction); }
  auto operator()(const cause::RankStarved& /*c*/) const { return std::tie(); }
  auto operator()(const cause::SoakEvents& /*c*/) const { return std::tie(); }
};

}  // namespace

bool is_same_cause(const KnownCause& one, const KnownCause& other) {
  return std::visit(
      [&]<class Kind>(const Kind& own) {
        const Kind* const theirs = std::get_if<Kind>(&other);
        return theirs != nullptr && IdentityOfCause()(own) == IdentityOfCause()(*theirs);
      },
      one);
}

}  // namespace commgauge

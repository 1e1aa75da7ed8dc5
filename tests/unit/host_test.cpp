#include "host/interfaces.hpp"
#include "host/settings.hpp"
#include "support/folder.hpp"
#include "support/matchers.hpp"

namespace commgauge::testing {
namespace {

TEST(Settings, SecretsAreNeverRecorded) {
  EXPECT_TRUE(is_recorded_setting("NCCL_IB_HCA", "mlx5"));
  EXPECT_FALSE(is_recorded_setting("HOME", "/home/a"));
  EXPECT_FALSE(is_recorded_setting("NCCL_PLUGIN_TOKEN", "x"));
  EXPECT_FALSE(is_recorded_setting("FI_auth_key", "x"));
  EXPECT_FALSE(is_recorded_setting("UCX_EXTRA", "password=x"));
  EXPECT_FALSE(is_recorded_setting("OMPI_MCA_orte_precondition_transports", "x"));
}

TEST(Interfaces, WhatCannotBeReadIsUnknown) {
  const Folder root;
  root.write("sys/class/net/fast0/device", "");
  root.write("sys/class/net/fast0/mtu", "9000\n");
  root.write("sys/class/net/fast0/operstate", "up\n");
  root.write("sys/class/net/fast0/speed", "-1\n");
  root.write("sys/class/net/veth-of-a-container/mtu", "1500\n");
  root.write("sys/class/infiniband/mlx5_0/ports/1/rate", "400 Gb/sec (4X NDR)\n");
  EXPECT_EQ(read_interfaces(root / "sys"), (Facts{{"fast0 mtu", "9000"},
                                                  {"fast0 state", "up"},
                                                  {"fast0 speed", "unknown"},
                                                  {"mlx5_0:1 speed", "400 Gb/sec (4X NDR)"},
                                                  {"mlx5_0:1 state", "unknown"}}));

  const auto counters = [&](int errors) {
    root.write("sys/class/net/fast0/statistics/rx_errors", fmt::to_string(errors));
    root.write("sys/class/net/fast0/statistics/tx_errors", "4");
    root.write("proc/net/snmp",
               fmt::format("Ip: A\nIp: 1\nTcp: OutSegs RetransSegs\nTcp: 9 {}\n", 2 * errors));
    return read_counters(root / "sys", root / "proc");
  };
  const Facts before = counters(2);
  const Facts rises = rise_between(before, counters(5));
  EXPECT_EQ(rises.at("fast0 rx_errors"), "3");
  EXPECT_EQ(rises.at("tcp retransmitted"), "6");
  EXPECT_EQ(rises.at("fast0 rx_crc_errors"), "unknown");
  EXPECT_FALSE(rises.contains("fast0 tx_errors"));
}

}  // namespace
}  // namespace commgauge::testing

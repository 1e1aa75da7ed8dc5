// The counters of an RDMA port, and of a host's TCP, that say something of their health.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace commgauge {

enum class CounterKind : std::uint8_t {
  link,        // in `counters`: what InfiniBand defines
  transport,   // in `hw_counters`: each vendor's own retries and drops
  congestion,  // likewise. They rise under any load, on a healthy RoCE fabric too
};

struct PortCounter {
  std::string_view name;
  CounterKind kind = CounterKind::transport;
  std::uint64_t most = 0;  // at which it sticks
};

inline constexpr auto port_counters = std::to_array<PortCounter>({
    {"symbol_error", CounterKind::link, 65535},
    {"link_downed", CounterKind::link, 255},
    {"link_error_recovery", CounterKind::link, 255},
    {"port_rcv_errors", CounterKind::link, 65535},
    {"port_rcv_remote_physical_errors", CounterKind::link, 65535},
    {"port_rcv_switch_relay_errors", CounterKind::link, 65535},
    {"port_rcv_constraint_errors", CounterKind::link, 255},
    {"port_xmit_constraint_errors", CounterKind::link, 255},
    {"port_xmit_discards", CounterKind::link, 65535},
    {"local_link_integrity_errors", CounterKind::link, 15},
    {"excessive_buffer_overrun_errors", CounterKind::link, 15},
    {"VL15_dropped", CounterKind::link, 65535},
    {"local_ack_timeout_err"},
    {"packet_seq_err"},
    {"implied_nak_seq_err"},
    {"out_of_sequence"},
    {"out_of_buffer"},
    {"rnr_nak_retry_err"},
    {"req_transport_retries_exceeded"},
    {"req_rnr_retries_exceeded"},
    {"roce_adp_retrans"},
    {"roce_slow_restart"},
    {"rx_icrc_encapsulated"},
    {"rx_drops"},
    {"retrans_timeout_events"},
    {"unresponsive_remote_events"},
    {"impaired_remote_conn_events"},
    {"rdma_read_wr_err"},
    {"rdma_write_wr_err"},
    {"np_ecn_marked_roce_packets", CounterKind::congestion},
    {"np_cnp_sent", CounterKind::congestion},
    {"rp_cnp_handled", CounterKind::congestion},
    {"rp_cnp_ignored", CounterKind::congestion},
    {"rx_pause", CounterKind::congestion},
    {"tx_pause", CounterKind::congestion},
});

// Null for any other counter.
constexpr const PortCounter* port_counter(std::string_view name) {
  for (const PortCounter& counter : port_counters) {
    if (counter.name == name) return &counter;
  }
  return nullptr;
}

// In segments, as result files name them.
inline constexpr const char* tcp_sent = "tcp sent";
inline constexpr const char* tcp_retransmitted = "tcp retransmitted";
inline constexpr const char* tcp_out_of_order = "tcp received out of order";

// Result files put the port or the interface before a counter's name.
constexpr bool counts_outages(std::string_view counter) {
  const std::string_view name = counter.substr(counter.rfind(' ') + 1);
  return name == "link_downed" || name == "carrier_changes";
}

constexpr bool is_tcp_counter(std::string_view name) { return name.starts_with("tcp "); }

}  // namespace commgauge

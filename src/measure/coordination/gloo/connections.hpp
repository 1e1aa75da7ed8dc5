// Gloo's connections from this rank to the others. Gloo would make them all at the start, which one
// dead link would hang, so each is made when it is first needed.
#pragma once

#include <gloo/transport/context.h>
#include <gloo/transport/device.h>

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <string>
#include <vector>

#include "measure/coordination/meeting/meeting_board.hpp"

namespace commgauge {

// Telling slow from hung is the watchdog's job. When a wait of Gloo's runs out, it closes
// everything.
inline constexpr std::chrono::hours gloo_timeout(24 * 30);

// It must never be destroyed: a thread that connects to a dead host waits for ever.
class Connections {
 public:
  Connections(gloo::transport::Device& device, int rank, int size, Meeting& meeting,
              Waiting& waiting);

  [[nodiscard]] gloo::transport::Context& transport() const { return *transport_; }

  // Starts to connect, unless that has happened. The peer need not call anything.
  void open(int peer);
  // The peer has started, or answers.
  void take_address(int peer, const std::string& offer);
  [[nodiscard]] bool is_ready(int peer) const { return link(peer).state == State::ready; }

  // Runs a call that may wait for `peer`, once connected, and throws std::runtime_error if it
  // fails.
  template <class Call>
  void with(int peer, Call call) {
    waiting_.peer.store(peer, std::memory_order_relaxed);
    waiting_.for_message.store(true, std::memory_order_relaxed);
    try {
      if (!is_ready(peer)) await(peer);
      call();
    } catch (const std::exception& error) {
      report_loss(peer, error);
    }
    waiting_.for_message.store(false, std::memory_order_relaxed);
  }

  // What Gloo may read or write for as long as the process lives.
  void keep(std::shared_ptr<void> buffers) { kept_.push_back(std::move(buffers)); }

 private:
  enum class State : std::uint8_t { unused, offered, connecting, ready, failed };
  struct Link {
    std::atomic<State> state = State::unused;
    std::string failure;
    std::string password;  // that the peer hears in the meeting, and must send back over Gloo
  };

  [[nodiscard]] Link& link(int peer) const { return links_[static_cast<std::size_t>(peer)]; }

  void connect(int peer, const std::string& offer);
  bool exchanges_passwords(int peer, std::string theirs);
  bool has_job_ended(double patience_s);
  void settle(int peer, const char* failure);
  void await(int peer);
  [[noreturn]] void report_loss(int peer, const std::exception& error);

  std::shared_ptr<gloo::transport::Context> transport_;
  Meeting& meeting_;
  Waiting& waiting_;
  mutable std::vector<Link> links_;
  std::recursive_mutex mutex_;
  std::condition_variable_any settled_;
  std::vector<std::shared_ptr<void>> kept_;
};

}  // namespace commgauge

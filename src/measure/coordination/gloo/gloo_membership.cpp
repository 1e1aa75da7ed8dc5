#include <fmt/format.h>
#include <gloo/config.h>
#include <gloo/transport/tcp/device.h>

#include <sstream>

#include <sched.h>
#include <future>
#include "commgauge/error.hpp"
#include "host/hardware.hpp"
#include "measure/coordination/gloo/gloo_control.hpp"
#include "measure/coordination/meeting/meeting_board.hpp"
#include "measure/coordination/membership.hpp"
#include "measure/coordination/watchdog.hpp"
#include "results/text.hpp"
#include "system/open_files.hpp"

namespace commgauge {
namespace {

// Of several, the ranks of a host take one each in turn.
std::string chosen_interface(int local_rank) {
  std::istringstream list{std::string(variable("GLOO_SOCKET_IFNAME"))};
  std::vector<std::string> names;
  for (std::string name; std::getline(list, name, ',');) {
    if (!trimmed(name).empty()) names.emplace_back(trimmed(name));
  }
  return names.empty() ? "" : names[static_cast<std::size_t>(local_rank) % names.size()];
}

// A rank may come to have a socket for every other, and rank 0 two.
std::string allow_sockets(int ranks) {
  const rlim_t needed = 2 * static_cast<rlim_t>(ranks) + 512;
  const rlim_t most = allow_most_open_files();
  if (most >= needed) return "";
  return fmt::format("a process may open only {} files; raise ulimit -Hn to {}", most, needed);
}

// Gloo's thread spins while this one holds a connection's lock. If it has taken this one's core to
// do so, a message waits milliseconds for the scheduler. PyTorch pays that too, but it is no fault
// of a link. A batch thread takes no core when it wakes.
std::shared_ptr<gloo::transport::Device> start_device(const gloo::transport::tcp::attr& wanted,
                                                      bool as_batch) {
  return std::async(std::launch::async,
                    [&] {
                      const sched_param none{};
                      if (as_batch)
                        sched_setscheduler(0, SCHED_BATCH, &none);  // which Gloo's thread inherits
                      return gloo::transport::tcp::CreateDevice(wanted);
                    })
      .get();
}

class GlooMembership final : public Membership {
 public:
  explicit GlooMembership(JoinRequest request)
      : request_(std::move(request)),
        rendezvous_(rendezvous_of(request_)),
        meeting_(rendezvous_, request_.launcher) {}

  [[nodiscard]] BackendKind backend() const override { return BackendKind::gloo; }
  [[nodiscard]] Facts::value_type library() const override {
    return {"gloo", fmt::format("Gloo {}.{}.{}", GLOO_VERSION_MAJOR, GLOO_VERSION_MINOR,
                                GLOO_VERSION_PATCH)};
  }
  [[nodiscard]] std::string host() const override { return request_.host.value_or(host_name()); }
  [[nodiscard]] std::shared_ptr<NoteBoard> board(const std::string& job) const override {
    return meeting_board(meeting_, job, request_.launcher.rank, waiting_);
  }

  std::unique_ptr<Control> join(Watchdog& watchdog) override {
    watchdog.expect({"start-up (connecting to the other ranks)"});
    const Launcher& launcher = request_.launcher;
    Greeting greeting{launcher.job, request_.purpose, std::to_string(rendezvous_.size), host(),
                      allow_sockets(rendezvous_.size)};
    gloo::transport::tcp::attr wanted;
    wanted.iface = chosen_interface(launcher.local_rank);
    std::shared_ptr<gloo::transport::Device> device;
    try {
      if (!wanted.iface.empty()) device = start_device(wanted, request_.judges_links);
    } catch (const std::exception&) {
      greeting.problem = fmt::format(
          "no interface '{}' has an address; set GLOO_SOCKET_IFNAME to one that `ip address` shows",
          wanted.iface);
    }
    wanted.hostname = meeting_.attend(
        greeting, watchdog.heartbeat(), [&](const std::string& ranks, double waited_s) {
          watchdog.report_wait(
              fmt::format("waiting for {} to connect to {}", ranks, rendezvous_.name()), waited_s);
        });
    watchdog.expect({"start-up (starting Gloo)"});
    if (!device) device = start_device(wanted, request_.judges_links);

    static Connections* connections = nullptr;
    connections = new Connections(*device, launcher.rank, rendezvous_.size, meeting_, waiting_);
    meeting_.listen(
        [](int peer, const std::string& address) { connections->take_address(peer, address); });
    return gloo_world(*connections);
  }

  // No rank may close its sockets while another has yet to read from them.
  std::optional<int> leave(Watchdog& watchdog, std::optional<int> exit_code) override {
    if (exit_code) watchdog.expect({"shut-down"});
    meeting_.post({Word::Kind::done, exit_code.value_or(-1)});
    const std::optional<int> of_job =
        meeting_.await(std::chrono::duration<double>(gloo_timeout).count(),
                       [](const Meeting::News& news) { return news.exit_code; });
    return of_job ? of_job : exit_code;
  }

 private:
  JoinRequest request_;
  Rendezvous rendezvous_;
  Waiting waiting_;
  mutable Meeting meeting_;
};

}  // namespace

bool has_gloo() { return true; }

std::unique_ptr<Membership> gloo_membership(const JoinRequest& request) {
  if (request.wants_threads)
    throw InputError("--thread-multiple needs MPI, and this job runs on Gloo; leave it out");
  return std::make_unique<GlooMembership>(request);
}

int free_port() { return Socket::listen("127.0.0.1", 0).own_name().port; }

}  // namespace commgauge

// Ends the process when it stops making progress or is told to stop, and says why first.
// Its thread never calls a communication library. It takes over SIGINT and SIGTERM, so there can be
// only one.
#pragma once

#include <algorithm>
#include <atomic>
#include <ctime>
#include <functional>
#include <mutex>
#include <thread>

#include "measure/coordination/heartbeat.hpp"
#include "measure/coordination/membership.hpp"

namespace commgauge {

class Watchdog {
 public:
  struct Setup {
    double timeout_s = 0;
    Launcher launcher;
    std::string host;
    // Runs on the watchdog's thread, saves what there is, and gives the exit code.
    std::function<int(const Ending&)> on_end;
  };

  // While one of these lives, the watchdog gives the main thread a moment between
  // has_given_up() and the exit, in which to abort work on the GPU.
  class CleanUp {
   public:
    explicit CleanUp(Watchdog& watchdog) : count_(watchdog.clean_ups_) { ++count_; }
    CleanUp(const CleanUp&) = delete;
    CleanUp& operator=(const CleanUp&) = delete;
    ~CleanUp() { --count_; }

   private:
    std::atomic<int>& count_;
  };

  Watchdog(const Membership& membership, Setup setup);
  Watchdog(const Watchdog&) = delete;
  Watchdog& operator=(const Watchdog&) = delete;
  ~Watchdog();

  Heartbeat& heartbeat() { return heartbeat_; }

  // Counts as progress. `allowance_s` extends the timeout, for work that is known to be slow.
  void expect(Activity activity, double allowance_s = 0);

  // Replaces the guesses of the set-up, once the rank has joined its job.
  void introduce(int rank, KnownRanks known, std::shared_ptr<NoteBoard> board);

  // For the shut-down after a fault, which a broken fabric may never let end.
  void hurry(double timeout_s);
  // For a rank that has no part in the run, and must outlast it.
  void stand_by(double seconds);
  // Ends the job, from the main thread of a rank that cannot go on.
  [[noreturn]] void fail(const std::string& detail);

  // How long to wait for one small message: long enough for TCP to repeat a lost first packet.
  [[nodiscard]] double answer_deadline_s() const {
    return std::max(setup_.timeout_s / 12, std::min(setup_.timeout_s / 2, 2.5));
  }

  // The same for a library to connect two ranks, with the retries that a busy RoCE fabric needs.
  [[nodiscard]] double connect_deadline_s() const { return setup_.timeout_s / 2; }

  // For a wait that keeps its own timeout, and has lasted this long. The next expect() ends it.
  void report_wait(std::string what, double waited_s);
  struct Wait {
    std::string what;  // "waiting for rank 3 on b in latency (8 B)"
    double waited_s;
    double timeout_in_s;
  };
  // What the main thread waits for, if that takes far longer than it should. Any thread may ask.
  std::optional<Wait> long_wait();

  [[nodiscard]] bool has_given_up() const { return given_up_.load(std::memory_order_relaxed); }

 private:
  struct State {
    double timeout_s;
    int rank;
    KnownRanks known;
    std::shared_ptr<NoteBoard> board;
    Activity activity;
    double allowance_s;
    bool expects_signal = false;  // the launcher ends a job in which any rank reports a fault
    bool is_left_out = false;

    // An idle rank cannot see whether the others still move, so it lets them speak first.
    [[nodiscard]] double patience_s() const {
      return activity.mode == Activity::Mode::idle ? timeout_s : 0;
    }
    [[nodiscard]] bool speaks() const { return rank == 0 && !is_left_out; }
  };
  class Stall;

  State current_state();
  void watch();
  [[noreturn]] void obey(int signal);
  [[noreturn]] void follow(const Ending& ending, const State& state);
  void attend(Stall& stall, bool signalled);
  [[noreturn]] void give_up(const Ending& ending, const State& state, double linger_s);

  Heartbeat heartbeat_;
  const Membership& membership_;
  Setup setup_;
  std::mutex mutex_;
  State state_;
  clockid_t main_thread_clock_{};
  std::optional<Wait> reported_wait_;
  std::atomic<double> stalled_s_ = 0;
  std::atomic<bool> is_ending_ = false;
  std::atomic<bool> given_up_ = false;
  std::atomic<int> clean_ups_ = 0;
  std::array<int, 2> wake_pipe_{};
  std::thread thread_;
};

}  // namespace commgauge

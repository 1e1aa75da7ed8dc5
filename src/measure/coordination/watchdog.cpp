#include "measure/coordination/watchdog.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <system_error>
#include <utility>

#include "measure/coordination/clock.hpp"
#include "system/console.hpp"

namespace commgauge {
namespace {

constexpr int tick_ms = 50;
constexpr double grace_s = 1;  // for the last rank to leave its note
constexpr double least_long_wait_s = 5;
constexpr char stop_watching = 0;

std::atomic<int> signal_pipe = -1;

void pass_on(int number) {
  const int saved = errno;
  const char byte = static_cast<char>(number);
  [[maybe_unused]] const ssize_t written = write(signal_pipe, &byte, 1);
  errno = saved;
}

void handle_signals(void (*handler)(int)) {
  struct sigaction action {};
  action.sa_handler = handler;
  action.sa_flags = SA_RESTART;
  for (const int number : {SIGINT, SIGTERM}) sigaction(number, &action, nullptr);
}

double read_clock(clockid_t clock) {
  timespec now{};
  clock_gettime(clock, &now);
  return static_cast<double>(now.tv_sec) + static_cast<double>(now.tv_nsec) / 1e9;
}

}  // namespace

// How long the heartbeat has stood still.
class Watchdog::Stall {
 public:
  Stall(const Heartbeat& heartbeat, clockid_t cpu_clock)
      : heartbeat_(heartbeat), cpu_clock_(cpu_clock) {}

  // Returns whether there was progress. Time for which the whole process was suspended is left out.
  bool tick() {
    const double tick_s = read_clock(CLOCK_MONOTONIC);
    seconds_ += std::min(tick_s - std::exchange(last_tick_s_, tick_s), 10e-3 * tick_ms);
    const std::uint64_t beats = heartbeat_.count();
    if (beats == std::exchange(beats_, beats)) return false;
    seconds_ = 0;
    cpu_at_start_s_ = read_clock(cpu_clock_);
    return true;
  }

  [[nodiscard]] double seconds() const { return seconds_; }
  [[nodiscard]] bool is_asleep() const {
    return read_clock(cpu_clock_) - cpu_at_start_s_ < 1e-3 * seconds_;
  }

  std::optional<Note> note;
  bool printed = false;

 private:
  const Heartbeat& heartbeat_;
  clockid_t cpu_clock_;
  std::uint64_t beats_ = 0;
  double seconds_ = 0;
  double last_tick_s_ = read_clock(CLOCK_MONOTONIC);
  double cpu_at_start_s_ = 0;
};

Watchdog::Watchdog(const Membership& membership, Setup setup)
    : membership_(membership),
      setup_(std::move(setup)),
      state_{setup_.timeout_s,
             setup_.launcher.rank,
             {.size = setup_.launcher.size},
             membership.board(setup_.launcher.job),
             {.what = "start-up"},
             0} {
  if (is_simulated()) return;
  if (state_.rank == 0) state_.board->clear();  // some launchers give every job the same name
  pthread_getcpuclockid(pthread_self(), &main_thread_clock_);
  if (pipe2(wake_pipe_.data(), O_CLOEXEC | O_NONBLOCK) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot start the watchdog");
  }
  signal_pipe = wake_pipe_[1];
  handle_signals(pass_on);
  thread_ = std::thread([this] { watch(); });
}

Watchdog::~Watchdog() {
  if (!thread_.joinable()) return;
  pass_on(stop_watching);
  thread_.join();
  handle_signals(SIG_DFL);
  for (const int end : wake_pipe_) close(end);
}

Watchdog::State Watchdog::current_state() {
  const std::scoped_lock lock(mutex_);
  return state_;
}

void Watchdog::expect(Activity activity, double allowance_s) {
  heartbeat_.beat();
  const std::scoped_lock lock(mutex_);
  state_.activity = std::move(activity);
  state_.allowance_s = allowance_s;
  reported_wait_.reset();
}

void Watchdog::report_wait(std::string what, double waited_s) {
  const std::scoped_lock lock(mutex_);
  reported_wait_ = Wait{std::move(what), waited_s, state_.timeout_s - waited_s};
}

std::optional<Watchdog::Wait> Watchdog::long_wait() {
  const double waited_s = stalled_s_;
  const std::scoped_lock lock(mutex_);
  if (reported_wait_ && reported_wait_->waited_s >= least_long_wait_s) return reported_wait_;
  // The allowance is several times what the work should take.
  if (waited_s < least_long_wait_s + state_.allowance_s / 2) return std::nullopt;
  // A rank that is at work gives up first, and ends the wait of an idle one.
  const double limit_s = state_.timeout_s + state_.allowance_s + grace_s;
  return Wait{describe_wait(state_.activity, state_.known), waited_s,
              limit_s - waited_s + (waited_s > limit_s ? state_.patience_s() : 0)};
}

void Watchdog::introduce(int rank, KnownRanks known, std::shared_ptr<NoteBoard> board) {
  const std::scoped_lock lock(mutex_);
  state_.board->withdraw(state_.rank);
  state_.rank = rank;
  state_.known = std::move(known);
  state_.board = std::move(board);
}

void Watchdog::hurry(double timeout_s) {
  const std::scoped_lock lock(mutex_);
  state_.expects_signal = true;
  state_.timeout_s = std::min(state_.timeout_s, timeout_s);
}

void Watchdog::stand_by(double seconds) {
  heartbeat_.beat();
  const std::scoped_lock lock(mutex_);
  state_.timeout_s += seconds;
  state_.activity = {.what = "being left out of the run", .mode = Activity::Mode::idle};
  state_.expects_signal = true;
  state_.is_left_out = true;
}

// Only this rank knows, so no collective may follow.
void Watchdog::fail(const std::string& detail) {
  while (is_ending_.exchange(true)) pause();
  const State state = current_state();
  const Ending ending{.detail = detail};
  write_message(detail);
  state.board->announce(state.rank, ending);
  int exit_code = setup_.on_end(ending);
  if (state.speaks()) state.board->write_exit_code(exit_code);
  exit_code = state.board->await_exit_code(0).value_or(exit_code);
  membership_.abort(exit_code);
  membership_.tell_launcher(exit_code);
  _exit(exit_code);
}

void Watchdog::watch() {
  Stall stall(heartbeat_, main_thread_clock_);
  while (true) {
    pollfd wake{wake_pipe_[0], POLLIN, 0};
    char number = 0;
    const bool woken = poll(&wake, 1, tick_ms) > 0 && read(wake.fd, &number, 1) == 1;
    const bool done = woken && number == stop_watching;
    const bool progressed = stall.tick();
    stalled_s_ = stall.seconds();

    std::unique_lock lock(mutex_);
    if ((progressed || done) && stall.note) {
      state_.board->withdraw(stall.note->rank);
      if (stall.printed)
        write_message(fmt::format("rank {} is making progress again", stall.note->rank));
      stall.note.reset();
      stall.printed = false;
    }
    const bool overdue = !done && stall.seconds() >= state_.timeout_s;
    lock.unlock();

    if (overdue) attend(stall, woken);
    const State state = current_state();
    if (const auto ending = state.board->announced(woken && !done && state.speaks()))
      follow(*ending, state);
    if (done) return;
    if (woken) obey(number);
  }
}

void Watchdog::obey(int signal) {
  const State state = current_state();
  const Ending ending{
      .state = RunState::interrupted,
      .detail = fmt::format("interrupted by {} in {}", signal == SIGINT ? "SIGINT" : "SIGTERM",
                            state.activity.what)};
  const bool speaks = state.speaks() && !state.expects_signal;
  if (speaks) write_message(ending.detail);
  state.board->announce(state.rank, ending);
  give_up(ending, state, speaks ? 0 : 0.5);
}

void Watchdog::follow(const Ending& ending, const State& state) {
  // Under MPI, the rank that failed has said so in the same log.
  const bool is_news = membership_.backend() != BackendKind::mpi &&
                       (ending.is_unsaid || state.speaks() || setup_.launcher.opens_its_log());
  if (is_news) write_message(ending.detail);
  give_up(ending, state, 0);
}

// The note goes out at the bare timeout, so that it is there whenever any rank gives up.
void Watchdog::attend(Stall& stall, bool signalled) {
  State state = current_state();
  state.known.may_be_cut_off = state.board->needs_network();
  if (state.known.hosts.empty()) {
    state.known.hosts = state.board->hosts();
    state.known.is_heard.assign(state.known.hosts.size(), true);
  }
  if (!stall.note) {
    stall.note =
        Note{state.rank, state.known.hosts.empty() ? setup_.host : state.known.host(state.rank),
             state.activity, stall.is_asleep()};
    state.board->complete(*stall.note);
    state.board->write(*stall.note);
  }
  const double late_s = stall.seconds() - state.timeout_s - state.allowance_s;
  const bool reported = state.board->is_reported();
  if (late_s < 0 && !reported) return;

  // On a large job whose notes are all heard, a line from every rank would bury the summary.
  const std::vector<bool>& heard = state.known.is_heard;
  const bool summary_suffices = heard.size() > 16 && std::ranges::count(heard, false) == 0;
  if (!summary_suffices && !std::exchange(stall.printed, true)) {
    write_message(describe(*stall.note, state.known));
  }
  if (late_s < grace_s + state.patience_s() && !reported && !signalled) return;

  const Ending own{.state = RunState::timeout,
                   .detail = fmt::format("{}\n  {}", timed_out_after(state.timeout_s),
                                         describe(*stall.note, state.known))};
  if (const auto ending = state.board->hand_over_report(own)) follow(*ending, state);

  std::vector<Note> notes = state.board->read();
  if (notes.empty()) notes.push_back(*stall.note);
  const Ending ending = explain_hang(notes, state.known, state.timeout_s);
  if (state.board->claim_report()) {
    write_message(ending.detail + "\n  " + advice_on_hang(ending));
    state.board->announce(state.rank, ending);
  }
  // The launcher kills every rank once one exits, and rank 0 has the results to save.
  const double saving_s = 1.5 + std::min(state.known.size.value_or(0) / 200.0, 10.0);
  give_up(ending, state, signalled ? 0 : state.rank == 0 ? 0.3 : saving_s);
}

void Watchdog::give_up(const Ending& ending, const State& state, double linger_s) {
  is_ending_ = true;
  int exit_code = setup_.on_end(ending);
  if (state.speaks()) state.board->write_exit_code(exit_code);
  exit_code = state.board->await_exit_code(linger_s).value_or(exit_code);
  given_up_ = true;
  for (int waited_ms = 0; clean_ups_ > 0 && waited_ms < 3000; waited_ms += tick_ms) {
    std::this_thread::sleep_for(std::chrono::milliseconds(tick_ms));
  }
  membership_.tell_launcher(exit_code);
  _exit(exit_code);
}

}  // namespace commgauge

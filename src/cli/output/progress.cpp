#include "cli/output/progress.hpp"

#include <fmt/format.h>
#include <pthread.h>
#include <unistd.h>

#include <chrono>
#include <condition_variable>
#include <csignal>
#include <mutex>
#include <system_error>
#include <thread>

#include "cli/output/stream_turns.hpp"
#include "cli/output/terminal.hpp"
#include "system/console.hpp"

namespace commgauge::cli {
namespace {

struct Reported {
  std::mutex mutex;
  std::string stage;
  std::string detail;
  ProgressEstimate estimate;
  std::function<void()> on_change;  // of a display that has no thread
};

Reported& reported() {
  static Reported one;
  return one;
}

template <class Change>
void report_change(Change change) {
  std::unique_lock lock(reported().mutex);
  change(reported());
  const std::function<void()> on_change = reported().on_change;
  lock.unlock();
  if (on_change) on_change();
}

}  // namespace

class ProgressDisplay::Printer {
 public:
  explicit Printer(Options options)
      : options_(std::move(options)),
        start_s_(options_.series ? options_.series->start_s : progress::clock_s()),
        // A log gets its lines between short launches from the process that starts them.
        schedule_(is_bar_, is_bar_ ? start_s_ : progress::clock_s()) {
    if (options_.has_thread) {
      make_streams_take_turns();
      start_thread();
    } else {
      const std::scoped_lock lock(reported().mutex);
      reported().on_change = [this] { print_if_due(); };
    }
  }
  Printer(const Printer&) = delete;
  Printer& operator=(const Printer&) = delete;

  ~Printer() {
    {
      const std::scoped_lock lock(mutex_, reported().mutex);
      is_ending_ = true;
      reported().on_change = nullptr;
    }
    wake_.notify_one();
    if (thread_.joinable()) thread_.join();
    console().hold();  // which erases the bar
    console().release();
  }

 private:
  // The thread inherits the mask, and so leaves every signal to the others.
  void start_thread() {
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    try {
      thread_ = std::thread([this] { keep_printing(); });
    } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch)
      // The work matters more than its progress.
    }
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
  }

  void keep_printing() try {
    std::unique_lock lock(mutex_);
    while (!wake_.wait_for(lock,
                           std::chrono::duration<double>(schedule_.due_s() - progress::clock_s()),
                           [&] { return is_ending_; }))
      print_if_due();
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch)
    // The main thread will meet it too, and knows what to say.
  }

  [[nodiscard]] WorkStatus status_at(double now_s) const {
    WorkStatus status{.spent_s = now_s - start_s_};
    if (options_.find_holdup) status.holdup = options_.find_holdup();
    Reported& work = reported();
    const std::scoped_lock lock(work.mutex);
    status.stage = stage_with_detail(work.stage, work.detail);
    status.outlook = work.estimate.at(now_s);
    if (const auto& series = options_.series) {
      status.stage =
          fmt::format("launch {} of {}, {}", series->finished + 1, series->count, status.stage);
      status.outlook = outlook_of_series(*series, status.outlook, now_s);
    }
    return status;
  }

  void print_if_due() {
    const double now_s = progress::clock_s();
    if (now_s < schedule_.due_s()) return;
    const WorkStatus status = status_at(now_s);
    const std::string text =
        is_bar_ ? progress_bar(status, terminal_.columns()) : progress_line(status);
    if (console().show_progress(text, is_bar_)) {
      schedule_.shown(now_s);
    } else {
      schedule_.postponed(now_s);
    }
  }

  Options options_;
  bool is_bar_ = reaches_a_terminal(STDERR_FILENO);
  TerminalSize terminal_{STDERR_FILENO};
  double start_s_;
  ProgressSchedule schedule_;
  std::mutex mutex_;
  std::condition_variable wake_;
  bool is_ending_ = false;
  std::thread thread_;
};

ProgressDisplay::ProgressDisplay(Options options)
    : printer_(std::make_unique<Printer>(std::move(options))) {}

ProgressDisplay::~ProgressDisplay() = default;

namespace progress {

double clock_s() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

void begin(const std::string& stage) {
  report_change([&](Reported& work) {
    work.stage = stage;
    work.detail.clear();
    work.estimate = ProgressEstimate(clock_s());
  });
}

void stage(const std::string& name) {
  report_change([&](Reported& work) {
    work.stage = name;
    work.detail.clear();
  });
}

void detail(const std::string& text) {
  report_change([&](Reported& work) { work.detail = text; });
}

void share_done(double share) {
  report_change([&](Reported& work) { work.estimate.set_share(clock_s(), share); });
}

void advance_to(const std::string& stage, double share) {
  report_change([&](Reported& work) {
    work.stage = stage;
    work.estimate.set_share(clock_s(), share);
  });
}

void budget_left(double seconds) {
  report_change([&](Reported& work) { work.estimate.set_budget_left(clock_s(), seconds); });
}

void silence() { console().hold(); }

}  // namespace progress

}  // namespace commgauge::cli

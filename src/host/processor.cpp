#include "host/processor.hpp"

#include <chrono>
#include <cmath>
#include <ctime>
#include <fstream>
#include <random>
#include <utility>

namespace commgauge {
namespace {

using SteadyClock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

// A timer is late by less than this, even from the deepest sleep of a core.
constexpr Seconds timer_slack{1e-3};

double seconds_on(clockid_t clock) {
  timespec now{};
  clock_gettime(clock, &now);
  return static_cast<double>(now.tv_sec) + static_cast<double>(now.tv_nsec) / 1e9;
}

// Of the calling thread. A kernel that does not keep count gives zeros.
std::optional<double> seconds_queued() {
  std::ifstream in("/proc/thread-self/schedstat");
  double running_ns = 0;
  double queued_ns = 0;
  double turns = 0;
  if (!(in >> running_ns >> queued_ns >> turns) || turns == 0) return std::nullopt;
  return queued_ns / 1e9;
}

ProcessorTime processor_time_so_far() {
  return {seconds_on(CLOCK_MONOTONIC), seconds_on(CLOCK_THREAD_CPUTIME_ID), seconds_queued()};
}

double to_the_millisecond(double seconds) { return std::round(seconds * 1e3) / 1e3; }

}  // namespace

ProcessorWatch::ProcessorWatch() : start_(processor_time_so_far()) {
  thread_ = std::thread([this] { sample(); });
}

// The moments do not depend on when the thread wakes, or they would fall in step with the stops.
void ProcessorWatch::sample() {
  std::minstd_rand random(std::random_device{}());
  std::uniform_int_distribution gap_us(25'000, 75'000);
  const auto after = [&](SteadyClock::time_point moment) {
    return moment + std::chrono::microseconds(gap_us(random));
  };
  SteadyClock::time_point moment = after(SteadyClock::now());
  double queued_s = seconds_queued().value_or(0);
  std::unique_lock lock(mutex_);
  while (!is_done_) {
    wake_.wait_until(lock, moment, [this] { return is_done_; });
    const SteadyClock::time_point woken = SteadyClock::now();
    // To wait for a busy core is not to be stopped.
    const double before_s = std::exchange(queued_s, seconds_queued().value_or(0));
    const Seconds excused = timer_slack + Seconds(queued_s - before_s);
    for (; moment <= woken; moment = after(moment)) {
      ++moments_;
      if (woken - moment > excused) ++missed_;
    }
  }
}

void ProcessorWatch::stop() {
  if (!thread_.joinable()) return;
  {
    const std::scoped_lock lock(mutex_);
    is_done_ = true;
  }
  wake_.notify_one();
  thread_.join();
}

ProcessorTime ProcessorWatch::so_far() {
  const ProcessorTime end = processor_time_so_far();
  const std::scoped_lock lock(mutex_);
  ProcessorTime spent{to_the_millisecond(end.wall_s - start_.wall_s),
                      to_the_millisecond(end.running_s - start_.running_s)};
  if (end.queued_s && start_.queued_s)
    spent.queued_s = to_the_millisecond(*end.queued_s - *start_.queued_s);
  if (moments_ > 0) spent.stopped_s = to_the_millisecond(spent.wall_s * missed_ / moments_);
  return spent;
}

ProcessorTime ProcessorWatch::finish() {
  stop();
  return so_far();
}

}  // namespace commgauge

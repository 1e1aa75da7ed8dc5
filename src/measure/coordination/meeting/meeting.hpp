// One rank's place in the meeting of its job. Any thread may post and look at the news.
#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <map>
#include <mutex>

#include "measure/coordination/heartbeat.hpp"
#include "measure/coordination/meeting/handshake.hpp"
#include "measure/coordination/meeting/meeting_host.hpp"

namespace commgauge {

class Meeting {
 public:
  struct News {
    bool is_in_touch = false;
    std::map<int, std::string> notes;  // by their authors' seats
    std::vector<std::string> hosts;    // of all ranks, on one that reads the notes
    bool is_report_due = false;
    std::optional<Ending> ending;
    std::optional<int> exit_code;
  };
  using AddressHandler = std::function<void(int rank, const std::string& address)>;

  Meeting(Rendezvous rendezvous, const Launcher& launcher)
      : rendezvous_(std::move(rendezvous)), launcher_(launcher), rank_(launcher.rank) {}
  Meeting(const Meeting&) = delete;
  Meeting& operator=(const Meeting&) = delete;
  ~Meeting();

  // Hears which ranks are missing, and for how long none has arrived.
  using WaitHandler = std::function<void(const std::string& ranks, double waited_s)>;

  // Returns when all have come, with an address at which they can reach this host. Throws
  // InputError if the launch is wrong, and Unavailable if a rank never came.
  std::string attend(const Greeting& greeting, Heartbeat& heartbeat, const WaitHandler& on_wait);
  // From then on a thread takes the words that arrive, and calls the handler.
  void listen(AddressHandler handler);

  // It is dropped if the meeting is not under way.
  void post(const Word& word);

  // Gives what `look` makes of the news, as soon as that is true or the time is up.
  template <class Look>
  auto await(double patience_s, Look look) {
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, std::chrono::duration<double>(patience_s),
                      [&] { return !news_.is_in_touch || static_cast<bool>(look(news_)); });
    return look(news_);
  }
  [[nodiscard]] News news();
  [[nodiscard]] int size() const { return rendezvous_.size; }

  [[nodiscard]] const std::string& first_host() const { return first_host_; }

 private:
  void call(const JobSecret& secret, std::string& trouble);
  void take_unsigned(const JobSecret& secret, const Word& word, const Greeting& greeting,
                     std::string& trouble);
  std::optional<Word> next_word();
  void take(const Word& word);

  Rendezvous rendezvous_;
  Launcher launcher_;
  int rank_;
  Knock knock_;  // of the latest call
  std::optional<MeetingHost> host_;
  std::string first_host_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::optional<Line> line_;
  News news_;
  std::atomic<bool> is_leaving_ = false;
  std::thread thread_;
};

}  // namespace commgauge

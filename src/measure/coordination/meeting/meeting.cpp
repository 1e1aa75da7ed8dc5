#include "measure/coordination/meeting/meeting.hpp"

#include <fmt/format.h>

#include "commgauge/error.hpp"
#include "measure/coordination/clock.hpp"
#include "measure/coordination/meeting/signpost.hpp"
#include "results/text.hpp"

namespace commgauge {
namespace {

Ending death_of(int rank, const std::string& host) {
  return {
      .detail = fmt::format(
          "rank {} on {} died: it was killed or crashed, or its connection was cut", rank, host),
      .silent_hosts = {host},
      .is_unsaid = rank == 0};
}

}  // namespace

Meeting::~Meeting() {
  is_leaving_ = true;
  if (thread_.joinable()) thread_.join();
}

void Meeting::call(const JobSecret& secret, std::string& trouble) {
  try {
    line_.emplace(Socket::connect(rendezvous_.address, rendezvous_.port,
                                  std::min(rendezvous_.timeout_s / 2, 4.0)));
  } catch (const std::runtime_error& error) {
    line_.reset();
    trouble = error.what();
    return;
  }
  knock_ = knock_on(*line_, secret, Word::Kind::knock);
  trouble = "the port is open, but the program behind it did not answer as this job";
}

void Meeting::take_unsigned(const JobSecret& secret, const Word& word, const Greeting& greeting,
                            std::string& trouble) {
  if (word.kind == Word::Kind::challenge) {
    take_challenge(line_.value(), secret, knock_, word);
    return line_.value().send({Word::Kind::hello, rank_, text_of(greeting)});
  }
  line_.reset();
  if (word.kind != Word::Kind::referral || !rendezvous_.store_port) return;
  trouble =
      "rank 0 runs on another host, and has not yet sent its address to the host in MASTER_ADDR";
  if (word.number > 0) follow_referral(word, rendezvous_);
}

std::optional<Word> Meeting::next_word() {
  std::unique_lock lock(mutex_);
  Line& line = line_.value();
  if (auto word = line.next_word()) return word;
  pollfd interest = line.interest();
  lock.unlock();
  poll(&interest, 1, 20);
  lock.lock();
  line.exchange();
  return line.next_word();
}

// Rank 0 may start last, and its name may not even resolve until then.
std::string Meeting::attend(const Greeting& greeting, Heartbeat& heartbeat,
                            const WaitHandler& on_wait) {
  const JobSecret secret(launcher_);
  std::optional<Signpost> signpost;
  if (rank_ == 0) {
    std::vector<Socket> listeners = open_meeting(rendezvous_, launcher_, secret, heartbeat);
    auto [own_end, hosts_end] = Socket::pair();
    host_.emplace(rendezvous_, std::move(listeners), secret, greeting, std::move(hosts_end));
    line_.emplace(std::move(own_end));
  } else {
    signpost.emplace(rendezvous_, launcher_, secret);
  }
  std::string trouble;
  for (double heard_s = now_s(); now_s() - heard_s < rendezvous_.timeout_s || rank_ == 0;) {
    heartbeat.beat();
    if (line_ && line_->met_wrong_signature())
      throw InputError(describe_wrong_secret(rank_, rendezvous_.name(), secret));
    if (!line_ || !line_->is_open()) {
      if (!trouble.empty()) sleep_for(std::clamp((now_s() - heard_s) / 8, 0.01, 0.5));
      call(secret, trouble);
      continue;
    }
    const std::optional<Word> word = next_word();
    if (!word) continue;
    // Nothing counts that rank 0 has not signed. A rank may also call itself, as TCP allows.
    if (rank_ != 0 && !line_->is_signed()) {
      take_unsigned(secret, *word, greeting, trouble);
      continue;
    }
    if (word->kind == Word::Kind::refusal) throw InputError(word->text);
    if (word->kind == Word::Kind::absence) throw Unavailable(word->text);
    if (word->kind == Word::Kind::waiting) {
      heard_s = now_s();
      trouble = "it answered at first, and then stopped";
      on_wait(word->text, word->number);
    } else if (word->kind == Word::Kind::welcome) {
      first_host_ = first_line(word->text);
      const std::string own = line_->socket().own_address();
      const std::string of_first = word->text.substr(word->text.find('\n') + 1);
      return !own.empty() ? own : !of_first.empty() ? of_first : "127.0.0.1";
    }
  }
  throw Unavailable(fmt::format(
      "timed out: rank 0 did not answer rank {} at {} in {:g} s ({}). Check rank 0's pod or log, "
      "that MASTER_ADDR names its host, and that no firewall blocks that port",
      rank_, rendezvous_.name(), rendezvous_.timeout_s, trouble));
}

void Meeting::listen(AddressHandler handler) {
  const std::scoped_lock starting(mutex_);
  news_.is_in_touch = true;
  thread_ = std::thread([this, on_address = std::move(handler)] {
    while (!is_leaving_) {
      const std::optional<Word> word = next_word();
      if (word && word->kind == Word::Kind::address) {
        on_address(word->number, word->text);
        continue;
      }
      const std::scoped_lock lock(mutex_);
      if (word) take(*word);
      if (!word && !line_.value().is_open()) {
        take({Word::Kind::death, 0, first_host_});
        news_.is_in_touch = false;
        is_leaving_ = true;
      }
      changed_.notify_all();
    }
  });
}

void Meeting::take(const Word& word) {
  using Kind = Word::Kind;
  if (word.kind == Kind::note) news_.notes[word.number] = word.text;
  if (word.kind == Kind::name) news_.hosts.push_back(word.text);
  if (word.kind == Kind::report) news_.is_report_due = true;
  if (news_.exit_code) return;
  if (word.kind == Kind::exit_code) news_.exit_code = word.number;
  if (news_.ending) return;
  if (word.kind == Kind::death) news_.ending = death_of(word.number, word.text);
  if (word.kind == Kind::ending) news_.ending = {static_cast<RunState>(word.number), word.text};
}

void Meeting::post(const Word& word) {
  const std::scoped_lock lock(mutex_);
  if (news_.is_in_touch) line_.value().send(word);
}

Meeting::News Meeting::news() {
  const std::scoped_lock lock(mutex_);
  return news_;
}

}  // namespace commgauge

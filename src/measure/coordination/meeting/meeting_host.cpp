#include "measure/coordination/meeting/meeting_host.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cstdio>

#include "measure/coordination/clock.hpp"
#include "measure/coordination/meeting/handshake.hpp"
#include "results/text.hpp"
#include "system/console.hpp"

namespace commgauge {
namespace {

// A rank says hello at once, and calls again if it is dropped.
constexpr double hello_within_s = 10;
constexpr double hello_in_a_crowd_within_s = 1;
constexpr std::size_t most_silent_callers = 256;
constexpr std::size_t most_objections_said = 4;
// For ranks that are left out, and may be beyond reach.
constexpr double farewell_within_s = 2;
constexpr int exit_code_without_answer = 3;

}  // namespace

MeetingHost::MeetingHost(Rendezvous rendezvous, std::vector<Socket> listeners, JobSecret secret,
                         Greeting own, Socket own_end)
    : rendezvous_(std::move(rendezvous)),
      secret_(std::move(secret)),
      own_(std::move(own)),
      listeners_(std::move(listeners)),
      seats_(static_cast<std::size_t>(rendezvous_.size)),
      last_arrival_s_(now_s()) {
  seats_[0] = {Line(std::move(own_end)), own_};
  thread_ = std::thread([this] { serve(); });
}

MeetingHost::~MeetingHost() {
  closing_s_ = now_s() + 1;
  thread_.join();
}

void MeetingHost::serve() {
  const auto is_taken = [](const Seat& seat) { return seat.line.has_value(); };
  while (closing_s_ == 0 ||
         (now_s() < closing_s_ && std::any_of(seats_.begin() + 1, seats_.end(), is_taken))) {
    await_words();
    if (is_gathering()) take_callers();
    if (is_gathering()) gather();
    if (farewell_s_ && (done_ == rendezvous_.size || now_s() > *farewell_s_)) {
      farewell_s_.reset();
      end({Word::Kind::exit_code, exit_code_});
    }
  }
}

void MeetingHost::await_words() {
  std::vector<pollfd> lines;
  for (const Seat& seat : seats_)
    lines.push_back(seat.line ? seat.line->interest() : pollfd{-1, 0, 0});
  for (const Caller& caller : callers_) lines.push_back(caller.line.interest());
  for (const Socket& listener : listeners_) {
    if (callers_.size() < most_silent_callers) lines.push_back({listener.descriptor(), POLLIN, 0});
  }
  poll(lines.data(), lines.size(), 20);
  for (std::size_t rank = 0; rank < seats_.size(); ++rank) {
    if (lines[rank].revents == 0) continue;
    Line& line = seats_[rank].line.value();
    line.exchange();
    while (const auto word = line.next_word()) hear(static_cast<int>(rank), *word);
    if (!line.is_open()) lose(static_cast<int>(rank));
  }
}

void MeetingHost::take_callers() {
  for (const Socket& listener : listeners_) {
    while (callers_.size() < most_silent_callers) {
      std::optional<Socket> socket = listener.accept();
      if (!socket) break;
      callers_.push_back({Line(std::move(*socket)), now_s()});
    }
  }
  const double patience_s =
      callers_.size() < most_silent_callers ? hello_within_s : hello_in_a_crowd_within_s;
  callers_.remove_if(
      [&](Caller& caller) { return answer(caller) || now_s() - caller.since_s > patience_s; });
}

bool MeetingHost::answer(Caller& caller) {
  Line& line = caller.line;
  line.exchange();
  const std::optional<Word> word = line.next_word();
  if (line.met_wrong_signature()) {
    turn_away(line,
              fmt::format("a connection from {} was turned away at {}: it could not prove that it "
                          "belongs to this job",
                          line.socket().other_name().address, rendezvous_.name()),
              "");
  }
  if (!word) return !line.is_open();
  if (word->kind == Word::Kind::hello && line.is_signed()) admit(line, *word);
  return word->kind != Word::Kind::knock || !send_challenge(line, secret_, *word);
}

void MeetingHost::turn_away(Line& line, const std::string& text, const std::string& advice) {
  if (objections_.size() < most_objections_said && objections_.insert(text).second)
    write_message(text);
  line.send({Word::Kind::refusal, 0, text + advice});
}

std::string MeetingHost::objection_to(int rank, const Greeting& greeting) const {
  if (greeting.job != own_.job)
    return "its TORCHELASTIC_RUN_ID or SLURM_JOB_ID shows that it belongs to another job";
  if (greeting.size != own_.size || rank < 0 || rank >= rendezvous_.size)
    return "its WORLD_SIZE differs from rank 0's";
  if (greeting.purpose != own_.purpose)
    return "its command, flags or version of commgauge differ from rank 0's";
  if (seats_[static_cast<std::size_t>(rank)].line)
    return "another process has already joined with the same RANK";
  return "";
}

void MeetingHost::admit(Line& line, const Word& hello) {
  Greeting greeting = greeting_from(hello.text);
  if (const std::string why = objection_to(hello.number, greeting); !why.empty()) {
    return turn_away(line,
                     printable(fmt::format("rank {} on {:.64} was turned away at {}: {}",
                                           hello.number, greeting.host, rendezvous_.name(), why)),
                     "; if several jobs share a host, give each its own --port");
  }
  if (own_address_.empty()) own_address_ = line.socket().own_address();
  seats_[static_cast<std::size_t>(hello.number)] = {std::move(line), std::move(greeting)};
  last_arrival_s_ = now_s();
}

void MeetingHost::gather() {
  std::vector<int> missing;
  std::string problem;
  for (int rank = 0; const Seat& seat : seats_) {
    if (!seat.line) missing.push_back(rank);
    if (problem.empty() && !seat.greeting.problem.empty())
      problem = fmt::format("on {}, {}", seat.greeting.host, seat.greeting.problem);
    ++rank;
  }
  if (!missing.empty() && now_s() - last_arrival_s_ < rendezvous_.timeout_s) {
    if (now_s() - last_sign_s_ < std::min(rendezvous_.timeout_s / 4, 1.0)) return;
    last_sign_s_ = now_s();
    return tell_all({Word::Kind::waiting, static_cast<int>(now_s() - last_arrival_s_),
                     fmt::format("{:.200}", describe_ranks(missing))});
  }
  listeners_.clear();
  callers_.clear();
  if (!missing.empty()) {
    end({Word::Kind::absence, 0, describe_absence(missing)});
  } else if (!problem.empty()) {
    end({Word::Kind::refusal, 0, problem});
  } else {
    tell_all({Word::Kind::welcome, 0, own_.host + '\n' + own_address_});
    add_reader(0);
  }
}

void MeetingHost::add_reader(int rank) {
  if (!readers_.insert(rank).second) return;
  for (int other = 0; const Seat& seat : seats_) {
    tell(rank, {Word::Kind::name, other, seat.greeting.host});
    tell(rank, {Word::Kind::note, other++, seat.note});
  }
}

std::string MeetingHost::describe_absence(const std::vector<int>& missing) const {
  std::vector<int> unseen;
  std::vector<std::string> gone;
  for (const int rank : missing) {
    const std::string& host = seats_[static_cast<std::size_t>(rank)].greeting.host;
    if (host.empty()) unseen.push_back(rank);
    if (!host.empty()) gone.push_back(fmt::format("rank {} on {}", rank, host));
  }
  std::string text = "timed out:";
  if (!gone.empty())
    text += fmt::format(" {} connected to {} and then exited; its log should say why.",
                        list_some(gone), rendezvous_.name());
  if (unseen.empty()) return text;
  return text + fmt::format(
                    " {} of {} did not connect to {} within {:g} s. Check {}, and that no firewall "
                    "blocks that port. If the pods are only slow to start, raise --timeout",
                    describe_ranks(unseen), rendezvous_.size, rendezvous_.name(),
                    rendezvous_.timeout_s,
                    unseen.size() == 1 ? "its pod or log" : "their pods or logs");
}

void MeetingHost::hear(int rank, const Word& word) {
  using Kind = Word::Kind;
  Seat& seat = seats_[static_cast<std::size_t>(rank)];
  if (is_gathering()) return;
  if (word.kind == Kind::address) tell(word.number, {Kind::address, rank, word.text});
  if (word.kind == Kind::note) seat.note = word.text;
  if (word.kind == Kind::note || word.kind == Kind::report) {
    for (const int reader : readers_) tell(reader, {word.kind, rank, word.text});
  }
  if (word.kind == Kind::read_notes) add_reader(rank);
  if (word.kind == Kind::ending) end(word);
  if (word.kind == Kind::exit_code) tell_all(word);
  if (word.kind == Kind::done && !std::exchange(seat.is_done, true)) {
    ++done_;
    exit_code_ = std::max(exit_code_, word.number);
    if (!farewell_s_ && word.number >= 0) farewell_s_ = now_s() + farewell_within_s;
    if (done_ < rendezvous_.size || exit_code_ >= 0) return;
    end({Kind::ending, static_cast<int>(RunState::failed),
         fmt::format("all ranks connected to {}, but they could not reach each other over Gloo, so "
                     "nothing was measured. Check GLOO_SOCKET_IFNAME, and that no firewall blocks "
                     "the other TCP ports between the hosts",
                     rendezvous_.name())});
    tell_all({Kind::exit_code, exit_code_without_answer});
  }
}

// While they gather, a pod may start again and take its seat anew.
void MeetingHost::lose(int rank) {
  Seat& seat = seats_[static_cast<std::size_t>(rank)];
  seat.line.reset();
  if (is_gathering()) seat.greeting.problem.clear();
  if (!is_gathering()) end({Word::Kind::death, rank, seat.greeting.host});
}

void MeetingHost::end(const Word& word) {
  if (!std::exchange(is_over_, true)) tell_all(word);
}

void MeetingHost::tell(int rank, const Word& word) {
  if (rank < 0 || rank >= rendezvous_.size) return;
  if (auto& line = seats_[static_cast<std::size_t>(rank)].line) line->send(word);
}

// Rank 0 comes last, since it may exit as soon as it has heard.
void MeetingHost::tell_all(const Word& word) {
  for (int rank = rendezvous_.size; rank-- > 0;) tell(rank, word);
}

}  // namespace commgauge

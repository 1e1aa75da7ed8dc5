#include "measure/coordination/meeting/signpost.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "commgauge/error.hpp"
#include "measure/coordination/clock.hpp"

namespace commgauge {
namespace {

// Both ends speak at once, and a caller that is dropped calls again.
constexpr double answer_within_s = 4;
constexpr std::size_t most_callers_at_signpost = 256;

// MASTER_ADDR may be a Kubernetes Service, which is no host's own address.
bool has_the_store(const Rendezvous& rendezvous) {
  return is_listened_on(SocketName{"127.0.0.1", rendezvous.store_port.value()}) ||
         std::ranges::any_of(addresses_of(rendezvous.address), is_own_address);
}

std::optional<Word> await_answer(Line& line) {
  const double start_s = now_s();
  while (line.is_open() && now_s() - start_s < answer_within_s) {
    pollfd interest = line.interest();
    poll(&interest, 1, 20);
    line.exchange();
    if (auto word = line.next_word()) return word;
  }
  return std::nullopt;
}

// One try. Throws InputError if the secrets differ, and other errors if it may yet succeed.
std::vector<Socket> claim_meeting(Rendezvous& rendezvous, const Launcher& launcher,
                                  const JobSecret& secret) {
  Line line(Socket::connect(rendezvous.address, rendezvous.port, answer_within_s));
  const Knock knock = knock_on(line, secret, Word::Kind::claim);
  const std::optional<Word> challenge = await_answer(line);
  if (!challenge || challenge->kind != Word::Kind::challenge)
    throw std::runtime_error(
        "the port is open, but the program behind it did not answer as this job");
  take_challenge(line, secret, knock, *challenge);

  // Over loopback it learns no address of its own, but then the others have one of this host.
  const std::string address = line.socket().own_address();
  Rendezvous own = rendezvous;
  follow_referral({Word::Kind::referral, 0, address}, own);
  std::vector<Socket> listeners = open_port(own);
  const Word referral{Word::Kind::referral, listeners[0].own_name().port, address};
  line.send({Word::Kind::hello, referral.number, referral.text + '\n' + launcher.job});
  const std::optional<Word> reply = await_answer(line);
  if (line.met_wrong_signature())
    throw InputError(describe_wrong_secret(0, rendezvous.name(), secret));
  if (!reply || reply->kind != Word::Kind::welcome)
    throw std::runtime_error("another job is using that port");
  follow_referral(referral, rendezvous);
  return listeners;
}

}  // namespace

Signpost::Signpost(const Rendezvous& rendezvous, const Launcher& launcher, JobSecret secret)
    : job_(launcher.job), secret_(std::move(secret)) {
  if (!rendezvous.store_port || launcher.local_rank != 0 || !has_the_store(rendezvous)) return;
  try {
    listeners_ = open_port(rendezvous);
  } catch (const InputError&) {
    return;  // rank 0 is on this host too, under another torchrun
  }
  thread_ = std::thread([this] { serve(); });
}

Signpost::~Signpost() {
  is_closing_ = true;
  if (thread_.joinable()) thread_.join();
}

void Signpost::serve() {
  const auto has_room = [&] { return callers_.size() < most_callers_at_signpost; };
  while (!is_closing_) {
    std::vector<pollfd> lines;
    for (const Caller& caller : callers_) lines.push_back(caller.line.interest());
    for (const Socket& listener : listeners_) {
      if (has_room()) lines.push_back({listener.descriptor(), POLLIN, 0});
    }
    poll(lines.data(), lines.size(), 20);
    for (const Socket& listener : listeners_) {
      while (has_room()) {
        std::optional<Socket> socket = listener.accept();
        if (!socket) break;
        callers_.push_back({Line(std::move(*socket)), now_s()});
      }
    }
    callers_.remove_if([&](Caller& caller) {
      try {
        return answer(caller.line) || now_s() - caller.since_s > answer_within_s;
      } catch (const InputError&) {
        return true;  // the secret's file cannot be read here
      }
    });
  }
}

// Only rank 0 must prove itself here. The others do so where they are sent, and it to them.
bool Signpost::answer(Line& line) {
  using Kind = Word::Kind;
  line.exchange();
  const std::optional<Word> word = line.next_word();
  if (line.met_wrong_signature()) line.send({Kind::refusal});
  if (!word) return !line.is_open();
  if (word->kind == Kind::claim) return !send_challenge(line, secret_, *word);
  if (word->kind == Kind::knock) line.send(referral_);
  if (word->kind == Kind::hello && line.is_signed()) {
    const std::string address = word->text.substr(0, word->text.find('\n'));
    if (word->text != address + '\n' + job_) return true;
    referral_ = {Kind::referral, word->number, address};
    line.send({Kind::welcome});
  }
  return true;
}

std::vector<Socket> open_meeting(Rendezvous& rendezvous, const Launcher& launcher,
                                 const JobSecret& secret, Heartbeat& heartbeat) {
  if (!rendezvous.store_port) return open_port(rendezvous);
  // A rank of another torchrun on this host may have put up the signpost first.
  std::string port_is_taken;
  try {
    if (has_the_store(rendezvous)) return open_port(rendezvous);
  } catch (const InputError& error) {
    port_is_taken = error.what();
  }
  std::string trouble;
  for (const double start_s = now_s(); now_s() - start_s < rendezvous.timeout_s;) {
    heartbeat.beat();
    try {
      return claim_meeting(rendezvous, launcher, secret);
    } catch (const InputError&) {
      throw;
    } catch (const std::runtime_error& error) {
      trouble = error.what();
    }
    if (!port_is_taken.empty()) throw InputError(port_is_taken);
    sleep_for(std::clamp((now_s() - start_s) / 8, 0.01, 0.5));
  }
  throw Unavailable(fmt::format(
      "timed out: rank 0 is not on the host that MASTER_ADDR names, and no rank there answered it "
      "at {} in {:g} s ({}). Check that host's log, and that no firewall blocks that port. If that "
      "host runs no rank, start every torchrun with TORCH_DISABLE_SHARE_RDZV_TCP_STORE=1",
      rendezvous.name(), rendezvous.timeout_s, trouble));
}

void follow_referral(const Word& referral, Rendezvous& rendezvous) {
  if (!referral.text.empty()) rendezvous.address = referral.text;
  rendezvous.port = referral.number;
}

}  // namespace commgauge

#include "measure/coordination/meeting/handshake.hpp"

#include <fmt/format.h>

#include "measure/coordination/membership.hpp"

namespace commgauge {

Knock knock_on(Line& line, const JobSecret& secret, Word::Kind kind) {
  Knock knock{random_secret(), secret.ticket()};
  line.send({kind, 0, knock.nonce + knock.ticket.shown});
  return knock;
}

bool send_challenge(Line& line, const JobSecret& secret, const Word& knock) {
  if (line.is_signed() || knock.text.size() < random_secret_length) return false;
  const std::string nonce = random_secret();
  line.send({Word::Kind::challenge, 0, nonce});
  line.sign_with(secret.distrusts(line.socket())
                     ? random_secret()
                     : secret.secret_behind(knock.text.substr(random_secret_length)),
                 knock.text.substr(0, random_secret_length) + nonce, Line::End::host);
  return true;
}

void take_challenge(Line& line, const JobSecret& secret, const Knock& knock,
                    const Word& challenge) {
  line.sign_with(secret.distrusts(line.socket()) ? random_secret() : secret.secret_of(knock.ticket),
                 knock.nonce + challenge.text, Line::End::rank);
}

std::string describe_wrong_secret(int rank, const std::string& place, const JobSecret& secret) {
  return fmt::format(
      "rank {} was turned away at {}: its secret differs from that of the process that listens "
      "there. {}. If several jobs share a host, give each its own --port",
      rank, place, secret.advice());
}

}  // namespace commgauge

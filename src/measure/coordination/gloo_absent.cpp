#include <stdexcept>

#include "measure/coordination/membership.hpp"

namespace commgauge {
namespace {

[[noreturn]] void lacks_gloo() { throw std::logic_error("this build has no Gloo"); }

}  // namespace

bool has_gloo() { return false; }
std::unique_ptr<Membership> gloo_membership(const JoinRequest& /*request*/) { lacks_gloo(); }
int free_port() { lacks_gloo(); }
std::string random_secret() { lacks_gloo(); }

}  // namespace commgauge

#include "measure/coordination/meeting/job_secret.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <pwd.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "commgauge/error.hpp"
#include "formats/input_set.hpp"
#include "measure/coordination/meeting/munge.hpp"
#include "measure/coordination/meeting/tcp_table.hpp"
#include "measure/coordination/membership.hpp"
#include "results/text.hpp"

namespace commgauge {
namespace {

namespace fs = std::filesystem;

constexpr const char* secret_file_variable = "COMMGAUGE_SECRET_FILE";
// Whoever overhears a signature can try guesses at leisure.
constexpr std::size_t shortest_secret = 16;
constexpr std::size_t longest_secret = 4096;

std::string checked_secret(std::string secret, const std::string& origin) {
  while (secret.ends_with('\n') || secret.ends_with('\r')) secret.pop_back();
  if (secret.size() >= shortest_secret) return secret;
  throw InputError(
      fmt::format("{} has under {} characters; make a secret with `openssl rand -hex 32`", origin,
                  shortest_secret));
}

std::string read_secret(const fs::path& file) {
  std::ifstream in = open_input(file);
  if ((fs::status(file).permissions() & (fs::perms::group_all | fs::perms::others_all)) !=
      fs::perms::none)
    throw InputError(fmt::format("{0} is open to other users; run chmod 600 {0}", file.string()));
  std::string secret(longest_secret, '\0');
  secret.resize(static_cast<std::size_t>(in.read(secret.data(), longest_secret).gcount()));
  return checked_secret(std::move(secret), file.string());
}

// link() leaves the file of a job that came first, and shows none half written.
void make_secret_file(const fs::path& file) {
  const std::string secret = random_secret();
  std::string draft = file.string() + ".XXXXXX";
  const int descriptor = mkostemp(draft.data(), O_CLOEXEC);
  const bool is_written =
      descriptor >= 0 && write(descriptor, secret.data(), secret.size()) == std::ssize(secret) &&
      fsync(descriptor) == 0 && (link(draft.c_str(), file.c_str()) == 0 || errno == EEXIST);
  const std::string why = std::generic_category().message(errno);
  if (descriptor >= 0) {
    close(descriptor);
    unlink(draft.c_str());
  }
  if (is_written) return;
  throw InputError(
      fmt::format("munged does not answer here, and {} cannot be made ({}); give all "
                  "ranks one secret in {}",
                  file.string(), why, secret_variable));
}

// A prolog has no HOME.
fs::path home_folder() {
  if (!variable("HOME").empty()) return variable("HOME");
  const passwd* const user = getpwuid(geteuid());
  return user == nullptr ? "/" : user->pw_dir;
}

bool is_on_shared_disk(const fs::path& folder) {
  // NFS, Lustre, GPFS, BeeGFS, CephFS, WekaFS and PanFS.
  constexpr std::array<std::uint32_t, 7> shared{0x6969,     0x0bd00bd0, 0x47504653, 0x19830326,
                                                0x00c36400, 0x18031977, 0xaad7aaea};
  struct statfs disk {};
  return statfs(folder.c_str(), &disk) == 0 && access(folder.c_str(), W_OK) == 0 &&
         std::ranges::count(shared, static_cast<std::uint32_t>(disk.f_type)) > 0;
}

}  // namespace

JobSecret::JobSecret(const Launcher& launcher) : secret_(launcher.job) {
  const bool is_under_slurm = !variable("SLURM_JOB_ID").empty();
  // A script whose $(cat secret.txt) failed must not go on with a weaker secret.
  for (const char* name : {secret_variable, secret_file_variable}) {
    if (std::getenv(name) != nullptr && variable(name).empty())
      throw InputError(fmt::format("{} is set, but empty; give it a value, or unset it", name));
    if (!variable(name).empty()) break;
  }
  if (!variable(secret_variable).empty()) {
    source_ = Source::variable;
    secret_ = checked_secret(std::string(variable(secret_variable)), secret_variable);
  } else if (!variable(secret_file_variable).empty()) {
    source_ = Source::file;
    secret_ = read_secret(file_ = variable(secret_file_variable));
  } else if (is_under_slurm && munge_seal("")) {
    source_ = Source::munge;
  } else if (is_under_slurm && (!is_under_torchrun() || is_on_shared_disk(home_folder()))) {
    source_ = Source::home;
    file_ = home_folder() / ".commgauge-secret";
    std::error_code ignored;
    if (launcher.rank == 0 && !exists(file_, ignored)) make_secret_file(file_);
    if (launcher.rank == 0) secret_ = read_secret(file_);
    awaits_file_ = launcher.rank != 0;
  }
}

JobSecret::Ticket JobSecret::ticket() const {
  if (source_ != Source::munge) return {};
  std::string secret = random_secret();
  std::string credential = munge_seal(secret).value_or("");
  return {std::move(secret), std::move(credential)};
}

// Rank 0 has spoken, so it has made the file. NFS would remember a look that came before that.
std::string JobSecret::shared_secret() const {
  if (!awaits_file_) return secret_;
  std::error_code ignored;
  return exists(file_, ignored) ? read_secret(file_) : random_secret();
}

std::string JobSecret::secret_of(const Ticket& ticket) const {
  return source_ == Source::munge ? ticket.secret : shared_secret();
}

std::string JobSecret::secret_behind(const std::string& shown) const {
  return source_ == Source::munge ? munge_open(shown).value_or(random_secret()) : shared_secret();
}

bool JobSecret::distrusts(const Socket& line) const {
  if (source_ != Source::job_id) return false;
  const uid_t user = user_at_other_end(line).value_or(0);
  return user != 0 && user != geteuid();
}

std::string JobSecret::advice() const {
  const std::string remedy = fmt::format("give all ranks one secret in {}", secret_variable);
  switch (source_) {
    case Source::variable:
      return fmt::format("Every rank needs the same {}", secret_variable);
    case Source::file:
      return fmt::format("Every rank needs the secret that is in {} on this host", file_.string());
    case Source::munge:
      return "Every rank must run as one user and reach munged; otherwise " + remedy;
    case Source::home:
      return fmt::format(
          "munged does not answer here, so every host needs the same {}; otherwise {}",
          file_.string(), remedy);
    case Source::job_id:
      break;
  }
  return "Every rank needs the same user, and the same TORCHELASTIC_RUN_ID or SLURM_JOB_ID; "
         "otherwise " +
         remedy;
}

}  // namespace commgauge

#include "measure/coordination/mpi/mpi_control.hpp"

#include <algorithm>
#include <list>
#include <set>

#include "mpi/byte_count.hpp"
#include "mpi/waiting.hpp"

namespace commgauge {
namespace {

constexpr int pair_tag = 0;
constexpr int first_topic_tag = 101;

class MpiMessenger final : public Messenger {
 public:
  MpiMessenger(MPI_Comm comm, Topic topic)
      : comm_(comm), tag_(first_topic_tag + static_cast<int>(topic)) {}
  MpiMessenger(const MpiMessenger&) = delete;
  MpiMessenger& operator=(const MpiMessenger&) = delete;

  // A message to the unreachable never completes, and MPI may read its buffer for ever.
  ~MpiMessenger() override {
    for (MPI_Request& request : requests_) PMPI_Request_free(&request);
    static std::list<std::string> abandoned;
    abandoned.splice(abandoned.end(), sent_);
    for (Arrival& arrival : arriving_) PMPI_Request_free(&arrival.request);
    static std::list<Arrival> never_arrived;
    never_arrived.splice(never_arrived.end(), arriving_);
  }

  void send(std::span<const int> peers, std::string text) override {
    const std::string& kept = sent_.emplace_back(std::move(text));
    for (const int peer : peers) {
      MPI_Request request = MPI_REQUEST_NULL;
      COMMGAUGE_MPI(PMPI_Isend, kept.data(), static_cast<int>(kept.size()), MPI_CHAR, peer, tag_,
                    comm_, &request);
      requests_.push_back(request);
    }
  }

  std::optional<Message> receive() override {
    if (arrived_.empty()) poll();
    if (arrived_.empty()) return std::nullopt;
    Message message = std::move(arrived_.front().message);
    arrived_.pop_front();
    return message;
  }

  void flush() override {
    for (; !requests_.empty(); requests_.pop_back()) mpi::wait_politely(requests_.back());
    sent_.clear();
  }

 private:
  struct Arrival {
    Message message;
    MPI_Request request = MPI_REQUEST_NULL;
  };

  // The start of a large message may arrive, and the rest never.
  void poll() {
    MPI_Status status;
    for (int has_begun = 1; has_begun != 0;) {
      COMMGAUGE_MPI(PMPI_Iprobe, MPI_ANY_SOURCE, tag_, comm_, &has_begun, &status);
      if (has_begun != 0) start_receiving(status);
    }
    std::set<int> waiting;
    for (auto next = arriving_.begin(); next != arriving_.end();) {
      const auto arrival = next++;
      int is_whole = 0;
      if (!waiting.contains(arrival->message.from))
        COMMGAUGE_MPI(PMPI_Test, &arrival->request, &is_whole, MPI_STATUS_IGNORE);
      if (is_whole == 0) waiting.insert(arrival->message.from);
      if (is_whole != 0) arrived_.splice(arrived_.end(), arriving_, arrival);
    }
  }

  void start_receiving(MPI_Status& status) {
    int length = 0;
    COMMGAUGE_MPI(PMPI_Get_count, &status, MPI_CHAR, &length);
    auto& [message, request] = arriving_.emplace_back();
    message = {status.MPI_SOURCE, std::string(static_cast<std::size_t>(length), '\0')};
    COMMGAUGE_MPI(PMPI_Irecv, message.text.data(), length, MPI_CHAR, message.from, tag_, comm_,
                  &request);
  }

  MPI_Comm comm_;
  int tag_;
  std::list<Arrival> arriving_;
  std::list<Arrival> arrived_;
  std::list<std::string> sent_;
  std::vector<MPI_Request> requests_;
};

std::unique_ptr<Control> control_on(mpi::Communicator comm);

class MpiControl final : public Control {
 public:
  MpiControl(mpi::Communicator comm, int rank, int size)
      : Control(rank, size), comm_(std::move(comm)) {}

  [[nodiscard]] MPI_Comm comm() const { return comm_.get(); }

  void barrier() const override { COMMGAUGE_MPI(PMPI_Barrier, comm()); }

  void broadcast_bytes(std::span<std::byte> bytes) const override {
    const mpi::ByteCount all(bytes.size());
    COMMGAUGE_MPI(PMPI_Bcast, bytes.data(), all.count(), all.type(), 0, comm());
  }

  void gather_bytes(std::span<const std::byte> own, std::span<std::byte> all) const override {
    const mpi::ByteCount each(own.size());
    COMMGAUGE_MPI(PMPI_Gather, own.data(), each.count(), each.type(), all.data(), each.count(),
                  each.type(), 0, comm());
  }

  void sum(std::span<std::uint64_t> values) const override {
    COMMGAUGE_MPI(PMPI_Allreduce, MPI_IN_PLACE, values.data(), static_cast<int>(values.size()),
                  MPI_UINT64_T, MPI_SUM, comm());
  }

  void max(std::span<double> values) const override {
    COMMGAUGE_MPI(PMPI_Allreduce, MPI_IN_PLACE, values.data(), static_cast<int>(values.size()),
                  MPI_DOUBLE, MPI_MAX, comm());
  }

  void max_politely(std::span<double> values) const override {
    if (mpi::simulated) return max(values);  // SimGrid's non-blocking one sends from all to all
    MPI_Request request = MPI_REQUEST_NULL;
    COMMGAUGE_MPI(PMPI_Iallreduce, MPI_IN_PLACE, values.data(), static_cast<int>(values.size()),
                  MPI_DOUBLE, MPI_MAX, comm(), &request);
    mpi::wait_politely(request);
  }

  void max_with(int peer, std::span<double> values) const override {
    std::vector<double> theirs(values.size());
    const int count = static_cast<int>(values.size());
    COMMGAUGE_MPI(PMPI_Sendrecv, values.data(), count, MPI_DOUBLE, peer, pair_tag, theirs.data(),
                  count, MPI_DOUBLE, peer, pair_tag, comm(), MPI_STATUS_IGNORE);
    std::ranges::transform(values, theirs, values.begin(), std::ranges::max);
  }

  [[nodiscard]] std::unique_ptr<Control> split(std::optional<int> colour, int key) const override {
    MPI_Comm part = MPI_COMM_NULL;
    COMMGAUGE_MPI(MPI_Comm_split, comm(), colour.value_or(MPI_UNDEFINED), key, &part);
    return colour ? control_on(mpi::Communicator(part)) : nullptr;
  }

  [[nodiscard]] std::unique_ptr<Control> subgroup(const std::vector<int>& ranks) const override {
    MPI_Group all = MPI_GROUP_NULL;
    COMMGAUGE_MPI(MPI_Comm_group, comm(), &all);
    const mpi::Group all_owner(all);
    MPI_Group some = MPI_GROUP_NULL;
    COMMGAUGE_MPI(MPI_Group_incl, all, static_cast<int>(ranks.size()), ranks.data(), &some);
    const mpi::Group some_owner(some);
    MPI_Comm part = MPI_COMM_NULL;
    COMMGAUGE_MPI(MPI_Comm_create_group, comm(), some, 0, &part);
    return control_on(mpi::Communicator(part));
  }

  [[nodiscard]] std::unique_ptr<Messenger> messenger(Topic topic) const override {
    return std::make_unique<MpiMessenger>(comm(), topic);
  }

 private:
  mpi::Communicator comm_;
};

std::unique_ptr<Control> control_on(mpi::Communicator comm) {
  int rank = 0;
  int size = 0;
  COMMGAUGE_MPI(MPI_Comm_set_errhandler, comm.get(), MPI_ERRORS_RETURN);
  COMMGAUGE_MPI(MPI_Comm_rank, comm.get(), &rank);
  COMMGAUGE_MPI(MPI_Comm_size, comm.get(), &size);
  return std::make_unique<MpiControl>(std::move(comm), rank, size);
}

}  // namespace

std::unique_ptr<Control> mpi_world() {
  return control_on(mpi::Communicator::borrow(MPI_COMM_WORLD));
}

MPI_Comm communicator_of(const Control& control) {
  return dynamic_cast<const MpiControl&>(control).comm();
}

}  // namespace commgauge

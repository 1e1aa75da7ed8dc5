#include "measure/coordination/mpi/mpi_control.hpp"

#include <algorithm>
#include <list>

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
    int arrived = 0;
    MPI_Status status;
    COMMGAUGE_MPI(PMPI_Iprobe, MPI_ANY_SOURCE, tag_, comm_, &arrived, &status);
    if (arrived == 0) return std::nullopt;
    int length = 0;
    COMMGAUGE_MPI(PMPI_Get_count, &status, MPI_CHAR, &length);
    Message message{status.MPI_SOURCE, std::string(static_cast<std::size_t>(length), '\0')};
    COMMGAUGE_MPI(PMPI_Recv, message.text.data(), length, MPI_CHAR, message.from, tag_, comm_,
                  MPI_STATUS_IGNORE);
    return message;
  }

  void flush() override {
    for (; !requests_.empty(); requests_.pop_back()) mpi::wait_politely(requests_.back());
    sent_.clear();
  }

 private:
  MPI_Comm comm_;
  int tag_;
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

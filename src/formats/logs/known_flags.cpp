#include "formats/logs/known_flags.hpp"

#include "formats/text/harmless.hpp"
#include "results/text.hpp"

namespace commgauge {
namespace {

// Each is a list of words. Flags stand without their dashes.
struct KnownFlags {
  std::string_view flags;
  std::string_view values;  // beside numbers and sizes
  std::string_view device_flags;
  std::string_view operands;  // that may stand alone
};

constexpr KnownFlags of_launchers{
    .flags =
        "n np N c g G T a r p ntasks nodes ntasks-per-node tasks-per-node cpus-per-task gpus "
        "gpus-per-node gpus-per-task ppn npernode perhost pernode map-by bind-to cpu-bind "
        "gpu-bind mpi exclusive oversubscribe nrs rs_per_host tasks_per_rs pes pes-per-node",
    .values =
        "node slot core cores socket numa hwthread ppr pe span none closest pmix pmi2 "
        "pmix_v3 pmix_v4",
    .operands = "run"};

// nccl-tests, OSU, IMB, perftest and nvbandwidth.
constexpr KnownFlags of_benchmarks{
    .flags =
        "a b c d e f g i l m n o p q r s t v w x z C D F G I M N R S T W "
        "minbytes maxbytes stepbytes stepfactor ngpus nthreads iters warmup_iters agg_iters "
        "check op datatype root blocking cudagraph average parallel_init report_cputime "
        "local_register timeout message-size iterations warmup full window-size in-place "
        "accelerator validation type msglog iter npmin time size all duration qp mtu "
        "ib-dev ib-port gid-index connection tx-depth bidirectional report_gbits "
        "report-cycles use_cuda use_rocm bufferSize testSamples testcase",
    .values =
        "all sum prod min max avg int8 uint8 int32 uint32 int64 uint64 half float double "
        "bfloat16 cuda rocm managed single multiple rc uc ud dc",
    .device_flags = "d ib-dev",
    .operands =
        "d h md mh pingpong pingping sendrecv exchange allreduce reduce reduce_scatter "
        "allgather allgatherv gather scatter alltoall alltoallv bcast barrier uniband biband"};

// What Open MPI's -x passes on: "NCCL_ALGO", or "NCCL_ALGO=Ring".
bool is_known_export(std::string_view word) {
  constexpr std::string_view names =
      "NCCL_ALGO NCCL_PROTO NCCL_DEBUG NCCL_BUFFSIZE NCCL_CROSS_NIC NCCL_IB_DISABLE "
      "NCCL_IB_GID_INDEX "
      "NCCL_IB_HCA NCCL_IB_PKEY NCCL_IB_QPS_PER_CONNECTION NCCL_IB_SL NCCL_IB_TC NCCL_IB_TIMEOUT "
      "NCCL_MAX_NCHANNELS NCCL_MIN_NCHANNELS NCCL_NET_GDR_LEVEL NCCL_NVLS_ENABLE NCCL_P2P_DISABLE "
      "NCCL_P2P_LEVEL NCCL_SHM_DISABLE NCCL_SOCKET_IFNAME UCX_NET_DEVICES UCX_TLS "
      "CUDA_VISIBLE_DEVICES";
  constexpr std::string_view values =
      "ring tree collnet collnetdirect collnetchain nvls nvlstree pat ll ll128 simple allreduce "
      "allgather reducescatter broadcast reduce version warn info trace loc nvl pix pxb phb sys "
      "mlx5 ib eth lo all rc rc_x dc dc_x ud ud_x tcp sm shm self cuda cuda_copy cuda_ipc gdr_copy";
  const Words parts = split_words(word, "=,;:^");
  return !parts.empty() && is_one_of(parts[0], names) &&
         std::all_of(parts.begin() + 1, parts.end(), [&](std::string_view part) {
           return holds_only_quantities(part, values) ||
                  (part.size() <= 12 && is_numbered_name(part));
         });
}

void keep_known(const Words& words, const KnownFlags& known, std::vector<std::string>& kept) {
  std::string_view last_flag;  // if it is known, and may take the next word
  const auto is_value = [&](std::string_view flag, std::string_view value) {
    return holds_only_quantities(value, known.values) ||
           (is_one_of(flag, known.device_flags) && value.size() <= 12 && is_numbered_name(value));
  };
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::string_view word = words[i];
    const std::string_view open_flag = std::exchange(last_flag, {});
    if (word == "-x" && i + 1 < words.size() && is_known_export(words[i + 1])) {
      kept.emplace_back(word);
      kept.emplace_back(words[++i]);
      continue;
    }
    bool is_known = false;
    if (word.size() > 1 && word[0] == '-') {
      // "-n", "-n4" or "--ntasks=4".
      const std::string_view rest = word.substr(word[1] == '-' ? 2 : 1);
      const bool is_glued = rest.size() > 1 && is_digit(rest[1]);
      const std::string_view flag = rest.substr(0, is_glued ? 1 : rest.find('='));
      is_known =
          is_one_of(flag, known.flags) &&
          is_value(flag, rest.substr(std::min(flag.size() + (is_glued ? 0 : 1), rest.size())));
      if (is_known && flag == rest) last_flag = flag;
    } else {
      is_known = (!open_flag.empty() && is_value(open_flag, word)) ||
                 is_one_of(lower_case(word), known.operands);
    }
    if (is_known || kept.back() != "...") kept.emplace_back(is_known ? word : "...");
  }
}

}  // namespace

void keep_launcher_flags(const Words& flags, std::vector<std::string>& kept) {
  keep_known(flags, of_launchers, kept);
}

void keep_benchmark_flags(const Words& flags, std::vector<std::string>& kept) {
  keep_known(flags, of_benchmarks, kept);
}

}  // namespace commgauge

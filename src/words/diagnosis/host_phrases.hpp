// What the files behind host_words.hpp share.
#pragma once

#include "analysis/diagnose/facts/host_facts.hpp"

namespace commgauge {

// None has a full stop but the next step.
struct CauseWords {
  std::string summary;
  std::string evidence;
  std::string next_step;
};
CauseWords words_for_cause(const KnownCause& cause);

// These three give whole sentences.
std::string describe_caution(const Caution& caution);
// "Unset or correct NCCL_IB_DISABLE=1.", if there are any settings.
std::string unset_or(const EnvSettings& settings, const std::string& otherwise);
// "Give the job libibverbs ...", for NCCL on sockets.
std::string way_back_to_rdma(const EnvSettings& settings);

// " over eth0", or nothing.
std::string over_interfaces(const Names& interfaces);
// "local ranks 0-1 share mlx5_0".
std::string describe_sharing(const NicSharing& sharing);
// "its 8 ranks found", and then how many, and why no more.
std::string describe_gpu_search(const GpuSearch& search, const std::string& found);
// "the rate of the ports in use, such as mlx5_0".
std::string describe_rate_source(const PortRateSource& source);

// A cause's summary, for the middle of a sentence. Most begin with a name, which keeps its case.
std::string with_small_article(std::string summary);

}  // namespace commgauge

#include "analysis/plan/search.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <climits>
#include <cmath>
#include <numeric>

#include "commgauge/error.hpp"

namespace commgauge {
namespace {

constexpr int most_chunks = 8;
constexpr int most_micro_batch = 256;
// Shorter pieces of a sequence leave nothing for the ring's traffic to hide behind.
constexpr int least_context_tokens = 512;

// The pinned value if it divides `number`, or else all that do, up to `most`.
std::vector<int> divisors_of(int number, std::optional<int> pin, int most = INT_MAX) {
  if (pin) return number % *pin == 0 ? std::vector{*pin} : std::vector<int>();
  std::vector<int> found;
  for (int i = 1; i <= number / i; ++i) {
    if (number % i != 0) continue;
    found.push_back(i);
    if (i != number / i) found.push_back(number / i);
  }
  std::erase_if(found, [&](int divisor) { return divisor > most; });
  std::ranges::sort(found);
  return found;
}

void require_sound_pins(const TrainingJob& job, const Pins& pins) {
  const ModelShape& model = job.model;
  const auto divides = [](std::optional<int> pin, int number) {
    return number % pin.value_or(1) == 0;
  };
  for (const auto& [flag, pin] : {std::pair("--dp", pins.dp),
                                  {"--tp", pins.tp},
                                  {"--pp", pins.pp},
                                  {"--cp", pins.cp},
                                  {"--ep", pins.ep}}) {
    if (!divides(pin, job.gpus()))
      throw InputError(fmt::format("{} {} does not divide the {} GPUs", flag, *pin, job.gpus()));
  }
  if (!divides(pins.tp, model.heads))
    throw InputError(fmt::format("--tp {} does not divide the model's {} attention heads", *pins.tp,
                                 model.heads));
  for (const auto& [flag, pin] :
       {std::pair("--dp", pins.dp), {"--micro-batch", pins.micro_batch}}) {
    if (!divides(pin, job.global_batch))
      throw InputError(fmt::format("{} {} does not divide the {} sequences of --batch", flag, *pin,
                                   job.global_batch));
  }
  if (!divides(pins.cp, job.seq))
    throw InputError(
        fmt::format("--cp {} does not divide the {} tokens of --seq", *pins.cp, job.seq));
  if (pins.ep > 1 && model.moe_layers == 0)
    throw InputError("--ep needs a mixture-of-experts model, and this model has no experts");
  if (!divides(pins.ep, model.experts))
    throw InputError(
        fmt::format("--ep {} does not divide the model's {} experts", *pins.ep, model.experts));
  if (pins.pp > model.layers)
    throw InputError(
        fmt::format("--pp asks for more pipeline stages than the model's {} layers", model.layers));
  if (pins.chunks > 1 && pins.schedule == PipelineSchedule::one_f_one_b)
    throw InputError("--chunks needs --schedule interleaved");
}

struct Candidate {
  ParallelLayout layout;
  double us = 0;
};

// Of two that are as fast, the one that saves less memory has fewer ways to go wrong.
bool is_faster(const Candidate& a, const Candidate& b) {
  return std::tuple(a.us, a.layout.zero, a.layout.recompute) <
         std::tuple(b.us, b.layout.zero, b.layout.recompute);
}

class Search {
 public:
  Search(const TrainingJob& job, const Pins& pins, const Estimator& estimator, std::size_t most)
      : job_(job), pins_(pins), estimator_(estimator), most_(most) {}

  Plan run() {
    const ModelShape& model = job_.model;
    ParallelLayout layout = pins_.rest;
    // Heads for keys are copied where they are too few, which only a pin asks for.
    for (const int tp :
         divisors_of(std::gcd(job_.gpus(), pins_.tp ? model.heads : model.kv_heads), pins_.tp)) {
      for (const int pp : divisors_of(job_.gpus() / tp, pins_.pp, model.layers)) {
        const int replicas = job_.gpus() / tp / pp;
        for (const int cp : divisors_of(std::gcd(replicas, job_.seq), pins_.cp,
                                        std::max(job_.seq / least_context_tokens, 1))) {
          // The ring gives each GPU a piece from either end of the sequence.
          if ((cp > 1 && job_.seq / cp % 2 != 0) || job_.global_batch % (replicas / cp) != 0 ||
              pins_.dp.value_or(replicas / cp) != replicas / cp)
            continue;
          for (const int ep :
               divisors_of(std::gcd(replicas, std::max(model.experts, 1)), pins_.ep)) {
            std::tie(layout.dp, layout.tp, layout.pp, layout.cp, layout.ep) =
                std::tuple(replicas / cp, tp, pp, cp, ep);
            try_cut(layout);
          }
        }
      }
    }
    return conclude();
  }

 private:
  [[nodiscard]] std::vector<int> chunk_counts(const ParallelLayout& layout) const {
    std::vector<int> counts = divisors_of(1, pins_.chunks);
    // The embedding and the output layer may each take the place of a layer.
    for (const int places : {job_.model.layers, job_.model.layers + 2}) {
      if (layout.pp == 1 || places % layout.pp != 0 ||
          pins_.schedule == PipelineSchedule::one_f_one_b)
        continue;
      for (const int chunks : divisors_of(places / layout.pp, pins_.chunks, most_chunks)) {
        if (std::ranges::count(counts, chunks) == 0) counts.push_back(chunks);
      }
    }
    if (pins_.schedule == PipelineSchedule::interleaved) std::erase(counts, 1);
    return counts;
  }

  void try_cut(ParallelLayout layout) {
    std::vector<Candidate> found;
    for (const int chunks : chunk_counts(layout)) {
      layout.chunks = chunks;
      layout.schedule = chunks > 1 ? PipelineSchedule::interleaved : PipelineSchedule::one_f_one_b;
      // A pipeline would gather its shards again for every micro-batch, and one replica has none.
      const int highest = layout.dp * layout.cp == 1                                  ? 0
                          : layout.pp > 1 && pins_.framework != Framework::torchtitan ? 1
                                                                                      : 3;
      for (layout.zero = pins_.zero.value_or(0); layout.zero <= pins_.zero.value_or(highest);
           ++layout.zero) {
        for (const Recompute recompute : {Recompute::none, Recompute::selective, Recompute::full}) {
          layout.recompute = recompute;
          // FlashAttention keeps no scores, so doing them again saves nothing.
          if (pins_.recompute ? recompute != pins_.recompute
                              : recompute == Recompute::selective && layout.flash)
            continue;
          if (!pins_.framework || !lack_of(*pins_.framework, job_.model, layout))
            try_micro_batches(layout, found);
        }
      }
    }
    if (found.empty()) return;
    std::ranges::stable_sort(found, is_faster);
    firsts_.push_back(found[0]);
    if (firsts_.size() <= most_) seconds_.insert(seconds_.end(), found.begin() + 1, found.end());
  }

  void try_micro_batches(ParallelLayout layout, std::vector<Candidate>& found) {
    for (const int micro_batch :
         divisors_of(job_.global_batch / layout.dp, pins_.micro_batch, most_micro_batch)) {
      layout.micro_batch = micro_batch;
      if (layout.chunks > 1 && job_.global_batch / layout.dp / micro_batch % layout.pp != 0)
        continue;
      // With a common factor moved into DP, each GPU has the same tokens and no ring to wait for.
      if (std::gcd(layout.cp, micro_batch) > 1 && !pins_.cp && !pins_.dp && !pins_.micro_batch)
        continue;
      ++plan_.tried;
      const Stages stages = stages_of(job_, layout, estimator_.conditions().tuning);
      const MemoryUse memory = memory_of(job_, layout, stages);
      if (!memory.fits()) {
        if (memory.total() < least_bytes_)
          std::tie(least_bytes_, smallest_) = std::pair(memory.total(), layout);
        return;
      }
      ++plan_.fitting;
      found.push_back({layout, estimator_.step_us(job_, layout, stages)});
    }
  }

  Plan conclude() {
    if (plan_.tried == 0) {
      const int gpus = job_.gpus();
      throw InputError(fmt::format(
          "no layout is possible with {} GPUs and a batch of {}. DP x CP x TP x PP must equal the "
          "number of GPUs, and --batch must be a multiple of DP x micro-batch{}{}",
          gpus, job_.global_batch,
          job_.global_batch % gpus == 0 ? ""
                                        : fmt::format(". A --batch of {} would suit every DP",
                                                      (job_.global_batch / gpus + 1) * gpus),
          pins_.chunks > 1 || pins_.schedule == PipelineSchedule::interleaved
              ? ". For an interleaved schedule, the number of micro-batches must be a multiple of "
                "PP, and the number of layers (or that number plus 2) a multiple of PP x chunks"
          : pins_.framework ? ". --framework also rules out the layouts that it cannot run"
                            : ""));
    }
    std::ranges::stable_sort(firsts_, is_faster);
    std::ranges::stable_sort(seconds_, is_faster);
    firsts_.insert(firsts_.end(), seconds_.begin(), seconds_.end());
    firsts_.resize(std::min(firsts_.size(), most_));
    std::ranges::stable_sort(firsts_, is_faster);
    if (firsts_.empty()) firsts_.push_back({smallest_});
    for (const Candidate& candidate : firsts_)
      plan_.layouts.push_back(estimator_.estimate(job_, candidate.layout));
    plan_.job = job_;
    return std::move(plan_);
  }

  const TrainingJob& job_;
  const Pins& pins_;
  const Estimator& estimator_;
  std::size_t most_;
  std::vector<Candidate> firsts_;
  std::vector<Candidate> seconds_;  // needed only if the cuts are few
  ParallelLayout smallest_;
  double least_bytes_ = HUGE_VAL;
  Plan plan_;
};

}  // namespace

Plan search_layouts(const TrainingJob& job, const Pins& pins, const Estimator& estimator,
                    std::size_t most) {
  require_sound_pins(job, pins);
  return Search(job, pins, estimator, most).run();
}

}  // namespace commgauge

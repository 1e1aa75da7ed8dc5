// The cost model, for the many layouts that ask it the same.
#pragma once

#include <map>
#include <tuple>

#include "commgauge/prediction.hpp"
#include "training/gpus.hpp"

namespace commgauge {

class Prices {
 public:
  // What neither `model` nor `rates` covers gets the GPU's usual links, and a warning that says so.
  Prices(CostModel model, const LinkRates& rates) : model_(std::move(model)), rates_(rates) {}

  // It stays valid as long as this does.
  const Estimate& of(const GpuType& gpu, int per_node, Operation op, const Shape& shape,
                     double bytes, double network_scale);

 private:
  [[nodiscard]] std::optional<Estimate> by_model(Operation op, const Shape& shape, Bytes bytes,
                                                 double network_scale) const;
  [[nodiscard]] Estimate by_usual_links(const GpuType& gpu, int per_node, Operation op,
                                        const Shape& shape, Bytes bytes,
                                        double network_scale) const;

  CostModel model_;
  LinkRates rates_;
  std::map<std::tuple<Bytes, Operation, int, int, int, int, double, double, double>, Estimate>
      known_;
};

}  // namespace commgauge

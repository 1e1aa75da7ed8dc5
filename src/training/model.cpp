#include "training/model.hpp"

namespace commgauge {
namespace {

double in_layers(const ModelShape& model, double experts) {
  double sum = 0;
  for (const Weights& weights : weights_of(model))
    sum += weights.inputs * weights.outputs * weights.share * (weights.is_routed ? experts : 1);
  return sum * model.layers;
}

double outside_layers(const ModelShape& model) {
  return model.hidden * (model.vocab * (model.tied ? 1.0 : 2.0) + model.positions) +
         model.other_parameters;
}

}  // namespace

std::vector<Weights> weights_of(const ModelShape& model) {
  using Split = Weights::Split;
  const double hidden = model.hidden;
  const double heads = model.heads;
  const double keys = model.key_size();
  const double values = model.value_size();
  std::vector<Weights> all{{heads * values, hidden, Split::inputs}};
  if (model.kv_rank > 0) {
    all.push_back(
        {hidden, static_cast<double>(model.q_rank + model.kv_rank + model.rope_dim), Split::none});
    all.push_back({model.q_rank > 0 ? model.q_rank : hidden, heads * keys});
    all.push_back({static_cast<double>(model.kv_rank), heads * (keys - model.rope_dim + values)});
  } else {
    all.push_back({hidden, heads * keys + model.kv_heads * (keys + values)});
  }
  const auto add_mlp = [&](double width, double share, bool is_routed) {
    if (width == 0 || share == 0) return;
    all.push_back({hidden, width * (model.gated ? 2 : 1), Split::outputs, share, is_routed});
    all.push_back({width, hidden, Split::inputs, share, is_routed});
  };
  const double sparse = static_cast<double>(model.moe_layers) / model.layers;
  add_mlp(model.ffn, 1 - sparse, false);
  add_mlp(model.shared_ffn, sparse, false);
  add_mlp(model.expert_ffn, sparse, true);
  if (sparse > 0) all.push_back({hidden, static_cast<double>(model.experts), Split::none, sparse});
  return all;
}

double parameters_of(const ModelShape& model) {
  return in_layers(model, model.experts) + outside_layers(model);
}

double active_parameters_of(const ModelShape& model) {
  return in_layers(model, model.experts_per_token) + outside_layers(model);
}

double attended_keys(const ModelShape& model, int seq) {
  const double reach = model.window > 0 && model.window < seq ? model.window : seq;
  return reach * (1 - reach / seq / 2);
}

double flops_per_token(const ModelShape& model, int seq) {
  const double attention = attended_keys(model, seq) * model.layers * model.heads *
                           (model.key_size() + model.value_size());
  return 6 * (in_layers(model, model.experts_per_token) +
              static_cast<double>(model.vocab) * model.hidden + attention);
}

}  // namespace commgauge

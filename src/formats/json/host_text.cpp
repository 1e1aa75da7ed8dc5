#include "formats/json/host_text.hpp"

#include "formats/json/json_mapping.hpp"

namespace commgauge {

std::string json_of(const Hardware& hardware) { return to_text(encode(hardware)); }

std::string json_of(const RankInfo& rank) { return to_text(encode(rank)); }

RankInfo rank_from_json(const std::string& text) {
  RankInfo rank;
  decode(Json::parse(text), rank);
  return rank;
}

}  // namespace commgauge

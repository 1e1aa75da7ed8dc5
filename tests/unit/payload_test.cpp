#include <gtest/gtest.h>

#include <random>

#include "commgauge/names.hpp"
#include "doubles/reduce.hpp"
#include "payload/content.hpp"

namespace commgauge::payload {
namespace {

doubles::Block filled(const Content& content, std::size_t bytes) {
  doubles::Block block(bytes);
  fill(block.data(), bytes, content);
  return block;
}

TEST(Payload, ReductionsAreExactForEveryTypeAndOperatorInAnyOrder) {
  std::mt19937 random(7);
  for (const int ranks : {1, 2, 3, 7, 8, 9, 33, 300, 2500}) {
    for (std::size_t t = 0; t <= static_cast<std::size_t>(DataType::float64); ++t) {
      for (std::size_t r = 0; r <= static_cast<std::size_t>(Reduction::avg); ++r) {
        const auto type = static_cast<DataType>(t);
        const auto reduction = static_cast<Reduction>(r);
        const std::size_t bytes = 37 * size_of(type);
        std::vector<doubles::Block> inputs;
        inputs.reserve(static_cast<std::size_t>(ranks));
        for (int rank = 0; rank < ranks; ++rank)
          inputs.push_back(filled(operand(5, type, reduction, rank, ranks), bytes));
        std::ranges::shuffle(inputs, random);
        ASSERT_EQ(doubles::reduce(inputs, type, reduction),
                  filled(result_of(operand(5, type, reduction, 0, ranks), 0), bytes))
            << name_of(type) << " " << name_of(reduction) << " on " << ranks;
      }
    }
  }
}

TEST(Payload, ALostRankChangesTheResult) {
  for (const Reduction reduction :
       {Reduction::sum, Reduction::prod, Reduction::min, Reduction::max}) {
    std::vector<doubles::Block> inputs;
    for (int rank = 1; rank < 16; ++rank)
      inputs.push_back(filled(operand(1, DataType::half, reduction, rank, 16), 512));
    EXPECT_NE(doubles::reduce(inputs, DataType::half, reduction),
              filled(result_of(operand(1, DataType::half, reduction, 0, 16), 0), 512));
  }
}

TEST(Payload, AnyFlippedBitIsFoundAtItsOffset) {
  std::mt19937 random(8);
  for (int trial = 0; trial < 500; ++trial) {
    const Content content = message(random(), 3, 1);
    doubles::Block block = filled(content, random() % 100 + 1);
    ASSERT_EQ(first_difference(block.data(), block.size(), content), no_difference);
    const std::size_t offset = random() % block.size();
    block[offset] ^= static_cast<unsigned char>(1U << (random() % 8));
    ASSERT_EQ(first_difference(block.data(), block.size(), content), offset);
  }
}

TEST(Payload, MessagesDependOnRoundSourceAndStream) {
  const doubles::Block block = filled(message(1, 1, 1), 8);
  for (const Content& other :
       {message(2, 1, 1), message(1, 2, 1), message(1, 1, 2), poison_for(message(1, 1, 1))}) {
    EXPECT_NE(filled(other, 8), block);
  }
}

TEST(SmallFloats, MatchTheStandardsBitPatterns) {
  EXPECT_EQ(to_half(1), 0x3c00);
  EXPECT_EQ(to_half(-2), 0xc000);
  EXPECT_EQ(to_half(65504), 0x7bff);
  EXPECT_EQ(to_half(1.0F / 3), 0x3555);
  EXPECT_EQ(to_half(2049), to_half(2048));
  EXPECT_EQ(to_bfloat16(3.14159F), 0x4049);
  for (std::uint16_t bits = 0; bits < 0x7c00; ++bits) ASSERT_EQ(to_half(from_half(bits)), bits);
}

}  // namespace
}  // namespace commgauge::payload

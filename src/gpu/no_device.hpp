// It needs none of CUDA's headers, so that a build without them can catch it.
#pragma once

#include "commgauge/error.hpp"

namespace commgauge::gpu {

// The driver works, but shows this process no GPU.
class NoDevice : public Unavailable {
 public:
  using Unavailable::Unavailable;
};

}  // namespace commgauge::gpu

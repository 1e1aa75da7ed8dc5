// gzip, zstd, xz, bzip2, zip and tar. It is a library of its own, so that programs which link the
// formats need no libarchive.
#pragma once

#include "commgauge/formats.hpp"

namespace commgauge {

// For one input, with all that is inside it.
struct ArchiveLimits {
  Bytes bytes = 2 * gibibyte;
  std::size_t files = 200'000;
  int depth = 4;
};

// For InputOptions::unpack. Nothing is written to disk. Its errors are InputError.
Unpack unpacker(ArchiveLimits limits = {});

}  // namespace commgauge

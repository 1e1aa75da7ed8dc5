# Builds and runs commgauge without root; see docs/reference/installing.md.
name: commgauge
channels:
  - conda-forge
dependencies:
  - c-compiler
  - cxx-compiler
  # nvcc refuses a GCC that is newer than itself, and every CUDA since 12.0 accepts this one.
  - gxx=12
  - cmake
  - ninja
  - openmpi>=5
  - cli11
  - fmt
  - libarchive
  - libboost-headers
  - libhwloc
  - nlohmann_json
  - yaml
  - zlib

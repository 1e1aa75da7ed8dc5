# Builds and runs commgauge without root; see docs/reference/installing.md.
name: commgauge
channels:
  - conda-forge
dependencies:
  - c-compiler
  - cxx-compiler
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

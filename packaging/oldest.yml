# The oldest compiler and libraries that cmake/Dependencies.cmake accepts, as far as conda-forge
# has them. `scripts/test-install.sh oldest` builds with these.
channels:
  - conda-forge
dependencies:
  - gcc_linux-64=11
  - gxx_linux-64=11
  - sysroot_linux-64=2.28
  - boost-cpp=1.66
  - cli11=2.3.1
  - fmt=8.1
  - libarchive=3.3.3
  - libhwloc=2.0
  - mpich
  - ninja
  - nlohmann_json=3.9
  - yaml=0.1.7
  - zlib=1.2.11

# A conda package of the checkout that holds this file; see docs/reference/installing.md.
package:
  name: commgauge
  version: 0.2.0

source:
  path: ../..

build:
  number: 0
  string: ${{ mpi }}_h${{ hash }}_0
  skip: not linux
  script:
    # The package would otherwise depend on whether the build host happens to have CUDA or Gloo.
    - cmake -B build-package -G Ninja $CMAKE_ARGS -DCOMMGAUGE_CUDA=OFF -DCOMMGAUGE_GLOO=OFF
      -DCMAKE_INSTALL_PREFIX="$PREFIX" -DMPI_C_COMPILER="$PREFIX/bin/mpicc"
    - cmake --build build-package --parallel "$CPU_COUNT"
    - cmake --install build-package

requirements:
  build:
    - ${{ compiler('c') }}
    - ${{ compiler('cxx') }}
    - ${{ stdlib('c') }}
    - cmake >=3.22
    - ninja
  host:
    - ${{ mpi }}
    - cli11 >=2.1
    - fmt >=8.1
    - libarchive >=3.3.3
    - libboost-headers
    - libhwloc >=2
    - nlohmann_json >=3.9
    - yaml
    - zlib

tests:
  - script:
      - commgauge diagnose "$PREFIX/share/doc/commgauge/examples/healthy.json"

about:
  summary: Measures and diagnoses the network of an MPI or GPU cluster
  license: MIT
  license_file: LICENSE

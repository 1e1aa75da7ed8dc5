cmake_minimum_required(VERSION 3.22)
project(verdict LANGUAGES CXX)

find_package(commgauge REQUIRED COMPONENTS analysis)
add_executable(verdict verdict.cpp)
target_link_libraries(verdict PRIVATE commgauge::analysis commgauge::formats)

cmake_minimum_required(VERSION 3.22)
project(bfs LANGUAGES CXX)

find_package(commgauge REQUIRED)
add_executable(bfs bfs.cpp)
target_link_libraries(bfs PRIVATE commgauge::mailbox)

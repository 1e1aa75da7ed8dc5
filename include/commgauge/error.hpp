#pragma once

#include <stdexcept>

namespace commgauge {

// The user can fix this: a bad flag, a bad launch or unreadable input. The message says how.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Something that a measurement needs is missing here, such as a GPU driver.
class Unavailable : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace commgauge

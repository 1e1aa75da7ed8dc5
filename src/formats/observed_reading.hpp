#pragma once

#include "commgauge/formats.hpp"

namespace commgauge {

// Tells the observer of `options`, if there is one, that these inputs are read while it lives.
class ObservedReading {
 public:
  ObservedReading(const std::vector<std::string>& inputs, const InputOptions& options)
      : observer_(options.observer) {
    if (observer_ != nullptr) observer_->begin(inputs);
  }
  ObservedReading(const ObservedReading&) = delete;
  ObservedReading& operator=(const ObservedReading&) = delete;
  ~ObservedReading() {
    if (observer_ != nullptr) observer_->end();
  }

 private:
  ReadObserver* observer_;
};

}  // namespace commgauge

#pragma once

#include <array>
#include <bandit_pca/core/learner.hpp>
#include <bandit_pca/detector/detector.hpp>

namespace bandit_pca::detail {

/// The readings that a `Detector` has yet to settle, each with the `Record` of its probe.
template <std::semiregular Record>
class HeldReadings {
 public:
  [[nodiscard]] bool empty() const { return count_ == 0; }
  void clear() { count_ = 0; }

  /// Acts on the verdict on one more reading. `use` gets each that is sound, in order.
  template <std::invocable<const Record&, double> Use>
  void settle(Detector::Verdict verdict, const Record& record, double loss, Use use) {
    readings_[count_++] = {record, loss};
    if (verdict == Detector::Verdict::hold && count_ < readings_.size()) return;
    const std::size_t sound = verdict == Detector::Verdict::use ? count_ : 0;
    count_ = 0;
    for (std::size_t k = 0; k < sound; ++k) use(readings_[k].record, readings_[k].loss);
  }

  /// So that the learner can check what was loaded.
  template <std::invocable<const Record&> Visit>
  void for_each(Visit visit) const {
    for (std::size_t k = 0; k < count_; ++k) visit(readings_[k].record);
  }

 private:
  struct Reading {
    Record record;
    double loss = 0;
  };

  friend class Archive;
  void fields(Archive& archive) {
    archive(count_);
    archive.require(count_ < readings_.size());
    for (std::size_t k = 0; k < count_; ++k) {
      archive(readings_[k].record, readings_[k].loss);
      archive.require(std::abs(readings_[k].loss) <= max_loss);
    }
  }

  std::array<Reading, Detector::most_held + 1> readings_{};
  std::size_t count_ = 0;
};

}  // namespace bandit_pca::detail

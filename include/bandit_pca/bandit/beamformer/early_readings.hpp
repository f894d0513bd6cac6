#pragma once

#include <bandit_pca/beam/hardware.hpp>
#include <optional>

namespace bandit_pca::detail {

/// The first patterns and readings of a small array, from its warm-up on.
class EarlyReadings {
 public:
  /// `JointFit` takes O(d³), and gains less the larger d is.
  static constexpr Index most_elements = 64;

  explicit EarlyReadings(Index dimension)
      : patterns_(
            dimension <= most_elements ? dimension : 0,
            dimension <= most_elements ? (std::min)(32 * dimension, most_entries / dimension) : 0),
        losses_(patterns_.cols()) {
    patterns_.setZero();
  }

  void restart(std::int64_t first_probe) {
    first_probe_ = first_probe;
    size_ = 0;
    complete_ = patterns_.size() > 0;
    std::fill(losses_.begin(), losses_.end(), std::nullopt);
  }

  /// Probes come in the order of their numbers.
  template <ComplexScalar Scalar>
  void add_pattern(std::int64_t probe, const Vector<Scalar>& pattern, double scale) {
    const std::int64_t place = probe - first_probe_;
    if (!complete_ || place < 0 || place >= patterns_.cols()) return;
    size_ = (std::max<Index>)(size_, place + 1);
    for (Index k = 0; k < pattern.size(); ++k)
      patterns_(k, place) = std::complex<float>(Complex(pattern[k]) / scale);
  }

  /// More are kept if they are `lasting`: where a block alone makes little of its readings.
  void add_loss(std::int64_t probe, double loss, bool lasting) {
    const Index usual = (std::min<Index>)(8 * patterns_.rows() + 16, 256);
    if (holds(probe) && (lasting || probe - first_probe_ < usual)) {
      losses_[probe - first_probe_] = loss;
    } else if (probe >= first_probe_) {
      close();
    }
  }

  void drop(std::int64_t probe) {
    if (holds(probe)) losses_[probe - first_probe_].reset();
  }

  /// Later readings will not go with these.
  void close() { complete_ = false; }

  /// Whether these are all the readings since the warm-up.
  [[nodiscard]] bool complete() const { return complete_; }
  [[nodiscard]] Index size() const { return size_; }
  [[nodiscard]] Complex setting(Index k, Index probe) const { return Complex(patterns_(k, probe)); }
  [[nodiscard]] std::optional<double> loss(Index probe) const { return losses_[probe]; }

 private:
  /// Of all the patterns. A fit takes time in proportion.
  static constexpr Index most_entries = Index{1} << 15;

  [[nodiscard]] bool holds(std::int64_t probe) const {
    return complete_ && probe >= first_probe_ && probe - first_probe_ < size_;
  }

  friend class Archive;
  void fields(Archive& archive) {
    archive(first_probe_, complete_);
    archive.require(is_count(first_probe_) && (!complete_ || patterns_.size() > 0));
    if (!complete_) return;
    Index rows = patterns_.rows();
    archive(rows);
    archive.columns(patterns_, size_);
    archive.require(rows == patterns_.rows() && size_ <= std::ssize(losses_));
    archive.range(losses_.data(), size_);
  }

  Matrix<std::complex<float>> patterns_;
  std::vector<std::optional<double>> losses_;
  std::int64_t first_probe_ = 0;
  Index size_ = 0;
  bool complete_ = false;
};

}  // namespace bandit_pca::detail

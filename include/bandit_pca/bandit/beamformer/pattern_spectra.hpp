#pragma once

#include <bandit_pca/beam/aperture.hpp>

namespace bandit_pca::detail {

/// The spectra of the patterns that were played. Every step of a fit needs them all, so the first
/// are kept.
class PatternSpectra {
 public:
  /// Of column `number` of `patterns`, which never changes. It holds until the next call.
  const Aperture::Field& of(const Aperture& aperture, const Matrix<std::complex<float>>& patterns,
                            Index number) {
    if (number >= most_numbers / aperture.waves())
      return last_ = aperture.spectrum(patterns.col(number));
    if (number >= std::ssize(kept_)) kept_.resize(number + 1);
    if (kept_[number].size() == 0) kept_[number] = aperture.spectrum(patterns.col(number));
    return kept_[number];
  }

 private:
  /// More saves time on a large grid, and takes more memory.
  static constexpr Index most_numbers = Index{1} << 22;

  std::vector<Aperture::Field> kept_;
  Aperture::Field last_;
};

}  // namespace bandit_pca::detail

#pragma once

#include <zlib.h>
#include <bandit_pca/core/arguments.hpp>
#include <cstdint>
#include <memory>

namespace bench {

/// Where Debian's `dataset-fashion-mnist` puts the training images (Xiao, Rasul and Vollgraf 2017).
inline constexpr const char* fashion_mnist_path =
    "/usr/share/datasets/fashion-mnist/train-images-idx3-ubyte.gz";

/// The first `count` training images as columns of 784 pixels, centred, with largest norm 1.
inline bandit_pca::Matrix<double> fashion_mnist(bandit_pca::Index count = 20'000) {
  namespace bp = bandit_pca;
  constexpr int header_bytes = 16;
  bp::Matrix<std::uint8_t> pixels(784, bp::detail::require_count("count", count, 2, 60'000));
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(gzopen(fashion_mnist_path, "rb"), gzclose);
  if (!file || gzseek(file.get(), header_bytes, SEEK_SET) != header_bytes ||
      gzread(file.get(), pixels.data(), static_cast<unsigned>(pixels.size())) != pixels.size()) {
    bp::detail::fail<std::runtime_error>("cannot read ", fashion_mnist_path,
                                         "; install dataset-fashion-mnist");
  }
  bp::Matrix<double> images = pixels.cast<double>();
  const bp::Vector<double> mean = images.rowwise().mean();
  images.colwise() -= mean;
  images /= images.colwise().norm().maxCoeff();
  return images;
}

}  // namespace bench

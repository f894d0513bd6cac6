#include <bandit_pca/readings/noise_model.hpp>
#include <support/catch.hpp>

TEST_CASE("a running mean is the plain mean until its window is full, and then forgets") {
  bp::detail::RunningMean mean;
  for (const double value : {1, 2, 6}) mean.add(value);
  mean.close_batch(10);
  mean.add(7);
  CHECK(mean.batch_excess(1) == 3);
  mean.close_batch(10);
  CHECK(mean.mean() == 4);
  mean.add(10);
  mean.close_batch(1);
  CHECK(mean.mean() == 7);
}

TEST_CASE("a level of the noise model with no readings borrows from the nearest") {
  bp::detail::NoiseModel<5> noise;
  for (const double residual : {1, -7}) noise.add(0, residual);
  noise.add(3, 2);
  noise.close_batch([](int) { return 10.0; });
  for (const int level : {0, 1}) CHECK(noise.variance(level) == 25);
  for (const int level : {2, 3, 4}) CHECK(noise.deviation(level) == 2);
}

#include <bandit_pca/bandit/beamformer/ceiling.hpp>
#include <bandit_pca/bandit/beamformer/gain_filter.hpp>
#include <bandit_pca/bandit/beamformer/noise_law.hpp>
#include <bandit_pca/bandit/beamformer/pattern_player.hpp>
#include <bandit_pca/bandit/beamformer/ranking.hpp>
#include <bandit_pca/bandit/beamformer/trend.hpp>
#include <bandit_pca/beam/common_phase.hpp>
#include <bandit_pca/beam/phase_steps.hpp>
#include <set>
#include <support/catch.hpp>
#include <support/scalars.hpp>

namespace {

using bp::detail::Hardware;

/// Even tables, tables on a line, and uneven ones with settings inside their hull.
bp::Settings some_table(int number, bp::Random& random) {
  if (number % 8 < 4) return bp::phase_levels(2 + number % 8);
  if (number % 8 == 4) return bp::on_off();
  if (number % 8 == 5) return {0.5, 0.2, 1.0, 0.2};
  bp::Settings table(3 + random.index(3));
  for (auto& setting : table) setting = 1.0 * (number % 2) + random.normal<ComplexDouble>();
  return table;
}

double most_power_by_brute_force(const bp::Settings& table, const bp::Vector<ComplexDouble>& gains,
                                 Index k = 0, ComplexDouble field = 0) {
  if (k == gains.size()) return std::norm(field);
  double most = 0;
  for (const auto setting : table)
    most =
        std::max(most, most_power_by_brute_force(table, gains, k + 1, field + gains[k] * setting));
  return most;
}

TEST_CASE("phase levels are even, and exact on the axes") {
  CHECK(bp::phase_levels(4) == bp::Settings{{1, 0}, {0, 1}, {-1, 0}, {0, -1}});
  CHECK(std::abs(bp::phase_levels(3)[1] - ComplexDouble(-0.5, std::sqrt(0.75))) < 1e-15);
  for (const Index count : {Index{1}, Index{-2}, bp::max_settings + 1})
    CHECK(support::refuses("levels", [&] { (void)bp::phase_levels(count); }));
}

TEST_CASE("the hardware picks the best setting of its whole table") {
  bp::Random random(0, 2);
  for (int number = 0; number < 40; ++number) {
    const bp::Settings table = number == 0 ? bp::phase_levels(1000) : some_table(number, random);
    const Hardware hardware(table);
    for (int k = 0; k < 50; ++k) {
      const auto gain = k < 4 ? bp::phase_levels(4)[k] : random.normal<ComplexDouble>();
      double most = -support::infinity;
      for (const auto setting : table) most = std::max(most, (setting * gain).real());
      REQUIRE((table[hardware.index(hardware.best_for(gain))] * gain).real() >= most - 1e-12);
    }
  }
}

TEST_CASE("the search for the common phase finds the best of all patterns") {
  bp::Random random(1, 2);
  for (int number = 0; number < 200; ++number) {
    CAPTURE(number);
    const bp::Settings table = some_table(number, random);
    bp::Vector<ComplexDouble> gains = random.unit_vector<ComplexDouble>(1 + random.index(6));
    if (number % 3 == 0) gains = gains.real();
    const ComplexDouble direct = number % 5 < 2 ? random.normal<ComplexDouble>() : 0;
    const auto pattern = bp::detail::best_pattern<ComplexDouble>(
        Hardware(table), gains.size(), [&](Index k) { return gains[k]; }, 1e-10, direct);
    const double power = std::norm(direct + pattern.cwiseProduct(gains).sum());
    REQUIRE(std::abs(power - most_power_by_brute_force(table, gains, 0, direct)) < 1e-8);
  }
}

TEST_CASE("phase steps give a mode's gain, whatever the offset") {
  const ComplexDouble gain(0.3, -0.7);
  for (const Index levels : {0, 3, 4, 5, 8}) {
    const Hardware hardware(levels == 0 ? bp::Settings() : bp::phase_levels(levels));
    ComplexDouble sum;
    for (const auto& [phase, weight] : bp::detail::phase_steps(hardware)) {
      const ComplexDouble step =
          hardware.best_for(std::conj(phase)).value - hardware.best_for(-std::conj(phase)).value;
      sum += weight * (7 + (step * gain).real());
    }
    CHECK(std::abs(std::arg(sum / gain)) < 1e-12);
  }
}

TEST_CASE("a block plays each Hadamard row once, and the transform undoes them") {
  bp::Random random(2, 2);
  const Hardware hardware(bp::phase_levels(2));
  for (const Index size : {4, 8, 64, 256}) {
    bp::detail::Block block;
    block.seed = random.bits();
    block.resize(size);
    const Index toggles = size - 1 - size / 8;
    bp::detail::PatternPlayer<ComplexFloat> player(hardware, toggles);
    for (int k = 0; k < toggles; ++k)
      player.add_toggle(k, hardware, hardware.best_for(1), hardware.best_for(-1));
    const bp::Vector<double> gains = random.unit_vector(toggles);
    std::vector<double> fields(size);
    std::set<std::uint32_t> rows;
    for (Index place = 0; place < size; ++place) {
      player.move(block, block.row(place));
      const bp::Vector<double> signs = player.shown().values.real().cast<double>();
      REQUIRE((signs.array() == 1 - 2 * player.shown().indices.array().cast<double>()).all());
      fields[block.row(place)] = signs.dot(gains) / static_cast<double>(size);
      rows.insert(block.row(place));
    }
    CHECK(std::ssize(rows) == size);
    bp::detail::walsh_transform(fields.data(), size);
    for (Index k = 0; k < toggles; ++k)
      REQUIRE(std::abs(fields[block.column(k)] - gains[k]) < 1e-12);
  }
}

TEST_CASE("evidence that fades gives the beliefs of a Kalman filter") {
  bp::Random random(3, 2);
  const double variance = 0.7;
  const double kept = 0.9;
  bp::detail::Evidence evidence;
  Eigen::Vector2d mean = Eigen::Vector2d::Zero();
  Eigen::Matrix2d covariance = variance * Eigen::Matrix2d::Identity();
  for (int t = 0; t < 20; ++t) {
    const auto probe = random.normal<ComplexDouble>();
    const double value = random.normal();
    const Eigen::Vector2d row(probe.real(), -probe.imag());
    const Eigen::Vector2d gain = covariance * row / (row.dot(covariance * row) + 0.25);
    mean = kept * (mean + gain * (value - row.dot(mean)));
    covariance = (kept * kept * (covariance - gain * row.transpose() * covariance)).eval();
    covariance.diagonal().array() += (1 - kept * kept) * variance;
    evidence.add(probe, value, 4);
    evidence.fade(kept, variance);
    const auto belief = evidence.belief({0, variance});
    REQUIRE(std::abs(belief.mean - ComplexDouble(mean[0], mean[1])) < 1e-5);
    REQUIRE(std::abs(belief.variance_of(probe) - row.dot(covariance * row)) < 1e-5);
  }
}

TEST_CASE("the filter finds the gains' scale and their rate of drift") {
  for (const double rate : {0.0, 1e-4}) {
    constexpr Index d = 200;
    bp::Random random(4, 2);
    bp::Vector<ComplexDouble> gains = 3 * random.unit_vector<ComplexDouble>(d);
    bp::detail::GainFilter filter(d);
    filter.set_prior(0, 1);
    const double kept = std::exp(-rate * d);
    for (int pass = 0; pass < 200; ++pass) {
      for (Index k = 0; k < d; ++k) {
        const auto probe = std::polar(1.0, 7 * random.uniform());
        filter.add(k, filter.belief(k),
                   {probe, (probe * gains[k]).real() + 0.1 * random.normal(), 0.01});
      }
      filter.refit(d);
      gains = kept * gains + 3 * std::sqrt(1 - kept * kept) * random.unit_vector<ComplexDouble>(d);
    }
    CHECK(std::abs(filter.speckle() / 9 - 1) < 0.2);
    CHECK(std::abs(filter.drift() - rate) < 1e-6 + 0.25 * rate);
  }
}

TEST_CASE("the noise law tells read noise, shot noise and flicker apart") {
  bp::Random random(5, 2);
  for (const double exponent : {0, 1, 2}) {
    bp::detail::NoiseLaw curve;
    for (int batch = 0; batch < 200; ++batch) {
      const double brightness = std::exp2(batch % 6);
      for (int k = 0; k < 10; ++k)
        curve.add(brightness, std::sqrt(std::pow(brightness, exponent) + 0.5) * random.normal(),
                  0.5);
      curve.refit(0);
    }
    for (const double brightness : {2, 30})
      CHECK(std::abs(curve.variance(brightness) / std::pow(brightness, exponent) - 1) < 0.3);
  }
}

TEST_CASE("a ceiling is where the brightest readings pile up, until one passes it") {
  bp::detail::Ceiling ceiling;
  // Each digit is a power.
  const auto saturated = [&](std::string_view powers) {
    bp::detail::Block block;
    block.columns.resize(1);
    block.resize(block.issued = block.ended = std::ssize(powers));
    for (Index k = 0; k < block.size(); ++k) block.losses[k] = '0' - powers[k];
    std::fill(block.answered.begin(), block.answered.end(), 1);
    return ceiling.screen(block, true);
  };
  CHECK(saturated("0102101220112001") == 0);
  CHECK(saturated("7377517727764707") == 9);
  CHECK((ceiling.loss() == -7 && ceiling.headroom() < 1));
  CHECK(saturated("1352711423164302") == 1);
  CHECK(saturated("1352711823164302") == 0);
  CHECK_FALSE(ceiling.loss());
}

TEST_CASE("a trend of any period is taken off, and noise is left alone") {
  bp::Random random(6, 2);
  for (const double period : {0, 25, 100, 2000}) {
    CAPTURE(period);
    Eigen::ArrayXf residuals = random.normal_matrix<float>(256, 1);
    for (int k = 0; period > 0 && k < 256; ++k)
      residuals[k] += static_cast<float>(10 * std::sin(2 * std::numbers::pi * k / period));
    const double removed = bp::detail::Trend().remove({residuals.data(), 256}, residuals.mean());
    CHECK((removed > 0) == (period > 0));
    CHECK((residuals - residuals.mean()).square().mean() < 2);
  }
}

TEST_CASE("a ranking holds each element once, by falling key") {
  bp::Random random(6, 2);
  for (const Index size : {1, 2, 30, 5000}) {
    bp::detail::Ranking ranking(size);
    std::vector<double> keys(size);
    for (Index k = 0; k < size; ++k) ranking.set(k, keys[k] = std::exp(random.normal()));
    ranking.sort(random);
    for (Index rank = 1; rank < size; ++rank)
      REQUIRE(keys[ranking[rank]] < 1.04 * keys[ranking[rank - 1]]);
    const auto all = ranking.take(size);
    CHECK(std::ssize(std::set(all.begin(), all.end())) == size);
  }
}

}  // namespace

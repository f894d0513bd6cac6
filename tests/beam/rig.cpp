#include <bandit_pca/baselines/conditional_mean.hpp>
#include <bandit_pca/baselines/dash.hpp>
#include <bandit_pca/baselines/dual_reference.hpp>
#include <bandit_pca/simulation/beam_rig.hpp>
#include <bandit_pca/simulation/regret.hpp>
#include <beam/subject.hpp>

namespace {

TEST_CASE("Poisson counts have Poisson frequencies") {
  bp::Random random(0, 2);
  constexpr int draws = 40'000;
  for (const double mean : {0.1, 3.0, 10.0, 45.5}) {
    std::vector<int> seen(200);
    for (int k = 0; k < draws; ++k) ++seen.at(static_cast<int>(bp::detail::poisson(mean, random)));
    double expected = draws * std::exp(-mean);
    for (int count = 0; count < 100; expected *= mean / ++count)
      REQUIRE(std::abs(seen[count] - expected) <= 4.5 * std::sqrt(expected) + 2);
  }
}

TEST_CASE("a rig's readings have the mean and the variance of its options") {
  bp::BeamRig<> rig(4, {.background = 3, .flicker = 0.2, .counts = 4, .read_noise = 1.5});
  Eigen::ArrayXd readings(40'000);
  for (double& reading : readings) reading = rig.read(7);
  CHECK(std::abs(readings.mean() - 10) < 0.05);
  CHECK(std::abs((readings - 10).square().mean() - (4 + 2.5 + 2.25)) < 0.25);
}

TEST_CASE("a rig's comparator is the best that its hardware can do") {
  const Eigen::Vector3cd gains(1, ComplexDouble(0, 2), -2);
  CHECK(std::abs(bp::BeamRig<>(gains).best_power() - 25) < 1e-9);
  CHECK(std::abs(bp::BeamRig<>(gains, {.settings = bp::phase_levels(2)}).best_power() - 13) < 1e-9);
  bp::BeamRig<> mirrors(gains, {.settings = bp::on_off(), .background = 5});
  CHECK(std::abs(mirrors.best_power() - 8) < 1e-9);
  const auto [feedback, loss] = mirrors.respond(Eigen::Vector3cd(1, 1, 0));
  CHECK((feedback == -10 && loss == -5 && mirrors.best_loss() == -mirrors.best_power()));

  // With several speckles, against all 2¹⁰ patterns.
  const bp::BeamRig<> spots(bp::speckle_gains(10, 1, 3), {.settings = bp::on_off()});
  double most = 0;
  for (int bits = 0; bits < 1024; ++bits) {
    bp::Vector<ComplexDouble> pattern(10);
    for (int k = 0; k < 10; ++k) pattern[k] = bits >> k & 1;
    most = std::max(most, (spots.gains().transpose() * pattern).squaredNorm());
  }
  CHECK(std::abs(spots.best_power() - most) < 1e-9);
}

TEST_CASE("a rig's gains lose their correlation at its coherence time") {
  bp::BeamRig<> rig(1000, {.coherence = 20});
  const bp::Vector<ComplexDouble> first = rig.gains();
  const bp::Vector<ComplexDouble> pattern = rig.best_pattern();
  for (int t = 0; t < 20; ++t) rig.respond(pattern);
  CHECK(std::abs(first.dot(rig.gains().col(0)) - std::exp(-1)) < 0.07);
  CHECK(std::abs(rig.gains().norm() - 1) < 0.05);
}

TEST_CASE("a rig has a direct path, saturates and bleaches") {
  const Eigen::Vector3cd gains(1, ComplexDouble(0, 2), -2);
  const ComplexDouble direct(0, -3);
  CHECK(std::abs(bp::BeamRig<>(gains, {.direct_path = direct}).best_power() - 64) < 1e-9);
  const bp::BeamRig<> mirrors(gains, {.settings = bp::on_off(), .direct_path = direct});
  CHECK(mirrors.best_pattern() == Eigen::Vector3cd(0, 0, 1));
  CHECK(std::abs(mirrors.best_power() - 13) < 1e-9);

  bp::BeamRig<> rig(gains, {.saturation = 20, .bleaching = 0.1});
  CHECK(rig.read(19) == 19);
  CHECK(rig.respond(rig.best_pattern()).feedback == -20);
  rig.respond(Eigen::Vector3cd(1, 0, 0));
  CHECK(std::abs(rig.power(rig.best_pattern()) - 25 * std::exp(-0.104)) < 1e-9);
  CHECK(std::abs(rig.share(rig.best_pattern()) - 1) < 1e-9);
}

TEST_CASE("a rig refuses what makes no sense") {
  CHECK(support::refuses("direct", [] { bp::BeamRig<>(4, {.direct_path = support::nan}); }));
  CHECK(support::refuses("saturation", [] { bp::BeamRig<>(4, {.saturation = 0}); }));
  CHECK(support::refuses("bleaching", [] { bp::BeamRig<>(4, {.bleaching = -1}); }));
  CHECK(support::refuses("counts", [] { bp::BeamRig<>(4, {.counts = -1}); }));
  CHECK(support::refuses("coherence", [] { bp::BeamRig<>(4, {.coherence = 0}); }));
  CHECK(support::refuses("dimension", [] { bp::BeamRig<>(0); }));
  CHECK(support::refuses("gains", [] { bp::BeamRig<>(Eigen::Vector2d(0, 0)); }));
  CHECK(support::refuses("pattern", [] { bp::BeamRig<>(4).respond(Eigen::Vector2cd(1, 1)); }));
}

TEST_CASE("without noise, dual reference is exact after two passes") {
  for (const Index d : {2, 16, 13}) {
    bp::BeamRig<> rig(d);
    bp::DualReference<> learner(d);
    bp::regret(learner, rig, d == 13 ? 48 : 3 * d);
    CHECK(rig.share(learner.best()) > 1 - 1e-12);
  }
}

// OpenWFS enhances by 177, 99 and 18 there, at d = 256 after 768 readings.
TEST_CASE("dual reference does as well in shot noise as the laboratories' own") {
  for (const auto& [counts, theirs] : {std::pair{10.0, 177.0}, {1.0, 99.0}, {0.1, 18.0}}) {
    double mean = 0;
    for (int seed = 0; seed < 16; ++seed) {
      bp::BeamRig<> rig(256, {.counts = counts, .seed = seed});
      bp::DualReference<> learner(256, {.summed = false});
      bp::regret(learner, rig, 768);
      mean += rig.power(learner.best()) / 16;
    }
    CHECK(std::abs(mean - theirs) < 0.05 * theirs + 5);
  }
}

TEST_CASE("Dash focuses from one photon a reading") {
  double mean = 0;
  for (int seed = 0; seed < 4; ++seed) {
    bp::BeamRig<> rig(256, {.counts = 1, .seed = seed});
    bp::Dash<> learner(256, {.seed = seed});
    bp::regret(learner, rig, 8192);
    mean += rig.share(learner.best()) / 4;
  }
  CHECK(mean > 0.88);
}

TEMPLATE_TEST_CASE("the beamforming baselines conform, and focus on any hardware", "",
                   bp::DualReference<ComplexFloat>, bp::Dash<ComplexDouble>,
                   bp::ConditionalMean<ComplexFloat>) {
  support::check_conformance<support::BeamSubject<TestType>>();
  for (const bp::Settings& settings : support::tables()) {
    CAPTURE(settings.size());
    bp::BeamRig<typename TestType::Scalar> rig(24, {.settings = settings, .read_noise = 0.3});
    TestType learner(24, {.settings = settings});
    bp::regret(learner, rig, 3000);
    CHECK(rig.share(learner.best()) > 0.7);
  }
}

}  // namespace

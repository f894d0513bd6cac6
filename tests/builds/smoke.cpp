// Checks every learner over SCALAR. It uses no test framework, as none runs under all these builds.

#ifdef SMOKE_MIN_MAX_MACROS
#include <builds/min_max_macros.hpp>
#endif

#include <sys/wait.h>
#include <unistd.h>
#include <Eigen/SparseCore>
#include <bandit_pca/simulation.hpp>
#include <builds/learners.hpp>
#include <builds/smoke.hpp>
#include <csignal>

#define QUOTE_TOKENS(text) #text
#define QUOTE(macro) QUOTE_TOKENS(macro)

namespace {

using Scalar = SCALAR;
using Real = bp::RealOf<Scalar>;
using Vector = bp::Vector<Scalar>;

constexpr learners::Settings settings;
constexpr Index d = settings.dimension;

void check(bool passed, const char* learner, const char* claim) {
  smoke::check(passed, learner, QUOTE(SCALAR), claim);
}

/// Whether `call` throws an `Error` or, where exceptions are off, aborts with the library's
/// message.
template <class Error, std::invocable Call>
bool is_refused(Call call) {
#ifdef __cpp_exceptions
  try {
    call();
  } catch (const Error&) {
    return true;
  }
  return false;
#else
  std::array<int, 2> ends{};
  if (pipe(ends.data()) != 0) return false;
  if (fork() == 0) {
    dup2(ends[1], STDERR_FILENO);
    std::signal(SIGABRT, [](int) { _exit(SIGABRT); });  // Leaves no core file.
    call();
    _exit(0);
  }
  close(ends[1]);
  int status = 0;
  wait(&status);
  std::array<char, 12> start{};
  const bool spoke = read(ends[0], start.data(), start.size()) > 0;
  close(ends[0]);
  return spoke && std::string_view(start.data(), start.size()) == "bandit_pca: " &&
         WIFEXITED(status) && WEXITSTATUS(status) == SIGABRT;
#endif
}

/// A unit vector near the last axis, but too far from it for that axis to pass as the answer.
Vector target() {
  Vector direction = bp::Random(1, 2).unit_vector<Scalar>(d);
  direction[d - 1] = Real(1.5);
  return direction.normalized();
}

Vector sample(bp::Random& random) {
  return random.phase<Scalar>().value<Scalar>() * target() +
         Real(0.1) * random.unit_vector<Scalar>(d);
}

/// How much of the target `best()` holds: 1 at the most, if the action is feasible.
template <bp::Learner L>
double score(const L& learner) {
  const auto best = learners::best_of(learner);
  if constexpr (learners::PlaysSets<L>) {
    return best[best.size() - 1] == d - 1 ? 1 : 0;
  } else if constexpr (learners::PlaysMixtures<L>) {
    return best[d - 1];
  } else if constexpr (learners::PlaysPatterns<L>) {
    return std::norm(best.dot(target()) / target().template lpNorm<1>());
  } else {
    return std::norm(best.col(0).dot(target()));
  }
}

template <bp::Learner L>
void check_learning(const char* name, L& learner) {
  bp::Random random(2, 2);
  const int rounds = std::same_as<typename L::Feedback, double> ? 10'000 : 500;
  for (int t = 0; t < rounds; ++t) learners::play(learner, sample(random));
  const double found = score(learner);
  check(bp::detail::is_finite(found) && found > 0.95 && found < 1.001, name, "finds the target");

  for (const std::uint64_t bits : {0x7FF8'0000'0000'0000U, 0x7FF0'0000'0000'0000U}) {
    // A NaN or an infinity that -ffast-math cannot see coming, as from a sensor.
    const volatile auto reading = std::bit_cast<double>(bits);
    Vector broken = target();
    broken[1] = static_cast<Real>(reading);
    check(is_refused<std::invalid_argument>([&] { learners::play(learner, broken); }), name,
          "refuses what is not finite");
  }
  check(learner.rounds() == rounds && score(learner) > 0.95, name, "is unharmed by a refusal");
}

template <bp::Learner L>
void check_saving(const char* name, L& learner) {
  bp::Random random(3, 2);
  (void)learner.predict();
  std::string bytes = support::saved(learner);
  L resumed = support::loaded<L>(bytes);
  for (int t = 0; t < 100; ++t) {
    const Vector x = sample(random);
    // One call serves both, since -ffast-math may round two inlined copies differently.
    for (L* volatile each : {&learner, &resumed}) learners::play(*each, x);
  }
  check(support::saved(resumed) == support::saved(learner), name, "resumes bit for bit");

  bytes[bytes.size() / 2] ^= 1;
  check(is_refused<std::runtime_error>([&] { (void)support::loaded<L>(bytes); }), name,
        "refuses a corrupt state");
  // Products of these sizes wrap around in 32 bits.
  for (const std::uint64_t size : {46'341, 65'536, 1 << 27}) {
    const std::string forged = support::with_integer(
        support::with_integer(support::saved(learner), support::dimension_at, size),
        support::rank_at, size);
    check(is_refused<std::runtime_error>([&] { (void)support::loaded<L>(forged); }), name,
          "refuses a state that is too short for its sizes");
  }
}

/// For the baselines that play from a finite set, which at d = 2 holds a point near each axis.
template <bp::Learner L>
void check_finds_axis(const char* name, L learner) {
  for (int t = 0; t < 1000; ++t) learners::play(learner, Vector::Unit(2, 1));
  check(std::norm(learner.best()[1]) > 0.95, name, "finds an axis");
}

/// With a 32-bit `Index`, no product of sizes may overflow on the way to the refusal.
void check_limits() {
  constexpr Index most = bp::max_dimension;
  const auto refuses = [](const char* name, auto make) {
    check(is_refused<std::invalid_argument>(make), name, "refuses sizes past its limits");
  };
  refuses("MatrixHedge", [] { (void)bp::MatrixHedge<Scalar>(bp::max_dense_dimension + 1); });
  refuses("BanditPca", [] { (void)bp::BanditPca<Scalar>(most); });
  refuses("CappedMeg", [] { (void)bp::CappedMeg<Scalar>(most, 64); });
  refuses("OnlinePca", [] { (void)bp::OnlinePca<Scalar>(most, 64); });
  refuses("StreamingPca", [] { (void)bp::StreamingPca<Scalar>(most, 64); });
  refuses("Ccipca", [] { (void)bp::Ccipca<Scalar>(most, most); });
  refuses("GeometricHedge", [] { (void)bp::GeometricHedge<Scalar>(most); });
  refuses("GeometricHedge", [] { (void)bp::GeometricHedge<Scalar>(4, {.resolution = 65'536}); });
}

/// Dense and sparse batches, in a matrix and in a sketch.
void check_batches() {
  constexpr Index rows = 40;
  constexpr Index count = 3'000;
  bp::Random random(4, 2);
  bp::Matrix<Scalar> samples = bp::Matrix<Scalar>::Zero(rows, count);
  for (Index t = 0; t < count; ++t) {
    samples(random.index(rows), t) = random.normal<Scalar>();
    samples(7, t) = random.normal<Scalar>();
  }
  const Eigen::SparseMatrix<Scalar> sparse = samples.sparseView();
  for (const Index max_rank : {rows, Index{10}}) {
    bp::StreamingPca<Scalar> pca(rows, 2, {.max_rank = max_rank});
    auto shard = pca;
    pca.update_batch(samples);
    shard.update_batch(sparse);
    pca.merge(shard);
    check(std::abs(pca.best()(7, 0)) > 0.99 && std::abs(pca.explained_variance()(0) - 1) < 0.1,
          "StreamingPca", "merges batches");
    bp::Matrix<Scalar> broken = samples;
    const volatile auto reading = std::bit_cast<double>(0x7FF8'0000'0000'0000U);
    broken(3, 2'000) = static_cast<Real>(reading);
    check(is_refused<std::invalid_argument>([&] { pca.update_batch(broken); }), "StreamingPca",
          "refuses a batch that is not finite");
  }
}

void check_simulation() {
  constexpr int rounds = 10'000;
  bp::LogDetOmd<Scalar> learner(d, {.eta = 0.01});
  bp::SampleStream<Scalar> stream(target(), {.noise = 0.1});
  const double regret = bp::regret(learner, stream, rounds);
  check(regret > 0 && regret < 0.5 * rounds, "SampleStream", "gives a learner's regret");
}

void check_all() {
  const auto check_saveable = [](const char* name, auto learner) {
    check_learning(name, learner);
    check_saving(name, learner);
  };
  learners::for_each_saveable<Scalar>(settings, check_saveable);
  learners::for_each_beamformer<Scalar>(settings, check_saveable);
  learners::for_each_beam_baseline<Scalar>(
      d, [](const char* name, auto learner) { check_learning(name, learner); });
  learners::for_each_baseline<Scalar>(
      d, settings.rank, [](const char* name, auto learner) { check_learning(name, learner); });
  check_finds_axis("EigenvectorSampling", bp::EigenvectorSampling<Scalar>(2));
  check_finds_axis("GeometricHedge", bp::GeometricHedge<Scalar>(2, {.resolution = 3}));
  check_batches();
  check_limits();
  check_simulation();

  // A learner's run depends on its seed alone, whatever the compiler and the standard library.
  bp::Random random(7);
  check(random.index(1'000'000) == 950'161 && std::abs(random.normal() + 0.1974748651) < 1e-9,
        "Random", "draws as everywhere else");
}

[[maybe_unused]] const auto registered = smoke::suites.emplace_back(check_all);

}  // namespace

// Each folder beside this file holds states that a release saved, and in values.txt what that
// release made of them. They must load for ever: never rewrite one.

#include <builds/learners.hpp>
#include <filesystem>
#include <fstream>
#include <iomanip>
#include <support/catch.hpp>

namespace {

struct Folder {
  std::string name;
  Index dimension;
  int rounds;
  /// The target is the first axis, plus this times a random unit vector.
  float tilt;

  [[nodiscard]] std::string path(const std::string& file = "") const {
    return SOURCE_DIR "/tests/saved/" + name + '/' + file;
  }

  template <bp::AnyScalar Scalar>
  [[nodiscard]] bp::Vector<Scalar> target() const {
    bp::Vector<Scalar> direction = tilt * bp::Random(1, 2).unit_vector<Scalar>(dimension);
    direction[0] += 1;
    return direction.normalized();
  }
};

/// New states go to the last.
std::vector<Folder> folders() {
  return {{"format1", 4, 1'237, 0}, {"format1-trained", 20, 100'003, 1}, {"format2", 6, 10'007, 1}};
}

/// How much of `target` an action holds.
template <bp::Learner L, bp::PlainObject Action>
double share(const Action& action, const bp::Vector<typename L::Scalar>& target) {
  if constexpr (learners::PlaysSets<L>) {
    return action[0] == 0 ? 1 : 0;
  } else if constexpr (learners::PlaysMixtures<L>) {
    return action[0];
  } else if constexpr (learners::PlaysPatterns<L>) {
    return std::norm(action.dot(target) / target.template lpNorm<1>());
  } else {
    return (action.adjoint() * target).squaredNorm();
  }
}

/// Shares of the target over some rounds.
struct Progress {
  double least_of_best = 1;
  double mean_of_play = 0;
};

/// Rewards the folder's target, with some disturbance.
template <bp::Learner L>
Progress train(L& learner, const Folder& folder, int rounds) {
  using Scalar = typename L::Scalar;
  const bp::Vector<Scalar> target = folder.target<Scalar>();
  bp::Random random(learner.rounds(), 2);
  Progress progress;
  for (int t = 0; t < rounds; ++t) {
    if (t % 10 == 0) {
      const double held = share<L>(learners::best_of(learner), target);
      progress.least_of_best = (std::min)(progress.least_of_best, held);
    }
    // A kernel's action is not in the samples' coordinates.
    if constexpr (!requires { learner.components(); }) {
      progress.mean_of_play += share<L>(learner.predict(), target) / rounds;
    }
    learners::play(learner, random.unit_vector<Scalar>(folder.dimension) / 8 + 0.8F * target);
  }
  return progress;
}

/// A line of values.txt.
struct Values {
  /// Rounds that are played after loading.
  static constexpr int further_rounds = 500;

  std::int64_t rounds = 0;
  Progress progress;
  std::vector<ComplexDouble> best;

  template <bp::Learner L>
  static Values of(L learner, const Folder& folder) {
    Values values;
    values.rounds = learner.rounds();
    const auto best = learners::best_of(learner);
    values.best.assign(best.data(), best.data() + best.size());
    values.progress = train(learner, folder, further_rounds);
    return values;
  }

  static Values read(const Folder& folder, const std::string& name) {
    std::ifstream file(folder.path("values.txt"));
    for (std::string word; file >> word && word != name;) std::getline(file, word);
    Values values;
    file >> values.rounds >> values.progress.least_of_best >> values.progress.mean_of_play;
    REQUIRE(file.good());
    for (ComplexDouble entry; file.peek() == ' ' && file >> entry;) values.best.push_back(entry);
    return values;
  }

  void append(const Folder& folder, const std::string& name) const {
    std::ofstream file(folder.path("values.txt"), std::ios::app);
    file << name << ' ' << rounds << ' ' << progress.least_of_best << ' ' << progress.mean_of_play;
    for (const ComplexDouble entry : best) file << ' ' << std::setprecision(10) << entry;
    REQUIRE((file << '\n').flush().good());
  }
};

/// Compares `best()` a column at a time, each up to its phase.
void check_same(const Values& found, const Values& then, Index dimension, double tolerance) {
  CHECK(found.rounds == then.rounds);
  REQUIRE(found.best.size() == then.best.size());
  const auto size = static_cast<Index>(then.best.size());
  const Index rows = (std::min)(dimension, size);
  for (Index first = 0; first < size; first += rows) {
    const auto now = Eigen::VectorXcd::Map(found.best.data() + first, rows);
    const auto before = Eigen::VectorXcd::Map(then.best.data() + first, rows);
    CHECK((now * std::polar(1.0, std::arg(now.dot(before))) - before).norm() < tolerance);
  }
  CHECK(found.progress.least_of_best > then.progress.least_of_best - 0.02);
  // Other draws may be made: allow four deviations of the difference of two such means.
  const double play = then.progress.mean_of_play;
  const double deviation = std::sqrt(2 * std::abs(play * (1 - play)) / Values::further_rounds);
  CHECK(found.progress.mean_of_play > play - 4 * deviation - 0.01);
}

/// Calls `visit(name, learner)` with a new learner for each file that the folder might have.
template <bp::AnyScalar Scalar, class Visitor>
void for_each_file(const Folder& folder, Visitor visit) {
  const auto visit_file = [&](std::string name, const auto& learner) {
    std::erase_if(name, [](char letter) { return letter == ',' || letter == ' '; });
    name += bp::ComplexScalar<Scalar> ? "-complex-float.state" : "-double.state";
    CAPTURE(folder.name, name);
    visit(name, learner);
  };
  learners::for_each_saveable<Scalar>({.dimension = folder.dimension}, visit_file);
  learners::for_each_beamformer<Scalar>({.dimension = folder.dimension}, visit_file);
}

std::string read_file(const std::string& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str();
}

}  // namespace

TEST_CASE("released states load with the same values, and go on without a dip") {
  for (const Folder& folder : folders()) {
    int loaded = 0;
    const auto check = [&]<bp::Learner L>(const std::string& name, const L&) {
      if (!std::filesystem::exists(folder.path(name))) return;
      ++loaded;
      const L learner = support::loaded<L>(read_file(folder.path(name)));
      const Values then = Values::read(folder, name);
      const double tolerance = bp::ComplexScalar<typename L::Scalar> ? 1e-3 : 1e-6;
      check_same(Values::of(learner, folder), then, folder.dimension, tolerance);
      if constexpr (requires { learner.in_flight(); }) CHECK(learner.in_flight() == 1);
      if constexpr (requires { learner.open_tickets(); }) {
        L answered = learner;
        answered.tell(learner.open_tickets(), {0});
        CHECK(answered.rounds() == learner.rounds() + 1);
      }
      INFO("with its working state rebuilt");
      check_same(Values::of(support::rebuilt(learner), folder), then, folder.dimension, tolerance);
    };
    for_each_file<double>(folder, check);
    for_each_file<ComplexFloat>(folder, check);
    CHECK(loaded == std::ranges::count(read_file(folder.path("values.txt")), '\n'));
    CHECK(loaded > 0);
  }
}

TEST_CASE("every learner counts past 32 bits") {
  const Folder folder = folders().front();
  const std::int64_t start = (std::int64_t{3} << 32) - 50;
  for_each_file<double>(folder, [&]<bp::Learner L>(const std::string& name, const L&) {
    std::string state = read_file(folder.path(name));
    if (state.empty()) return;
    for (std::size_t at = 4 * bp::detail::Header::words; at + 16 <= state.size(); at += 4) {
      if (std::cmp_equal(support::integer_at(state, at), folder.rounds))
        state = support::with_integer(state, at, start);
    }
    L learner = support::loaded<L>(state);
    CHECK(train(learner, folder, 100).least_of_best > 0.8);
    CHECK(learner.rounds() == start + 100);
  });
}

TEST_CASE("a state of another learner or scalar type is refused by name") {
  const std::string bytes = support::saved(bp::BanditPca<double>(2));
  CHECK(support::refusal<std::runtime_error>(
            [&] { support::loaded<bp::BanditPca<ComplexFloat>>(bytes); }) ==
        "bandit_pca: load: expected a BanditPca<complex<float>>, but found a BanditPca<double>");
  CHECK(support::refuses<std::runtime_error>(
      "LogDetOmd", [&] { support::loaded<bp::LogDetOmd<double>>(bytes); }));
}

// Not a test, and run only by name: `test_saved [write]` adds the files that the last folder lacks.
TEMPLATE_TEST_CASE("write the missing states", "[.][write]", double, ComplexFloat) {
  const Folder folder = folders().back();
  for_each_file<TestType>(folder, [&](const std::string& name, auto learner) {
    if (std::filesystem::exists(folder.path(name))) return;
    train(learner, folder, folder.rounds);
    if constexpr (requires { learner.ask(); }) (void)learner.ask();
    learner.predict();
    std::ofstream file(folder.path(name), std::ios::binary);
    learner.save(file);
    Values::of(learner, folder).append(folder, name);
  });
}

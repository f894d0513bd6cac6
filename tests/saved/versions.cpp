// A toy learner in three releases: the second changes its working state, the third what it learns.

#include <support/catch.hpp>
#include <support/saved.hpp>

namespace {

template <int Release>
struct Toy : bp::detail::Saveable<Toy<Release>> {
  using Scalar = double;
  static constexpr std::string_view saved_name = "Toy";
  static constexpr bp::detail::Versions saved_versions{.learned = Release < 3 ? 2 : 3,
                                                       .working = Release < 2 ? 1 : 2};
  [[nodiscard]] bp::detail::Shape shape() const { return {}; }
  static std::int64_t least_saved(bp::detail::Shape) { return 1; }
  static Toy blank(bp::detail::Shape) { return {}; }

  void fields(bp::detail::Archive& archive) {
    archive(first);
    archive.working([&] {
      archive(cache);
      if (Release >= 2) archive.working([&] { archive(second_cache); });
    });
    if (Release < 3) {
      archive(retired);
      archive.range(retired.data(), 2);
    } else if (archive.version() < 3) {
      last = archive.read<Eigen::MatrixXd>().sum();
      archive.drop_range<double>(2);
    }
    archive(count);
    if (archive.rebuilding()) cache = -1 / first;
  }

  double first = 0;
  double cache = 0;
  double second_cache = 0;
  Eigen::MatrixXd retired = Eigen::MatrixXd::Ones(2, 3);
  double last = 0;
  int count = 0;
};

template <int Release>
std::string saved_toy() {
  Toy<Release> toy;
  toy.first = 1;
  toy.cache = 2;
  toy.second_cache = 3;
  toy.count = 4;
  return support::saved(toy);
}

}  // namespace

TEST_CASE("a release reads its own working state") {
  const auto toy = support::loaded<Toy<2>>(saved_toy<2>());
  CHECK((std::array{toy.first, toy.cache, toy.second_cache} == std::array{1.0, 2.0, 3.0}));
  CHECK(toy.count == 4);
  CHECK(support::integer_at(saved_toy<2>(), support::working_words_at) == 4);
  CHECK(support::rebuilt(toy).cache == -1);
}

TEST_CASE("working state from an older or a newer release is rebuilt") {
  const auto newer = support::loaded<Toy<2>>(saved_toy<1>());
  const auto older = support::loaded<Toy<1>>(saved_toy<2>());
  CHECK((newer.cache == -1 && newer.second_cache == 0 && newer.count == 4));
  CHECK((older.cache == -1 && older.count == 4));
}

TEST_CASE("a state from which no finite working state can be rebuilt is refused") {
  CHECK(support::refuses<std::runtime_error>(
      "inconsistent", [] { support::loaded<Toy<2>>(support::saved(Toy<1>{})); }));
}

TEST_CASE("a migration reads and drops the fields of an older version") {
  const auto toy = support::loaded<Toy<3>>(saved_toy<2>());
  CHECK((toy.first == 1 && toy.cache == 2 && toy.last == 6 && toy.count == 4));
}

TEST_CASE("what a newer release has learned is refused") {
  CHECK(support::refusal<std::runtime_error>([] { support::loaded<Toy<2>>(saved_toy<3>()); }) ==
        "bandit_pca: load: this Toy<double> was saved by a newer release: its version is 3, and "
        "this release reads up to 2");
}

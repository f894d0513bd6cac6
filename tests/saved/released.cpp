// The files in format1/ were saved by the first release. They must load for ever: never rewrite
// one.

#include <builds/learners.hpp>
#include <filesystem>
#include <fstream>
#include <support/catch.hpp>

namespace {

constexpr int rounds_played = 1237;

/// Rewards the first axis, with some disturbance.
template <bp::Learner L>
void play_first_axis(L& learner, int rounds) {
  using Scalar = typename L::Scalar;
  bp::Random random(learner.rounds(), 2);
  for (int t = 0; t < rounds; ++t) {
    bp::Vector<Scalar> x = random.unit_vector<Scalar>(learner.dimension()) / 8;
    x[0] += 0.8F;
    learners::play(learner, x);
  }
}

template <bp::Learner L>
bool prefers_first_axis(const L& learner) {
  if constexpr (learners::PlaysSets<L>) {
    return learner.best()[0] == 0;
  } else {
    return learners::best_of(learner).row(0).squaredNorm() > 0.8;
  }
}

/// Calls `visit(path, learner)` with a new learner for each file.
template <bp::AnyScalar Scalar, class Visitor>
void for_each_file(Visitor visit) {
  learners::for_each_saveable<Scalar>({.dimension = 4}, [&](std::string name, const auto& learner) {
    std::erase_if(name, [](char letter) { return letter == ',' || letter == ' '; });
    name += bp::ComplexScalar<Scalar> ? "-complex-float" : "-double";
    CAPTURE(name);
    visit(SOURCE_DIR "/tests/saved/format1/" + name + ".state", learner);
  });
}

std::string read_file(const std::string& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str();
}

/// The state with every count of `rounds_played` raised by `more`, and its checksum mended.
std::string aged(std::string state, std::uint64_t more) {
  const auto bytes = [](std::uint64_t value) {
    value = bp::detail::little_endian(value);
    return std::string(reinterpret_cast<const char*>(&value), sizeof value);
  };
  state.resize(state.size() - 8);
  for (std::size_t at = 4 * bp::detail::Header::words; at < state.size(); at += 4) {
    if (state.substr(at, 8) == bytes(rounds_played))
      state.replace(at, 8, bytes(more + rounds_played));
  }
  return state + bytes(bp::detail::checksum(state.data(), state.size()));
}

}  // namespace

TEMPLATE_TEST_CASE("released states load whole, and run on", "", double, ComplexFloat) {
  for_each_file<TestType>([]<bp::Learner L>(const std::string& path, const L&) {
    L learner = support::loaded<L>(read_file(path));
    CHECK(learner.rounds() == rounds_played);
    CHECK(prefers_first_axis(learner));
    if constexpr (requires { learner.in_flight(); }) CHECK(learner.in_flight() == 1);
    play_first_axis(learner, 100);
    CHECK(prefers_first_axis(learner));
  });
}

TEST_CASE("every learner counts past 32 bits") {
  for_each_file<double>([]<bp::Learner L>(const std::string& path, const L&) {
    const std::int64_t more = std::int64_t{3} << 32;
    L learner = support::loaded<L>(aged(read_file(path), more));
    play_first_axis(learner, 100);
    CHECK(learner.rounds() == more + rounds_played + 100);
    CHECK(prefers_first_axis(learner));
  });
}

TEST_CASE("a state of another learner or scalar type is refused by name") {
  const std::string bytes = support::saved(bp::BanditPca<double>(2));
  CHECK(support::refusal<std::runtime_error>(
            [&] { support::loaded<bp::BanditPca<ComplexFloat>>(bytes); }) ==
        "bandit_pca: load: expected a BanditPca<complex<float>>, but found a BanditPca<double>");
  CHECK_FALSE(support::refusal<std::runtime_error>([&] {
                support::loaded<bp::LogDetOmd<double>>(bytes);
              }).empty());
}

// Not a test, and run only by name: `test_saved [write]` adds the files of a new learner.
TEMPLATE_TEST_CASE("write the missing states", "[.][write]", double, ComplexFloat) {
  for_each_file<TestType>([](const std::string& path, auto learner) {
    if (std::filesystem::exists(path)) return;
    play_first_axis(learner, rounds_played);
    if constexpr (requires { learner.ask(); }) (void)learner.ask();
    learner.predict();
    std::ofstream file(path, std::ios::binary);
    learner.save(file);
    file.close();
    CHECK(file.good());
  });
}

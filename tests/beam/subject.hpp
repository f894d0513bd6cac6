#pragma once

#include <bandit_pca/beam/aperture.hpp>
#include <support/conformance.hpp>

namespace support {

/// Any phase, two and four levels, on and off, and a measured table that is small and uneven.
inline std::vector<bp::Settings> tables() {
  return {
      {},
      bp::phase_levels(2),
      bp::phase_levels(4),
      bp::on_off(),
      {std::polar(0.5, 0.1), std::polar(0.4, 1.2), std::polar(0.3, 2.5), std::polar(0.45, 4.0)}};
}

/// A `Subject` for a learner that plays patterns. Its table follows from its dimension.
template <Bandit L>
struct BeamSubject : BanditSubject<L> {
  using Scalar = typename L::Scalar;

  static bp::Settings table(Index d) { return tables()[std::abs(d) % 5]; }

  static L make(Index d, bp::Random& random) {
    typename L::Options options{.settings = table(d)};
    if constexpr (requires { options.seed; }) options.seed = random.bits();
    if constexpr (requires { options.in_use; }) options.in_use = random.index(2) == 0;
    if constexpr (requires { options.grid; }) {
      if (d > 0 && random.index(2) == 0)
        options.grid = d % 2 == 0 ? bp::Grid{2, d / 2} : bp::Grid{1, d};
    }
    return L(d, options);
  }

  static void check_action(const L& learner, const typename L::Action& action) {
    const bp::Settings settings = table(learner.dimension());
    const auto playable = [&](Scalar entry) {
      const auto same = [&](ComplexDouble setting) { return Scalar(setting) == entry; };
      return settings.empty() ? std::abs(std::abs(entry) - 1) < 1e-6
                              : std::any_of(settings.begin(), settings.end(), same);
    };
    REQUIRE(action.size() == learner.dimension());
    REQUIRE(std::all_of(action.begin(), action.end(), playable));
  }
};

}  // namespace support

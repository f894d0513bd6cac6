#pragma once

#include <nanobind/eigen/dense.h>
#include <nanobind/nanobind.h>
#include <nanobind/stl/complex.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>
#include <bandit_pca/core/learner.hpp>
#include <sstream>
#include <string>
#include <utility>
#include "access.hpp"

namespace bandit_pca::python {

namespace nb = nanobind;
using Complex = std::complex<double>;

/// What a Python object holds. The mutex guards the learner, and its dimension never changes.
template <Learner L>
struct Shared {
  explicit Shared(L made) : learner(std::move(made)), dimension(learner.dimension()) {}

  L learner;
  Index dimension;
  Mutex mutex;
};

/// How long a member takes, which decides whether it gives up the GIL. Getting that back from a
/// busy thread takes milliseconds.
enum class Cost { constant, linear, high };

/// Up to this d, a call of linear cost keeps the GIL. NumPy draws its line at the same size.
inline constexpr Index brief_dimension = 500;

/// An array that owns `value`. Left to itself nanobind copies a short one, in twice the time.
template <PlainObject Plain>
nb::object handed_over(Plain value) {
  auto* owned = new Plain(std::move(value));
  const nb::capsule owner(owned, [](void* held) noexcept { delete static_cast<Plain*>(held); });
  return nb::cast(*owned, nb::rv_policy::reference_internal, owner);
}

/// Gives Python the class `L`, with the members of the `Learner` concept and its saved state.
/// Each member runs under the learner's lock, and returns a value, never a view.
template <Learner L>
class Binder {
 public:
  /// `round` is the cost of `predict` and `update`.
  Binder(nb::module_& module, const char* name, Cost round) : class_(module, name) {
    const auto update = +[](L& l, const typename L::Feedback& feedback) { l.update(feedback); };
    class_.def("predict", [round](Shared<L>& self) { return handed_over(predict(self, round)); });
    def("update", update, round);
    def("best", &L::best);
    class_.def("dimension", [](Shared<L>& self) { return self.dimension; });
    def("rounds", &L::rounds, Cost::constant);
    class_.def("save", &save).def_static("load", &load);
    class_.def("is_locked_here", [](Shared<L>& self) { return self.mutex.is_mine(); });
  }

  /// A constructor.
  template <class... Arguments>
  Binder& init(L (*make)(Arguments...)) {
    class_.def("__init__", [make](Shared<L>* self, Arguments... arguments) {
      const GilRelease release;
      new (self) Shared<L>(make(arguments...));
    });
    return *this;
  }

  template <class Result, class... Arguments>
  Binder& def(const char* name, Result (*call)(L&, Arguments...), Cost cost = Cost::high) {
    class_.def(name, [call, cost](Shared<L>& self, Arguments... arguments) {
      const Access access(self.mutex, gil_for(cost, self.dimension));
      return call(self.learner, arguments...);
    });
    return *this;
  }

  /// A `const` member without arguments, which `L` may have inherited.
  template <class Result, class Base>
  requires std::derived_from<L, Base> Binder& def(const char* name, Result (Base::*member)() const,
                                                  Cost cost = Cost::high) {
    class_.def(name, [member, cost](Shared<L>& self) {
      const Access access(self.mutex, gil_for(cost, self.dimension));
      return (self.learner.*member)();
    });
    return *this;
  }

  /// For members that take their own locks.
  nb::class_<Shared<L>>& unlocked() { return class_; }

 private:
  static Gil gil_for(Cost cost, Index dimension) {
    const bool brief =
        cost == Cost::constant || (cost == Cost::linear && dimension <= brief_dimension);
    return brief ? Gil::keep : Gil::release;
  }

  static typename L::Action predict(Shared<L>& self, Cost cost) {
    const Access access(self.mutex, gil_for(cost, self.dimension));
    return self.learner.predict();
  }

  static nb::bytes save(Shared<L>& self) {
    std::ostringstream out;
    {
      const Access access(self.mutex, Gil::release);
      self.learner.save(out);
    }
    const std::string state = std::move(out).str();
    return nb::bytes(state.data(), state.size());
  }

  /// The learner, and the bytes that its state took.
  static std::pair<nb::object, std::int64_t> load(const nb::bytes& state) {
    std::istringstream in(std::string(state.c_str(), state.size()));
    auto* loaded = [&] {
      const GilRelease release;
      return new Shared<L>(L::load(in));
    }();
    return {nb::cast(loaded, nb::rv_policy::take_ownership), in.tellg()};
  }

  nb::class_<Shared<L>> class_;
};

}  // namespace bandit_pca::python

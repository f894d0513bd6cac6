// Learners that one unit builds are updated in others, compiled for other registers. Each unit is a
// shared library with its own copy of every function, as if they had all been inlined.

#include <builds/mixed_flags.hpp>
#include <cstdio>

int main() {
  std::vector units{mixed_flags::sse2()};
  if (__builtin_cpu_supports("avx2")) units.push_back(mixed_flags::avx2());
  if (__builtin_cpu_supports("avx512f")) units.push_back(mixed_flags::avx512f());

  std::vector<double> results;
  for (const auto& first : units) {
    for (const auto& second : units) {
      mixed_flags::Learners learners = first.make();
      first.play(learners);
      results.push_back(second.play(learners));
    }
  }
  const auto [least, most] = std::ranges::minmax(results);
  std::printf("%zu runs gave %.12g to %.12g\n", results.size(), least, most);
  return most - least < 1e-9 ? 0 : 1;
}

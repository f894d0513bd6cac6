#include <builds/smoke.hpp>
#include <cstdio>

namespace {
int passes = 0;
int failures = 0;
}  // namespace

void smoke::check(bool passed, const char* learner, const char* scalar, const char* claim) {
  ++(passed ? passes : failures);
  if (!passed) std::fprintf(stderr, "not so: %s<%s> %s\n", learner, scalar, claim);
}

int main() {
  for (const auto suite : smoke::suites) suite();
  std::printf("%d passed, %d failed\n", passes, failures);
  return passes > 0 && failures == 0 ? 0 : 1;
}

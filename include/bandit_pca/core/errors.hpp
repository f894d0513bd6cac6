#pragma once

#include <concepts>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <locale>
#include <sstream>
#include <stdexcept>
#include <string>

namespace bandit_pca::detail {

template <class T>
concept Printable = requires(std::ostream& out, const T& value) {
  out << value;
};

/// The one way in which a call fails: throws the joined `parts`, or prints them and aborts where
/// exceptions are off. Callers check everything before they change anything.
template <std::derived_from<std::exception> Error = std::invalid_argument, Printable... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void fail(Parts... parts) {
  std::ostringstream message;
  message.imbue(std::locale::classic());
  message.precision(9);
  ((message << "bandit_pca: ") << ... << parts);
#if defined(__cpp_exceptions) || defined(_CPPUNWIND)
  throw Error(message.str());
#else
  std::fputs((message.str() + '\n').c_str(), stderr);
  std::abort();
#endif
}

}  // namespace bandit_pca::detail

#pragma once

#include <bandit_pca/core/saved_state.hpp>
#include <sstream>
#include <string>

namespace support {

template <class L>
concept Saves = requires(const L& learner, std::stringstream& stream) {
  learner.save(stream);
  { L::load(stream) } -> std::same_as<L>;
};

template <Saves L>
std::string saved(const L& learner) {
  std::ostringstream out;
  learner.save(out);
  return out.str();
}

template <Saves L>
L loaded(const std::string& bytes) {
  std::istringstream in(bytes);
  return L::load(in);
}

/// The 8-byte integer that starts at byte `at` of a state.
inline std::uint64_t integer_at(const std::string& state, std::size_t at) {
  std::uint64_t value = 0;
  std::memcpy(&value, &state.at(at), sizeof value);
  return bandit_pca::detail::little_endian(value);
}

/// `state` with that integer replaced, and its checksum mended.
inline std::string with_integer(std::string state, std::size_t at, std::uint64_t value) {
  const auto put = [&](std::size_t where, std::uint64_t bits) {
    bits = bandit_pca::detail::little_endian(bits);
    std::memcpy(&state.at(where), &bits, sizeof bits);
  };
  put(at, value);
  put(state.size() - 8, bandit_pca::detail::checksum(state.data(), state.size() - 8));
  return state;
}

/// Offsets in docs/saved-state.md.
inline constexpr std::size_t dimension_at = 64;
inline constexpr std::size_t rank_at = 72;
inline constexpr std::size_t field_words_at = 80;
inline constexpr std::size_t learned_version_at = 88;
inline constexpr std::size_t working_version_at = 96;
inline constexpr std::size_t working_words_at = 104;

/// `state` as a release with other working state sees it: its learned section alone.
inline std::string without_working(std::string state) {
  const std::uint64_t words = integer_at(state, working_words_at);
  state.resize(state.size() - 4 * words);
  state = with_integer(state, field_words_at, integer_at(state, field_words_at) - words);
  state = with_integer(state, working_words_at, 0);
  return with_integer(state, working_version_at, integer_at(state, working_version_at) + 1);
}

/// `learner`, with its working state made anew.
template <Saves L>
L rebuilt(const L& learner) {
  return loaded<L>(without_working(saved(learner)));
}

}  // namespace support

// libFuzzer's entry points. An input is a saved state, and goes to the learner that its header
// names. Most mutations get a valid length and checksum, or none would reach a learner's fields.

#include <bandit_pca/core/random.hpp>
#include <bandit_pca/core/saved_state.hpp>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <fuzz/targets.hpp>

namespace bp = bandit_pca;

namespace {

static_assert(std::endian::native == std::endian::little, "fields are patched in place");

constexpr std::size_t name_at = 16;
constexpr std::size_t name_size = sizeof(bp::detail::Header::name);
constexpr std::size_t fields_at = 4 * bp::detail::Header::words;
constexpr std::size_t envelope_size = fields_at + sizeof(std::uint64_t);

std::vector<fuzz::Target> targets;

const fuzz::Target& target_of(const std::string& state) {
  for (const fuzz::Target& target : targets) {
    if (state.size() > name_at &&
        state.compare(name_at, name_size, target.seeds[0], name_at, name_size) == 0) {
      return target;
    }
  }
  return targets[state.size() % targets.size()];
}

template <class T, std::size_t Size>
T pick(const std::array<T, Size>& values, bp::Random& random) {
  return values[random.index(Size)];
}

/// Overwrites the eight bytes at `field`, or the first four, with a value that tends to break code.
void plant_extreme(std::uint8_t* field, bp::Random& random) {
  constexpr std::array<std::int64_t, 7> counts{-1,        64,        65'536,           1 << 27,
                                               INT32_MAX, INT64_MAX, INT64_MAX / 2 - 8};
  constexpr std::array doubles{0.0, 5e-324, 1e-300, 1e-150, 1e-17, 0.5, 1.0, 1e17, 1e150, 1.7e308};
  constexpr std::array floats{0.0F, 1e-45F, 1e-20F, 1.0F, 1e19F, 3.4e38F};
  const auto plant = [&](auto value) { std::memcpy(field, &value, sizeof value); };
  const int sign = random.index(4) == 0 ? -1 : 1;
  switch (random.index(4)) {
    case 0:
      return plant(std::int64_t{random.index(10)});
    case 1:
      return plant(pick(counts, random));
    case 2:
      return plant(sign * pick(doubles, random));
    default:
      return plant(static_cast<float>(sign) * pick(floats, random));
  }
}

/// Makes the header's length and the checksum true of a state of whole words.
void seal(std::uint8_t* data, std::size_t size) {
  const std::uint64_t field_words = (size - envelope_size) / 4;
  std::memcpy(data + fields_at - sizeof field_words, &field_words, sizeof field_words);
  const std::uint64_t sum = bp::detail::checksum(reinterpret_cast<const char*>(data), size - 8);
  std::memcpy(data + size - sizeof sum, &sum, sizeof sum);
}

void write_seeds(const std::string& folder) {
  int count = 0;
  for (const fuzz::Target& target : targets) {
    for (const std::string& seed : target.seeds) {
      // If the format has moved on from `seal`, every mutation would be refused unread.
      std::string sealed = seed;
      seal(reinterpret_cast<std::uint8_t*>(sealed.data()), sealed.size());
      if (sealed != seed || &target_of(seed) != &target) throw std::logic_error("unknown format");
      std::ofstream file(folder + '/' + std::to_string(count++), std::ios::binary);
      if (!(file << seed)) throw std::runtime_error("cannot write to " + folder);
    }
  }
  // These lead into the migrations.
  for (const std::string format : {"/format1", "/format2"}) {
    std::filesystem::copy(SOURCE_DIR "/tests/saved" + format, folder + format,
                          std::filesystem::copy_options::overwrite_existing);
  }
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): libFuzzer sets these names.
extern "C" {

std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t max_size);

/// `--write-seeds=FOLDER` writes the seed corpus. libFuzzer ignores flags with two dashes.
int LLVMFuzzerInitialize(const int* argc, char*** argv) {
  for (const auto list : fuzz::target_lists) {
    for (fuzz::Target& target : list()) targets.push_back(std::move(target));
  }
  constexpr std::string_view flag = "--write-seeds=";
  for (int k = 1; k < *argc; ++k) {
    const std::string argument = (*argv)[k];
    if (argument.starts_with(flag)) write_seeds(argument.substr(flag.size()));
  }
  return 0;
}

std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t max_size,
                                    unsigned seed) {
  bp::Random random(seed);
  if (size < envelope_size || random.index(3) == 0) {
    size = LLVMFuzzerMutate(data, size, max_size);
  } else {
    constexpr std::size_t first = name_at + name_size;
    const auto places = static_cast<bp::Index>(size - first) / 4 - 1;
    plant_extreme(data + first + 4 * random.index(places), random);
  }
  if (size < envelope_size || random.index(16) == 0) return size;
  size -= size % 4;
  seal(data, size);
  return size;
}

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string state(data, data + size);
  target_of(state).exercise(state);
  return 0;
}
}
// NOLINTEND(readability-identifier-naming)

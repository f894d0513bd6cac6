#include <bandit_pca/core/archive.hpp>
#include <bandit_pca/core/random.hpp>
#include <sstream>
#include <support/catch.hpp>

TEST_CASE("fields that straddle blocks keep their bytes, their order and their checksum") {
  // Three floats put every later field off the blocks' boundaries.
  const Index size = GENERATE(1, 33, 2'047, 8'191, 20'000);
  bp::Random random(size);
  bp::Vector<float> lead = random.unit_vector<float>(3);
  bp::Vector<double> whole = random.unit_vector(size);
  bp::Vector<double> single = random.unit_vector(size);
  const auto fields = [&](bp::detail::Archive archive) {
    archive.range(lead.data(), 3);
    archive.range(whole.data(), size);
    for (double& value : single) archive(value);
    return archive.size();
  };

  std::string expected;
  const auto append = [&](auto value) {
    using Bits = std::conditional_t<sizeof value == 4, std::uint32_t, std::uint64_t>;
    for (unsigned k = 0; k < sizeof value; ++k)
      expected += static_cast<char>(std::bit_cast<Bits>(value) >> 8 * k);
  };
  for (const float value : lead) append(value);
  for (const double value : whole) append(value);
  for (const double value : single) append(value);
  const std::uint64_t sum = bp::detail::checksum(expected.data(), expected.size());

  std::stringstream stream;
  bp::detail::ByteWriter writer(stream);
  REQUIRE(fields(bp::detail::Archive()) == expected.size());
  fields(bp::detail::Archive(writer));
  REQUIRE(writer.flush() == sum);
  REQUIRE((stream.str() == expected));

  const std::array before{whole, single};
  for (auto* vector : {&whole, &single}) vector->setZero();
  bp::detail::ByteReader reader(stream, expected.size() / 4);
  REQUIRE(reader.sum() == sum);
  fields(bp::detail::Archive(reader));
  REQUIRE(reader.left() == 0);
  REQUIRE((before == std::array{whole, single}));
}

// A message's first hint leads to the right table, and a quirk of one column harms no other.

#include <bandit_pca/core/random.hpp>
#include <regex>
#include <sstream>
#include "files.hpp"

namespace csv_tests {
namespace {

/// Reads as a user does who adds the first option that each message names.
csv::Table following_hints(const std::string& text) {
  csv::Options options;
  for (int tries = 0; tries < 4; ++tries) {
    try {
      return table_of(text, options);
    } catch (const std::runtime_error& error) {
      const std::string message = error.what();
      INFO(message);
      std::smatch hint;
      REQUIRE(std::regex_search(message, hint, std::regex("--([a-z-]+) ([-,\\w]*\\w)")));
      REQUIRE((hint[1] == "first-line" || hint[1] == "ignore"));
      if (hint[1] == "first-line") options.first_line = std::stoi(hint[2]);
      std::istringstream columns(hint[1] == "ignore" ? hint[2].str() : "");
      for (std::string one; std::getline(columns, one, ',');) options.ignore.push_back(one);
    }
  }
  return table_of(text, options);
}

/// Random whole numbers, and lines of text around them.
struct Sheet {
  static constexpr int rows = 30;
  Numbers values;

  explicit Sheet(int seed) {
    bandit_pca::Random random(seed);
    for (int k = 0; k < 3 * rows; ++k) values.push_back(std::round(100 * random.normal()));
  }

  /// In `pattern(t)`, A, B and C stand for the numbers of row t.
  std::string lines(auto pattern) const {
    std::string text;
    for (int t = 0; t < rows; ++t) {
      for (const char c : std::string(pattern(t)) + '\n') {
        const bool is_value = c >= 'A' && c <= 'C';
        text += is_value ? std::to_string(std::lround(values[3 * t + c - 'A'])) : std::string{c};
      }
    }
    return text;
  }

  void require(const csv::Table& table) const {
    CHECK(numbers(table) == values);
    CHECK(table.names == Strings{"a", "b", "c"});
  }
};

}  // namespace

TEST_CASE("the hints lead past an export's details and its columns of times") {
  const Sheet sheet(1);
  const std::string details = "Rig\tv2\t\nSamples\t30\t30\t30\t\nEnd of details\t\t\t\t\n";
  sheet.require(following_hints(details + "t\ta\tb\tc\tComment\n" + sheet.lines([](int t) {
    return t % 7 == 3 ? "\tA\tB\tC\tdoor opened" : "\tA\tB\tC";
  })));

  const std::string timed = "t\ta\tt\tb\tt\tc\tComment\n" + sheet.lines([](int t) {
    const std::string time = std::to_string(0.5 * t + 0.01 * (t % 3));
    return time + "\tA\t" + time + "\tB\t" + time + "\tC";
  });
  sheet.require(following_hints(timed));
  require_refusal(timed, {"columns 3, 5", "--ignore 3,5"}, {.first_line = 2, .ignore = {"1"}});
  require_refusal("a,t\n5,0\n3,0.1\n9,0.2\n1,0.3\n2,0.4\n", {"only rise", "--ignore t"});
}

TEST_CASE("a last column may be absent from any share of the rows") {
  const Sheet sheet(2);
  const int every = GENERATE(1, 2, 5, 29);
  const bool mostly = GENERATE(false, true);
  const auto ending = [&](const char* cell) {
    return sheet.lines(
        [&](int t) { return std::string("A,B,C") + ((t % every == 0) != mostly ? cell : ""); });
  };
  INFO(every << ' ' << mostly);
  sheet.require(following_hints("a,b,c,note\n" + ending(",ok")));
  CHECK(numbers(table_of(ending(",ok"))) == sheet.values);
  if (every == 29 || (every == 1 && mostly)) return;
  sheet.require(table_of("a,b,c,mark\n" + ending(",7"), {.ignore = {"mark"}}));
  CHECK(numbers(table_of(ending(",7"), {.ignore = {"4"}})) == sheet.values);
}

TEST_CASE("a row that lost a cell does not borrow an ignored label") {
  const std::string text = Sheet(3).lines([](int t) { return t == 9 ? "A,C,1" : "A,B,C,1"; });
  require_refusal("a,b,c,label\n" + text, {"line 11 has 3 cells"}, {.ignore = {"label"}});
}

TEST_CASE("an ignored column may hold anything") {
  const Sheet sheet(4);
  const Strings cells{"total",     "7",    "\"1,5\"",  "",   "(2",
                      "\"(1,2)\"", "1+2j", "\"x\ny\"", "$3", "mean"};
  for (std::size_t shift = 0; shift < cells.size(); ++shift) {
    const auto cell = [&](int t) { return cells[(t + shift) % cells.size()]; };
    sheet.require(table_of("id,a,b,c\n" + sheet.lines([&](int t) { return cell(t) + ",A,B,C"; }),
                           {.ignore = {"id"}}));
    sheet.require(table_of("a,b,c,id\n" + sheet.lines([&](int t) { return "A,B,C," + cell(t); }),
                           {.ignore = {"4"}}));
  }
}

TEST_CASE("no stray quote swallows a row in silence, wherever it stands") {
  const Sheet sheet(5);
  const std::string row = GENERATE("@,A,B,C", "A,@,B,C", "A,B,C,@");
  const char* stray = GENERATE("\"say \"hi\"\"", "\"open", "\"");
  for (const int at : {0, 12, Sheet::rows - 2}) {
    const auto with = [&](const std::string& text) {
      return std::regex_replace(row, std::regex("@"), text);
    };
    const std::string text = sheet.lines([&](int t) { return with(t == at ? stray : "\"ok\""); });
    const Strings parts{"line " + std::to_string(at + 1), "quote"};
    require_refusal(text, parts, {.header = false});
    require_refusal(text, parts,
                    {.header = false, .ignore = {std::to_string(row.find('@') / 2 + 1)}});
    CHECK(numbers(table_of(sheet.lines([&](int t) {
            return with(t == at ? "\"room 4,\n12 steps\"" : "\"room 5\"");
          }))) == sheet.values);
  }
}

TEST_CASE("a complex number that the separator cuts is refused with that cause") {
  for (const char* row : {"1.0 +2.0j 2.5 -1.0j\n", "1.0 + 2.0i   2.5 - 1.0i\n", "1.0+ 2j 2.5- 1j\n",
                          "(1,2) (2.5,-1)\n", "(1,2),(2.5,-1)\n"}) {
    const std::string rows = std::string(row) + row;
    require_refusal(rows, {"line 1", "1+2j"});
    require_refusal("a b\n" + rows, {"line 2", "1+2j"});
  }
}

TEST_CASE("names that repeat are completed from the header's other row, or by their position") {
  const std::string rows = "5,3,9,1\n2,8,4,4\n";
  const std::string text = "Close,Close,High,High\nAAA,BBB,AAA,BBB\n" + rows;
  CHECK(table_of(text).names == Strings{"Close AAA", "Close BBB", "High AAA", "High BBB"});
  CHECK(table_of(text, {.ignore = {"High"}}).names == Strings{"Close AAA", "Close BBB"});
  CHECK(table_of(text, {.ignore = {"High AAA"}}).names ==
        Strings{"Close AAA", "Close BBB", "High"});
  CHECK(table_of("l,,r,\nx,y,x,y\n" + rows).names == Strings{"l x", "l y", "r x", "r y"});
  CHECK(table_of("x,y,x,y\n" + rows).names == Strings{"x", "y", "x (3)", "y (4)"});
  const csv::Table waves = table_of("l,,r,\nre,im,re,im\n" + rows);
  CHECK((waves.is_complex && waves.names == Strings{"l", "r"}));
}

}  // namespace csv_tests

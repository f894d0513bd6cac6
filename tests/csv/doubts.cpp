// What is ambiguous or broken gets its line, its value and the fix, and the fix works.

#include "files.hpp"

namespace csv_tests {

TEST_CASE("each doubt names an option that settles it") {
  struct Doubt {
    std::string text;
    Strings message;
    csv::Options fix;
    Numbers result;
  };
  const std::vector<Doubt> doubts{
      {"a;b\n1,234;5\n7;2\n",
       {"line 2", "\"1,234\"", "--decimal comma"},
       {.decimal = ','},
       {1.234, 5, 7, 2}},
      {"a,b\n\"1,234\",5\n7,2\n", {"line 2", "--decimal point"}, {.decimal = '.'}, {1234, 5, 7, 2}},
      {"a\tb\n1.234\t5\n7\t2\n", {"line 2", "\"1.234\""}, {.decimal = ','}, {1234, 5, 7, 2}},
      {"a;b\n1.234;5\n7,5;2\n", {"line 2", "\"1.234\""}, {.decimal = ','}, {1234, 5, 7.5, 2}},
      {"a;b\n7,5;2\n1.234;5\n", {"line 3", "--decimal comma"}, {.decimal = ','}, {7.5, 2, 1234, 5}},
      {"a;b\n-1 234 567,5;2\n1;5\n",
       {"line 2", "--decimal comma"},
       {.decimal = ','},
       {-1234567.5, 2, 1, 5}},
      {"0,1,2\n5,3,4\n", {"line 1", "--header"}, {.header = true}, {5, 3, 4}},
      {"0,1,2\n5,3,4\n", {"--no-header"}, {.header = false}, {0, 1, 2, 5, 3, 4}},
      {"Spectra\n400,410,420\n5,3,4\n", {"line 2", "--header"}, {.header = true}, {5, 3, 4}},
      {"day,400,550\n2024-01-31,5,3\n", {"line 1", "\"400\""}, {.header = true}, {5, 3}},
      {"a,2023,2024\n5,3,4\n9,1,2\n", {"line 1", "\"a\""}, {.header = true}, {5, 3, 4, 9, 1, 2}},
      {",0,1\n0,5,3\n1,9,1\n",
       {"line 1", "--header"},
       {.header = true, .ignore = {"1-1"}},
       {5, 3, 9, 1}},
      {",a,b\n0,5,3\n1,9,1\n", {"line 1", "--ignore 1"}, {.ignore = {"1"}}, {5, 3, 9, 1}},
      {"a,Label\n5,3\n9,1\n", {"line 1", "--keep Label"}, {.keep = {"Label"}}, {5, 3, 9, 1}},
      {"n,a\n1,5\n2,3\n3,9\n4,1\n5,2\n",
       {"line 2", "counts up", "--ignore n"},
       {.ignore = {"n"}},
       {5, 3, 9, 1, 2}},
      {"a,b\n5,3\n9,\n1,2\n",
       {"line 3", "(\"b\")", "--skip-incomplete"},
       {.skip_incomplete = true},
       {5, 3, 1, 2}},
      {"day,a\nMon,5\nTue,\nWed,3\nThu,9\n",
       {"line 3", "missing"},
       {.skip_incomplete = true},
       {5, 3, 9}},
      {"a,b\nNA,NaN\n5,3\n", {"line 2", "\"NA\""}, {.skip_incomplete = true}, {5, 3}},
      {"a,b\n5,3\n9\n1,2\n", {"line 3 has 1 cell"}, {.skip_incomplete = true}, {5, 3, 1, 2}},
      {"a,b\n5,3\n1,2\n\nSource: us\n",
       {"line 5", "--last-line 4"},
       {.last_line = 4},
       {5, 3, 1, 2}},
      {"w,a\nx,5\ny,3\nTotal,8\n", {"line 4", "\"Total\""}, {.last_line = 3}, {5, 3}},
      {"5,3\n1,2\n4,4\n10,9\n", {"line 4", "sums"}, {.last_line = 4}, {5, 3, 1, 2, 4, 4, 10, 9}},
      {"a,b\n5,3\n1,oops\n4,4\n",
       {"line 3", "\"oops\"", "--ignore b"},
       {.ignore = {"b"}},
       {5, 1, 4}},
      {"a,b\nx,3\ny,2\n7,4\n", {"line 4", "\"7\"", "\"x\""}, {.ignore = {"a"}}, {3, 2, 4}},
      {"a,b,c\n(5),$1,3\n(6),$2,2\n", {"line 2", "\"(5)\""}, {.ignore = {"1-2"}}, {3, 2}},
      {"5%,50%,90%\n5,3,4\n", {"line 1", "--header"}, {.header = true}, {5, 3, 4}},
      {"w,a\nx,5\ny,3\nMean,4\nRange,2\n", {"line 4", "--last-line 3"}, {.last_line = 3}, {5, 3}},
      {"w;a\nx;5\ny;3\nSumme:;8\n", {"line 4", "--last-line 3"}, {.last_line = 3}, {5, 3}},
      {"w,a\naverage,5\npoor,3\n", {"line 2", "--ignore w"}, {.ignore = {"w"}}, {5, 3}},
      {"a,b,Total\n5,3,8\n1,2,3\n",
       {"line 1", "--ignore Total"},
       {.ignore = {"Total"}},
       {5, 3, 1, 2}},
      {"#DIV/0!,#WERT!\n5,3\n1,2\n",
       {"line 1", "missing"},
       {.skip_incomplete = true},
       {5, 3, 1, 2}},
      {"Re(x),Im(x)\n5,3\n", {"line 1", "--complex-pairs"}, {.complex_pairs = true}, {5, 3}},
      {"real0,real1,imag0,imag1\n5,3,9,1\n",
       {"3 (\"imag0\")", "--keep 1-4"},
       {.keep = {"1-4"}},
       {5, 3, 9, 1}},
      {"a;b\n1\240234,5;2\n", {"line 2", "--decimal comma"}, {.decimal = ','}, {1234.5, 2}},
      {"a_re,b\n5,3\n1,2\n", {"line 1", "half", "--keep a_re"}, {.keep = {"a_re"}}, {5, 3, 1, 2}},
      {"Rows,2\n5,3\n1,2\n", {"line 1", "--first-line 2"}, {.first_line = 2}, {5, 3, 1, 2}},
      {"x\n1,5\n2,25\n", {"line 1", "--separator semicolon"}, {.separator = ';'}, {1.5, 2.25}},
  };
  for (const Doubt& doubt : doubts) {
    INFO(doubt.text);
    require_refusal(doubt.text, doubt.message);
    CHECK(numbers(table_of(doubt.text, doubt.fix)) == doubt.result);
  }
  require_notes(table_of("a,b\n5,3\n9,\n", {.skip_incomplete = true}), {"incomplete: line 3"});
  require_notes(table_of("w,a\nTotal,5\ny,3\n", {.last_line = 3}), {"line 2", "read as data"});
  require_notes(table_of("5,3\n1,2\n4,4\n10,9\nSource: us\n", {.last_line = 4}),
                {"line 4 (", "sums", "read as data"});
}

TEST_CASE("a first column that only rises or falls may be times") {
  for (const int step : {7, -7}) {
    std::string text = "Datum,a\n";
    for (int t = 0; t < 12; ++t) text += std::to_string(45'000 + step * t) + ",5\n";
    require_refusal(text, {step > 0 ? "rises" : "falls", "--ignore Datum"});
  }
}

TEST_CASE("a clock that is slower than the rows may be times too") {
  std::string text = "a,tick\n";
  for (int t = 0; t < 24; ++t)
    text += std::to_string(t % 5) + ',' + std::to_string(t / 2 * 10) + '\n';
  require_refusal(text, {"rises", "--ignore tick"});
}

TEST_CASE("another cell can settle what 1,234 means") {
  CHECK(numbers(table_of("1,234;5\n0,125;2\n")) == Numbers{1.234, 5, 0.125, 2});
  CHECK(numbers(table_of("1.234;5\n12.5;2\n")) == Numbers{1.234, 5, 12.5, 2});
  CHECK(numbers(table_of("1.234,5\n7,2\n")) == Numbers{1.234, 5, 7, 2});
}

TEST_CASE("a broken file is refused with its cause") {
  const std::vector<std::pair<std::string, Strings>> files{
      {"", {"is empty"}},
      {"a,b\n", {"no rows of numbers"}},
      {std::string("\xff\xfe"
                   "1\0",
                   4),
       {"UTF-16"}},
      {std::string("PK\3\4\0\0", 6), {"binary"}},
      {"1.5,2.O,3\n4,6,5\n9,8,1\n", {"line 1", "\"2.O\""}},
      {"1.5,2.O\n4,6\n9,8\n", {"line 1", "\"2.O\""}},
      {"x,1.O\ny,4\nz,9\n", {"line 1", "\"1.O\""}},
      {"1.O\n4\n9\n", {"line 1", "\"1.O\""}},
      {"a,b\n1.5,2.O\n4,6\n", {"line 2", "\"2.O\""}},
      {"a,b\n1.O,2.O\n4,6\n9,8\n", {"line 2", "\"1.O\""}},
      {"7,1\n4,6,5\n9,8,1\n", {"line 1 has 2 cells"}},
      {"a,b\n4,6\n9,8,1\n3,2\n", {"line 3 has 3 cells"}},
      {"a,b,c\n4,6\n9,8\n", {"line 1 names 3 columns"}},
      {"a,b,c\n4,6,1,2\n9,8,7,3\n", {"line 1 names 3 columns"}},
      {"a,b\n4,6\na,b\n9,8\n", {"line 3", "\"a\""}},
      {"a,b\n4,inf\n9,8\n", {"line 2", "\"inf\""}},
      {"a,b\n4,1e999\n9,8\n", {"line 2", "\"1e999\""}},
      {"a,b\n4,(2.5)\n9,8\n", {"line 2", "\"(2.5)\""}},
      {"a,b\n4,+-2\n9,8\n", {"line 2", "\"+-2\""}},
      {"a;b\n4.5;6\n9,5;8\n", {"line 3", "\"9,5\"", "\"4.5\" on line 2"}},
      {"a,b\n4,6\n\"9,8\n3,2\n", {"line 3", "quote"}},
      {"w,a\nx,1\n\"y,6\nz,8\n\"v\",2\n", {"line 3", "quote"}},
      {"w,a,b\n\"x,1,2,\"y\"\nz,8,5\n", {"line 2", "quote"}},
      {"w,a\n\",6\n\",8\nv,2\n", {"line 2", "quote"}},
      {"a,b\n4,6\n9,\"\x1b[2J\n\"\n", {"line 3", "\" [2J \""}},
  };
  for (const auto& [text, message] : files) require_refusal(text, message);
  require_refusal("a,b\n4,6\n", {"no column \"z\""}, {.ignore = {"z"}});
  require_refusal("a,b\n4,6\n", {"no column of numbers"}, {.ignore = {"1-2"}});
  require_refusal(",0,1\n0,5,3\n", {"--ignore 1-1"}, {.header = true});
  require_refusal("a,b,c\n4,6,1\n", {"even"}, {.complex_pairs = true});
}

TEST_CASE("a file past a limit is refused") {
  const auto refusal = [](const std::filesystem::path& path) {
    return support::refusal<std::runtime_error>([&] { csv::read(path); });
  };
  const File sparse;
  std::filesystem::resize_file(sparse.path, csv::max_file_bytes + 1);
  require_parts(refusal(sparse.path), {sparse.path.string(), "1 GiB"});
  require_parts(refusal(sparse.path.parent_path()), {"folder"});
  require_parts(refusal(sparse.path.string() + ".absent"), {"cannot be opened"});
  require_refusal(std::string(csv::max_columns + 1, ',') + '\n', {"line 1", "262144 columns"});
  require_refusal("4,6\n\"" + std::string(2 * csv::max_cell_bytes, 'x'), {"line 2", "1 MiB"});
}

}  // namespace csv_tests

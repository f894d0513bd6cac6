#include <CLI/CLI.hpp>
#include <charconv>
#include <map>
#include <string>
#include "options.hpp"

namespace examples::csv {

void add_flags(CLI::App& app, Options& options) {
  const std::string group = "Reading the CSV (a message says when one is needed)";
  const auto add_mark = [&](const std::string& flag, std::optional<char>& mark,
                            const std::map<std::string, char>& marks, const std::string& help) {
    const auto set = [&mark, marks](const std::string& name) { mark = marks.at(name); };
    app.add_option_function<std::string>(flag, set, help)
        ->check(CLI::IsMember(marks))
        ->group(group);
  };
  const auto add_line = [&](const std::string& flag, std::optional<std::int64_t>& line,
                            const std::string& help) {
    // CLI11 would read 010 as eight.
    const auto set = [&line, flag](const std::string& word) {
      int number = 0;
      const char* end = word.data() + word.size();
      if (std::from_chars(word.data(), end, number).ptr != end || number < 1)
        throw CLI::ValidationError(flag + " must be a whole number from 1, but is " + word);
      line = number;
    };
    app.add_option_function<std::string>(flag, set, help)->type_name("INT")->group(group);
  };
  const auto add_columns = [&](const std::string& flag, std::vector<std::string>& columns,
                               const std::string& help) {
    app.add_option(flag, columns, help)->delimiter(',')->allow_extra_args(false)->group(group);
  };

  add_columns("--ignore", options.ignore, "Columns to leave out: names, positions or ranges (3-7)");
  add_columns("--keep", options.keep, "Columns that are data, though they look like labels");
  const auto set_header = [&options](std::int64_t count) { options.header = count > 0; };
  app.add_flag_function("--header,!--no-header", set_header, "Whether the first row is names")
      ->group(group);
  add_line("--first-line", options.first_line, "The line where the table starts");
  add_line("--last-line", options.last_line, "The line where it ends");
  add_mark("--separator", options.separator,
           {{"comma", ','}, {"semicolon", ';'}, {"tab", '\t'}, {"bar", '|'}, {"space", ' '}},
           "What stands between cells");
  add_mark("--decimal", options.decimal, {{"point", '.'}, {"comma", ','}},
           "The decimal mark; the other may then group thousands");
  app.add_flag("--skip-incomplete", options.skip_incomplete, "Leave out rows that lack a value")
      ->group(group);
  app.add_flag("--complex-pairs", options.complex_pairs,
               "Take the columns two by two as real and imaginary parts")
      ->group(group);
}

}  // namespace examples::csv

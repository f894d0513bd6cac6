#include "body.hpp"
#include "layout.hpp"
#include "source.hpp"

namespace examples::csv {

Table read(const std::filesystem::path& path, const Options& options) try {
  using namespace detail;
  Table table;
  const std::int64_t first_line = options.first_line.value_or(1);
  if (first_line > 1)
    table.notes.push_back(sentence({"set aside as asked: all above line ", first_line}));

  // The head is 64 KiB, for titles, and a few lines more, however wide.
  Source source(path, options);
  std::string start;
  std::string_view bytes = source.next();
  for (int lines = 0; lines < 4 && start.size() < 256 * max_columns && !bytes.empty();) {
    if (start.size() >= 1 << 16) lines += std::count(bytes.begin(), bytes.end(), '\n');
    start += bytes;
    bytes = source.next();
  }
  const Head head = read_head(start, bytes.empty(), options);
  Layout layout = find_layout(head, options, table.notes);
  choose_columns(layout, options);
  for (const Row& row : layout.data) require_uncut(row, layout, head.separator);
  require_fitting_header(layout);
  require_no_labels(layout);
  assign_slots(layout, options.complex_pairs, table);

  Body body(layout, head.separator, options, table);
  Splitter splitter(body, head.separator, first_line);
  for (splitter.feed(start); !bytes.empty(); bytes = source.next()) splitter.feed(bytes);
  splitter.finish();
  body.finish();
  if (options.last_line)
    table.notes.push_back(sentence({"set aside as asked: all below line ", *options.last_line}));
  return table;
} catch (const std::runtime_error& error) {
  const bool names_a_line = std::string_view(error.what()).starts_with("line");
  detail::fail({path.string(), names_a_line ? ", " : " ", error.what()});
}

}  // namespace examples::csv

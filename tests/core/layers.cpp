#include <filesystem>
#include <fstream>
#include <map>
#include <support/catch.hpp>

namespace {

/// The row of each folder in the architecture page's table, from the top.
std::map<std::string, int> documented_layers() {
  std::map<std::string, int> layers;
  std::ifstream page(SOURCE_DIR "/docs/architecture.md");
  int row = 0;
  for (std::string line; std::getline(page, line); ++row) {
    for (std::size_t end = 0;
         line.starts_with("| `") && (end = line.find("/`", end + 1)) != std::string::npos;) {
      const std::size_t start = line.rfind('`', end) + 1;
      layers[line.substr(start, end - start)] = row;
    }
  }
  return layers;
}

}  // namespace

TEST_CASE("includes point only down the documented layers") {
  namespace fs = std::filesystem;
  const std::string directive = "#include <bandit_pca/";
  const auto layers = documented_layers();
  for (const auto& folder : fs::directory_iterator(SOURCE_DIR "/include/bandit_pca")) {
    if (!folder.is_directory()) continue;
    const std::string own = folder.path().filename().string();
    CAPTURE(own);
    REQUIRE(layers.contains(own));
    for (const auto& header : fs::recursive_directory_iterator(folder)) {
      if (header.is_directory()) continue;
      std::ifstream text(header.path());
      for (std::string line; std::getline(text, line);) {
        if (!line.starts_with(directive)) continue;
        const std::string other =
            line.substr(directive.size(), line.find('/', directive.size()) - directive.size());
        CAPTURE(header.path(), line);
        CHECK((other == own || layers.at(other) > layers.at(own)));
      }
    }
  }
}

#pragma once

#include <algorithm>
#include <bandit_pca/core/random.hpp>
#include <cctype>
#include <cstdio>
#include <stdexcept>
#include <string>
#include <support/csv.hpp>
#include <support/dates.hpp>
#include <vector>

struct Market {
  std::vector<std::string> names;
  /// A row for each asset and a column for each day. 0.01 is a gain of 1%.
  Eigen::MatrixXd returns;
};

/// Twelve assets. The riskier ones move more with the market, and gain more.
inline Market simulated_market(int days, int seed) {
  const Eigen::VectorXd risk = Eigen::VectorXd::LinSpaced(12, 0.2, 2);
  bandit_pca::Random random(seed);
  Market market{{"A", "B", "C", "D", "E", "F", "G", "H", "I", "J", "K", "L"},
                random.normal_matrix(risk.size(), days)};
  for (auto day : market.returns.colwise()) {
    day = 0.008 * risk.cwiseSqrt().cwiseProduct(day) + (0.0005 + 0.006 * random.normal()) * risk;
  }
  return market;
}

/// Whether the table's first row is its last day, as in many exports. `order` is "oldest-first",
/// "newest-first", or empty if the table must show it.
inline bool is_newest_first(const examples::csv::Table& table, bool are_prices,
                            const std::string& order) {
  using examples::DateOrder;
  const bool stated = order == "newest-first";
  if (!stated && !order.empty() && order != "oldest-first") {
    throw std::invalid_argument("--order must be oldest-first or newest-first, but is " + order);
  }
  std::string doubt = are_prices ? "the prices have no dates" : "";
  for (const std::vector<std::string>& column : table.texts) {
    if (column.empty()) continue;
    const std::string span = " from " + column.front() + " to " + column.back();
    const DateOrder dates = examples::date_order(column);
    if (dates == DateOrder::no_dates || dates == DateOrder::unclear) {
      doubt = "the cells" + span + " are not dates in a clear order";
      continue;
    }
    const auto twice = std::adjacent_find(column.begin(), column.end());
    if (twice != column.end() && order.empty()) {
      throw std::invalid_argument(*twice +
                                  " has several rows; give each asset a column of its own, "
                                  "or pass --order if each row is a period");
    }
    if (!order.empty() && stated != (dates == DateOrder::newest_first)) {
      throw std::invalid_argument("the dates" + span + " run against --order");
    }
    return dates == DateOrder::newest_first;
  }
  if (order.empty() && !doubt.empty()) {
    throw std::invalid_argument(
        doubt + "; sort the rows by time, and pass --order oldest-first or newest-first");
  }
  return stated;
}

/// A share's export has its volume, and other prices beside its close. Those are no assets.
inline void require_assets(const std::vector<std::string>& names) {
  const auto has = [](std::string name, const std::string& word) {
    for (char& c : name) c = std::isalpha(c & 0xff) ? std::tolower(c & 0xff) : ' ';
    return (' ' + name + ' ').find(' ' + word + ' ') != std::string::npos;
  };
  const bool has_close = std::any_of(names.begin(), names.end(), [&](const std::string& name) {
    return has(name, "close") && !has(name, "adj");
  });
  for (const std::string& name : names) {
    const bool is_other_price =
        has(name, "open") || has(name, "high") || has(name, "low") || has(name, "adj");
    if (has(name, "volume") || name == "High" || name == "high" || (has_close && is_other_price)) {
      throw std::invalid_argument(
          "the column " + name +
          " is no asset; give one column for each asset, such as its close, and --ignore the rest");
    }
  }
}

/// `values` says what the table holds: "prices", "returns" or "relatives".
inline Market recorded_market(const examples::csv::Table& table, const std::string& values,
                              const std::string& order) {
  // The weights in hindsight take O(assets²) time a step.
  constexpr int most_assets = 1000;
  if (values != "prices" && values != "returns" && values != "relatives") {
    throw std::invalid_argument(
        "a CSV needs --values prices, returns (0.01 or 1%) or relatives (1.01)");
  }
  require_assets(table.names);
  if (table.is_complex || table.samples.cols() < 3 || table.samples.rows() > most_assets) {
    throw std::invalid_argument("a market needs real numbers, 3 days or more, and at most " +
                                std::to_string(most_assets) + " assets");
  }
  if (values == "prices" && table.samples.minCoeff() <= 0) {
    throw std::invalid_argument("prices must be above 0");
  }
  Eigen::MatrixXd returns = table.samples;
  if (is_newest_first(table, values == "prices", order)) {
    std::fputs("note: the newest day is first, so the rows are taken from the bottom up\n", stderr);
    returns.rowwise().reverseInPlace();
  }
  if (values == "prices") {
    const Eigen::Index days = returns.cols() - 1;
    returns = returns.rightCols(days).cwiseQuotient(returns.leftCols(days)).eval();
  }
  if (values != "returns") returns.array() -= 1;
  if (returns.minCoeff() < -1 || std::abs(returns.mean()) > 0.5) {
    throw std::invalid_argument(
        "these do not look like " + values +
        ": an asset would lose over 100%, or the mean day move by over 50%");
  }
  return {table.names, returns};
}

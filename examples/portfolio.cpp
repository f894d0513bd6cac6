// A long-only portfolio of least variance, learned day by day, and what it costs in variance to ask
// for gain as well. Each day's weights are chosen before that day's returns are seen.

#include <bandit_pca/full_information/simplex_eg.hpp>
#include <cstdio>
#include <support/command_line.hpp>
#include <support/csv_argument.hpp>
#include <support/plot.hpp>
#include <support/printable.hpp>
#include <support/progress.hpp>
#include "portfolio_market.hpp"

namespace bp = bandit_pca;
namespace plot = examples::plot;
using Eigen::MatrixXd;
using Eigen::VectorXd;

struct Outcome {
  /// The portfolio's return on each day.
  VectorXd earned;
  VectorXd last_weights;
};

/// Learns day by day. With no risk aversion it ignores gain altogether.
Outcome trade(const MatrixXd& returns, std::optional<double> risk_aversion) {
  bp::SimplexEg<double> portfolio(returns.rows(), {.risk_aversion = risk_aversion.value_or(1)});
  VectorXd earned(returns.cols()), mean = VectorXd::Zero(returns.rows());
  for (bp::Index day = 0; day < returns.cols(); ++day) {
    earned[day] = portfolio.predict().dot(returns.col(day));
    mean += (returns.col(day) - mean) / (day + 1);
    const auto covariance = bp::rank_one(returns.col(day) - mean);
    if (risk_aversion) {
      portfolio.update(bp::with_gains(covariance, returns.col(day)));
    } else {
      portfolio.update(covariance);
    }
  }
  return {earned, portfolio.best()};
}

/// What the best fixed weights, known only in hindsight, would have returned each day.
VectorXd hindsight(const MatrixXd& returns, std::optional<double> risk_aversion) {
  const VectorXd mean = returns.rowwise().mean();
  const MatrixXd centred = returns.colwise() - mean;
  const MatrixXd covariance = centred * centred.transpose() / returns.cols();
  const auto every_day = bp::with_gains(covariance, (risk_aversion ? 1 : 0) * mean);
  bp::SimplexEg<double> portfolio(returns.rows(), {.risk_aversion = risk_aversion.value_or(1)});
  for (int step = 0; step < 5000; ++step) portfolio.update(every_day);
  return returns.transpose() * portfolio.best();
}

/// Adds the deviation and the mean of these returns to a series, in percent.
void add(plot::Series& series, const VectorXd& earned) {
  series.x.push_back(100 * std::sqrt((earned.array() - earned.mean()).square().mean()));
  series.y.push_back(100 * earned.mean());
}

int main(int argc, char** argv) try {
  int days = 5000, seed = 0;
  std::string values, order, picture = "portfolio.png";
  examples::CommandLine line("Learns a portfolio of least variance, and trades variance for gain.");
  examples::CsvArgument csv(line, "market",
                            "A CSV with a row for each day and a column for each asset",
                            {.keep_texts = true});
  line.text("--values", values,
            "What the CSV holds: prices, returns (0.01 is 1%) or relatives (1.01)");
  line.text("--order", order, "Of its rows, if no dates show it: oldest-first or newest-first");
  line.number("--days", days, 2, 1'000'000, "The length of the simulation");
  line.seed(seed);
  line.picture(picture);
  line.parse(argc, argv);
  if (!csv.given() && !(values + order).empty())
    throw std::invalid_argument("--values and --order describe a CSV file, but none is given");

  const Market market =
      csv.given() ? recorded_market(csv.read(), values, order) : simulated_market(days, seed);
  const MatrixXd& returns = market.returns;
  plot::Series online{.name = "SimplexEg, day by day", .style = plot::Style::line_and_points};
  plot::Series fixed{.name = "fixed, in hindsight", .style = plot::Style::dashed};
  plot::Series equal{.name = "equal weights", .style = plot::Style::points};
  plot::Series assets{.name = "single assets", .style = plot::Style::points, .colour = 7};
  add(equal, returns.colwise().mean());
  for (const auto asset : returns.rowwise()) add(assets, asset);

  std::printf(
      "%td assets, %td days. Risk and gain are the deviation and mean of a day's return, in %%.\n",
      returns.rows(), returns.cols());
  std::printf("%-16s %15s   %15s\n", "", "day by day", "in hindsight");
  std::printf("%-16s %7s %7s   %7s %7s\n", "risk aversion", "risk", "gain", "risk", "gain");
  const std::vector<std::optional<double>> aversions{std::nullopt, 50, 20, 10, 5, 2, 1};
  examples::Progress progress("portfolio", aversions.size());
  VectorXd weights;
  for (const auto aversion : aversions) {
    const Outcome outcome = trade(returns, aversion);
    if (!aversion) weights = outcome.last_weights;
    add(online, outcome.earned);
    add(fixed, hindsight(returns, aversion));
    progress.clear();
    std::printf("%-16s %7.3f %7.4f   %7.3f %7.4f\n",
                aversion ? std::to_string(std::lround(*aversion)).c_str() : "least variance",
                online.x.back(), online.y.back(), fixed.x.back(), fixed.y.back());
    progress.advance();
  }
  progress.clear();
  std::printf("%-16s %7.3f %7.4f\n", "equal weights", equal.x[0], equal.y[0]);
  std::puts("\nThe last weights of least variance, from 1% up:");
  for (bp::Index i = 0; i < weights.size(); ++i) {
    if (weights[i] < 0.01) continue;
    std::printf("%6.1f%%  %s\n", 100 * weights[i], examples::printable(market.names[i]).c_str());
  }
  const plot::Chart chart{.title = "Gain against risk",
                          .x = {"deviation of a day's return, %"},
                          .y = {"mean of a day's return, %"},
                          .series = {online, fixed, equal, assets},
                          .key = plot::Key::right};
  plot::save(picture, {chart}, {.height = 460});
  std::printf("The picture is in %s\n", picture.c_str());
} catch (const std::exception& error) {
  return examples::report(error);
}

#pragma once

#include <array>
#include <bandit_pca/bandit/beamformer/beam_model.hpp>
#include <bandit_pca/bandit/beamformer/prospect.hpp>
#include <span>

namespace bandit_pca::detail {

/// The shape of a block.
struct Design {
  static constexpr int most_boldness = 24;

  /// It has 2^`order` readings.
  int order = 2;
  /// Whether it fills only half the columns, and so has no crosstalk.
  bool folded = false;
  /// A typical element is toggled by ±δ, where tan δ = 2^(`boldness`/2).
  int boldness = 0;
  Index toggles = 0;
  /// The precision expected of each Re(p·g), and the gain that a unit of the reference is worth.
  double precision = 1;
  double price = 0;
  /// The share of a typical toggle's measurement that is noise.
  double noisiness = 0.3;
  double merit = 0;
  /// The share of the elements that are played against the beam, to keep it under the ceiling.
  double dimming = 0;

  [[nodiscard]] Index size() const { return Index{1} << order; }

  void fields(Archive& archive) {
    archive(order, folded, boldness, toggles, precision, price, noisiness);
    archive.require(order >= 2 && order <= 30 && boldness >= -most_boldness &&
                    boldness <= most_boldness && toggles >= 0 && noisiness >= 0 && noisiness <= 1);
  }
};

/// What a design is chosen for.
struct Outlook {
  const Hardware* hardware = nullptr;
  const BeamModel* model = nullptr;
  Index dimension = 1;
  /// The believed amplitude of the held pattern, and the factor that calibrates its power.
  double amplitude = 0;
  double calibration = 1;
  /// The detector's factor on powers.
  double gain = 1;
  /// The share of the crosstalk that the decoding cannot undo.
  double crosstalk = 1;
  /// Of the columns, those that are left empty to measure the noise.
  double empty_share = 0;
  int most_order = 2;
  /// If the played power counts: the rounds for which a gain pays, and the share of the power that
  /// may be spent for nothing.
  std::optional<double> horizon = std::nullopt;
  double allowance = 0;
};

/// Finds the design with the most expected gain a reading, by hill climbing from the last.
///
/// More toggles, and wider ones, dim the reference that amplifies them all. Under read noise that
/// costs precision, and the best angle is near 45°. Under shot noise or flicker the noise falls
/// too, and nearly every element is toggled by nearly 90°.
class DesignSearch {
 public:
  /// `prospect(rank)` gives the elements by falling gain.
  template <std::invocable<Index> Prospects>
  Design best(const Outlook& outlook, const Design& last, Prospects prospect) {
    const auto shaped = [&](int order, bool folded, int boldness) {
      const Design design{order, folded, boldness, toggles(outlook, order, folded)};
      count_ = (std::min)(design.toggles, most_samples);
      for (Index k = 0; k < count_; ++k)
        samples_[k] = prospect((2 * k + 1) * std::int64_t{design.toggles} / (2 * count_));
      return boldest(outlook, design);
    };
    Design best = shaped((std::min)(last.order, outlook.most_order), last.folded, last.boldness);
    const auto improves = [&](int order, bool folded) {
      if (order < 2 || order > outlook.most_order) return false;
      const Design other = shaped(order, folded, best.boldness);
      const bool better = other.merit > best.merit;
      if (better) best = other;
      return better;
    };
    // A fold keeps either the size or the toggles.
    const Design first = best;
    improves(first.order, !first.folded);
    improves(first.order + (first.folded ? -1 : 1), !first.folded);
    const int from = best.order;
    for (const int step : {1, -1}) {
      for (bool more = best.order == from; more;) more = improves(best.order + step, best.folded);
    }
    return best;
  }

 private:
  static constexpr Index most_samples = 32;
  /// The gain a reading is weighted by the block's size to this power. A short block gains most at
  /// once, by taking only the best elements, but leaves more of them to be measured again.
  static constexpr double foresight = 0.25;
  /// Toggles that are strong beside the reference also turn it. That error is like crosstalk, but
  /// it does not average out and no fold avoids it, so it counts this many times.
  static constexpr double caution = 5;

  /// What the toggles take from the reference's amplitude, and their own power.
  struct Load {
    double cost = 0;
    FieldPower power;
  };

  static Index toggles(const Outlook& outlook, int order, bool folded) {
    const double size = std::ldexp(1.0, order);
    const double columns = (folded ? size / 2 : size - 1) * (1 - outlook.empty_share);
    return std::clamp<Index>(columns >= 1 ? static_cast<Index>(columns + 0.3) : 1, 1,
                             (std::max<Index>)(1, outlook.dimension - 1));
  }

  /// Climbs over the boldness, and strides across its plateaus.
  [[nodiscard]] Design boldest(const Outlook& outlook, const Design& start) const {
    Design best = judge(outlook, start);
    for (const int step : {1, -1}) {
      Design next = best;
      for (int stride = step; std::abs(next.boldness += stride) <= Design::most_boldness;) {
        next = judge(outlook, next);
        if (next.merit < best.merit) break;
        stride = next.merit > best.merit * (1 + 1e-6) ? step : 2 * stride;
        if (stride == step) best = next;
      }
      if (best.boldness != start.boldness) break;
    }
    return best;
  }

  static double reference_power(const Outlook& outlook, const Load& load) {
    const double most = outlook.model->most_amplitude(load.power.known + load.power.unknown);
    const double amplitude =
        (std::min)((std::max)(outlook.amplitude - load.cost, outlook.amplitude / 50), most);
    return outlook.calibration * amplitude * amplitude;
  }

  static double played_power(const Outlook& outlook, const Load& load) {
    return reference_power(outlook, load) + load.power.known + load.power.unknown;
  }

  static double precision_of(const Outlook& outlook, const Design& design, const Load& load) {
    const double noise = outlook.model->noise.variance(outlook.gain * played_power(outlook, load)) /
                         (outlook.gain * outlook.gain);
    const double crosstalk =
        (design.folded ? caution : caution + 1) * outlook.crosstalk * load.power.crosstalk();
    const auto size = static_cast<double>(design.size());
    return 4 * reference_power(outlook, load) * size / (noise + crosstalk) + 1e-100;
  }

  [[nodiscard]] std::span<const Prospect> samples() const {
    return std::span(samples_).first(count_);
  }
  [[nodiscard]] double weight(const Design& design) const {
    return static_cast<double>(design.toggles) / static_cast<double>(count_);
  }

  /// Sets the precision, and the price at which a typical element takes the design's angle.
  void set_price(const Outlook& outlook, Design& design) const {
    const double cotangent = std::exp2(-0.5 * design.boldness);
    const double depth = 1 / (1 + cotangent * cotangent);
    double stakes = 1e-100;
    FieldPower power;
    for (const Prospect& sample : samples()) {
      stakes += sample.stake();
      power.known += depth * weight(design) * sample.stake() * sample.stake();
      power.unknown += depth * weight(design) * sample.belief().covariance.trace();
    }
    const double cost = weight(design) * stakes * (1 - std::sqrt(1 - depth));
    design.precision = precision_of(outlook, design, {cost, power});
    double marginal = 0;
    for (const Prospect& sample : samples())
      marginal += sample.marginal_gain(depth * design.precision);
    design.price = 2 * cotangent * design.precision * marginal / stakes;
  }

  /// Lets each sampled element choose its toggle at that price, and finds what they gain together.
  [[nodiscard]] Design judge(const Outlook& outlook, Design design) const {
    set_price(outlook, design);
    Load load;
    std::array<Toggle, most_samples> chosen;
    Index toggled = 0;
    for (const Prospect& sample : samples()) {
      const auto toggle = sample.toggle(*outlook.hardware, design.precision, design.price);
      if (!toggle) continue;
      const double power = weight(design) * squared(toggle->half_step());
      load.cost += weight(design) * toggle->cost;
      load.power.known += power * sample.stake() * sample.stake();
      load.power.unknown += power * sample.belief().covariance.trace();
      chosen[toggled++] = *toggle;
    }
    design.merit = merit(outlook, design, load, 0);
    design.dimming = outlook.model->dimming(outlook.amplitude - load.cost,
                                            load.power.known + load.power.unknown);
    if (toggled == 0) return design;

    const double precision = precision_of(outlook, design, load);
    double gain = 0;
    double variance = 0;
    for (const Toggle& toggle : std::span(chosen).first(toggled)) {
      gain += toggle.gain(precision);
      variance += toggle.variance;
    }
    design.noisiness = 1 / (1 + precision * variance / static_cast<double>(toggled));
    design.merit =
        merit(outlook, design, load, weight(design) * gain / static_cast<double>(design.size()));
    return design;
  }

  /// `gain` is of the amplitude, a reading.
  static double merit(const Outlook& outlook, const Design& design, const Load& load, double gain) {
    if (!outlook.horizon) return gain * std::exp2(foresight * design.order);
    const double enough = (1 - outlook.allowance) * played_power(outlook, {});
    return *outlook.horizon * 2 * outlook.calibration * outlook.amplitude * gain +
           (std::min)(played_power(outlook, load), enough);
  }

  std::array<Prospect, most_samples> samples_;
  Index count_ = 0;
};

}  // namespace bandit_pca::detail

#pragma once

#include <bandit_pca/detector/changes.hpp>
#include <bandit_pca/detector/response_test.hpp>
#include <bandit_pca/detector/spell_test.hpp>
#include <bandit_pca/detector/tails.hpp>
#include <bandit_pca/readings/health.hpp>

namespace bandit_pca::detail {

/// Stands between the instrument and a learner, of any kind of probe. It knows no fault by name.
///
/// `check` sees each reading as it comes. One may lie *far* from what was expected, or stand
/// *still*, and either is doubtful until later ones settle it. A spell of them is an *outage*, and
/// teaches nothing. The learner stays as it was, so the outage ends when the readings agree with it
/// again. If they do not within its patience, the rig has changed for good.
///
/// `screen` then sees each reading that is sound, and caps what may be a glitch.
class Detector {
 public:
  /// What to do with a reading, and with all that are held.
  enum class Verdict {
    /// Learn from them, through `screen`.
    use,
    /// Keep them until a later one settles it.
    hold,
    /// Drop them: the detector is out.
    skip,
    /// Drop them, measure the zero and scale anew, and call `restart`.
    recalibrate
  };

  /// No more readings are held in a row.
  static constexpr int most_held = 31;

  EIGEN_ALWAYS_INLINE Verdict check(double reading, const Expected& expected) {
    const bool still = changes_.add(reading, expected.deviation, !out(), expected.variation);
    const double residual = reading - expected.loss;
    response_.add(reading, expected);
    if (++unreviewed_ >= period_ || watching_ || still || reading <= lowest_ ||
        std::abs(residual) > outlying * expected.deviation)
      return judge(reading, still, expected);
    return Verdict::use;
  }

  /// The residual to learn from.
  EIGEN_ALWAYS_INLINE double screen(double reading, const Expected& expected) {
    double residual = reading - expected.loss;
    if (std::abs(residual) > outlying * expected.deviation) {
      residual = screen_large(residual, expected);
    } else {
      tails_.add_ordinary(expected);
    }
    recent_variance_ += (residual * residual - recent_variance_) / recent_window;
    return residual;
  }

  /// The longest outage to sit out, and the readings that the learner remembers.
  void set_spans(double patience, double memory) {
    patience_ = patience;
    tails_.limit_memory(memory);
  }

  /// Starts on a new zero and scale, of which `reading` is typical. Call it before the first
  /// `check` too. If the readings so far took only two values, `step` is their distance. `jump` is
  /// their range.
  void restart(double reading, double step = 0, double jump = 0) {
    changes_ = Changes(reading, step, jump);
    // The new calibration accounts for readings that were far, but not for ones that stood still.
    if (far_.alarm()) far_.excuse_spell();
    far_.end_spell();
    still_.end_spell();
    tails_.limit_memory(0);
    response_ = {};
    held_ = 0;
    outage_ = 0;
    recent_variance_ = 0;
    lowest_ = reading;
  }

  /// Drops what it has learned of the outliers.
  void forget_outliers() { tails_ = {}; }

  /// The readings that await their verdict.
  [[nodiscard]] int held() const { return held_; }
  /// Whether this is an outage.
  [[nodiscard]] bool out() const { return outage_ > 0; }

  [[nodiscard]] Health health() const {
    Health now = health_;
    now.responds = response_.responds() && !out();
    return now;
  }

  [[nodiscard]] const Changes& changes() const { return changes_; }
  [[nodiscard]] const Tails& tails() const { return tails_; }

 private:
  /// In deviations. Lower catches smaller glitches, and biases skewed noise more.
  static constexpr double outlying = 3.5;
  /// Of the range. A smaller deviation is the learner's own error, and changes by leaps.
  static constexpr double negligible = 1.0 / 256;
  /// In readings. More is steadier, and hides an outage for longer after a large residual.
  static constexpr double recent_window = 32;
  /// The readings between reviews grow to this many.
  static constexpr int longest_period = 128;
  /// The changes after which a deviation is first doubted.
  static constexpr double first_doubt = 64;

  [[gnu::noinline]] Verdict judge(double reading, bool still, const Expected& expected) {
    // An analogue detector gives the same extreme twice only at the end of its range.
    health_.saturated +=
        static_cast<int>(reading == lowest_ && changes_.analogue(expected.deviation));
    lowest_ = (std::min)(lowest_, reading);
    const bool far = is_far(reading - expected.loss, expected);
    // Without noise, or between bursts, a reading may stand still just where it was expected.
    still = still && std::abs(reading - expected.loss) > expected.deviation / Changes::fine &&
            expected.deviation > negligible * expected.range && !tails_.bursting();
    const bool far_spell = far_.add(far);
    const bool spell = still_.add(still) || far_spell;
    outage_ = far_.alarm() || still_.alarm() ? outage_ + 1 : 0;
    if (unreviewed_ >= period_) review();
    const bool doubtful = out() || far || far_.suspected() || (still && still_.suspected());
    const bool hold = doubtful && !spell && held_ < most_held;
    const int unsettled = std::exchange(held_, hold ? held_ + 1 : 0) + 1;
    watching_ = hold || !far_.quiet() || !still_.quiet();
    if (hold) return Verdict::hold;
    if (!out() && !miscalibrated(expected)) return Verdict::use;
    health_.skipped += unsettled;
    if (out() && static_cast<double>(outage_) <= patience_) return Verdict::skip;
    ++health_.recalibrations;
    return Verdict::recalibrate;
  }

  /// A large residual that the learner was given has moved its expectation before its deviation.
  /// The next are then its own doing, and to hold them would keep it from finding its way back.
  [[nodiscard]] bool is_far(double residual, const Expected& expected) const {
    const double deviation = (std::max)({expected.deviation, changes_.step(),
                                         negligible * expected.range, std::sqrt(recent_variance_)});
    return std::abs(residual) > (std::max)(outlying * deviation, tails_.burst_deviation());
  }

  /// Glitches that were frequent from the start can pass for noise, and hide all response. Each
  /// time that it says so, it waits twice as long for the next.
  bool miscalibrated(const Expected& expected) {
    // A learner that gives no range answers for its own deviation.
    if (changes_.count() < next_doubt_ || expected.range == 0 || response_.responds() ||
        tails_.bursting() || !changes_.dwarfed_by(expected.deviation))
      return false;
    next_doubt_ *= 2;
    return true;
  }

  void review() {
    far_.review(unreviewed_);
    still_.review(unreviewed_);
    unreviewed_ = 0;
    period_ = (std::min)(period_ + 2, longest_period);
  }

  /// A counter's step is no outlier, however small the deviation.
  [[gnu::noinline]] double screen_large(double residual, const Expected& expected) {
    const double scale = (std::max)(
        {expected.deviation, changes_.coarse_step(expected.range), 1e-100 * std::abs(residual)});
    if (std::abs(residual) <= outlying * scale) {
      tails_.add_ordinary(expected);
      return residual;
    }
    const double kept = tails_.add_outlier(residual, std::abs(residual) / scale, expected);
    health_.glitches += static_cast<int>(tails_.last().capped);
    return kept;
  }

  friend class Archive;
  void fields(Archive& archive) {
    archive(changes_, far_, still_, response_, tails_, recent_variance_, lowest_, patience_,
            next_doubt_, outage_, held_, unreviewed_, period_, watching_);
    for (std::int64_t* count :
         {&health_.glitches, &health_.skipped, &health_.saturated, &health_.recalibrations}) {
      archive(*count);
      archive.require(is_count(*count));
    }
    archive.require(is_count(outage_) && held_ >= 0 && held_ <= most_held && recent_variance_ >= 0);
    archive.require(unreviewed_ >= 0 && unreviewed_ < period_ && period_ <= longest_period);
  }

  Changes changes_;
  SpellTest far_;
  SpellTest still_;
  ResponseTest response_;
  Tails tails_;
  Health health_;
  /// Of the residuals that `screen` gave.
  double recent_variance_ = 0;
  double lowest_ = 0;
  double next_doubt_ = first_doubt;
  double patience_ = 0;
  /// The readings since the outage began, and those that await their verdict.
  std::int64_t outage_ = 0;
  int held_ = 0;
  int unreviewed_ = 0;
  int period_ = 8;
  /// Whether even an ordinary reading must be judged.
  bool watching_ = false;
};

}  // namespace bandit_pca::detail

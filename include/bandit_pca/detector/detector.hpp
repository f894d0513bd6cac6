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
    const bool still = changes_.add(reading, expected.deviation, !out());
    const bool far = is_outlier(reading, expected) && is_far(reading - expected.loss, expected);
    const bool far_spell = far_.add(far);
    const bool still_spell = still_.add(still);
    response_.add(reading, expected);
    if (reading <= lowest_) add_lowest(reading, expected);
    if (++unreviewed_ >= period_) review();
    if (!far && !still_.suspected() && held_ + outage_ == 0) return Verdict::use;
    return judge(far || far_.suspected() || (still && still_.suspected()),
                 far_spell || still_spell);
  }

  /// The residual to learn from.
  EIGEN_ALWAYS_INLINE double screen(double reading, const Expected& expected) {
    double residual = reading - expected.loss;
    if (is_outlier(reading, expected)) {
      const double size =
          std::abs(residual) / (std::max)(scale(expected), 1e-100 * std::abs(residual));
      residual = tails_.add_outlier(residual, size, expected);
      health_.glitches += static_cast<int>(tails_.last().capped);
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
    held_ = 0;
    outage_ = 0;
    recent_variance_ = 0;
    lowest_ = reading;
  }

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
  /// An outlier is not far within these shares of the range and of the learner's doubt. Lower sees
  /// slighter faults, and takes a learner's own lag for one.
  static constexpr double range_share = 0.0625;
  static constexpr double doubt_share = 0.3;
  /// In readings.
  static constexpr double recent_window = 32;
  static constexpr int longest_period = 128;

  [[nodiscard]] double scale(const Expected& expected) const {
    return (std::max)(expected.deviation, changes_.step());
  }

  [[nodiscard]] bool is_outlier(double reading, const Expected& expected) const {
    return std::abs(reading - expected.loss) > outlying * scale(expected);
  }

  /// A large residual that the learner was given has moved its expectation before its deviation.
  /// The next are then its own doing, and to hold them would keep it from finding its way back.
  [[nodiscard]] bool is_far(double residual, const Expected& expected) const {
    return std::abs(residual) >
           (std::max)({range_share * expected.range, doubt_share * expected.doubt,
                       outlying * std::sqrt(recent_variance_)});
  }

  /// An analogue detector gives the same extreme twice only at the end of its range.
  [[gnu::noinline]] void add_lowest(double reading, const Expected& expected) {
    const bool again = std::exchange(lowest_, reading) == reading;
    health_.saturated += static_cast<int>(again && changes_.analogue(expected.deviation));
  }

  [[gnu::noinline]] void review() {
    far_.review(unreviewed_);
    still_.review(unreviewed_);
    unreviewed_ = 0;
    period_ = (std::min)(period_ + 2, longest_period);
  }

  [[gnu::noinline]] Verdict judge(bool doubtful, bool spell) {
    outage_ = far_.alarm() || still_.alarm() ? outage_ + 1 : 0;
    if ((doubtful || out()) && !spell && held_ < most_held) {
      ++held_;
      return Verdict::hold;
    }
    const int settled = std::exchange(held_, 0) + 1;
    if (!out()) return Verdict::use;
    health_.skipped += settled;
    if (static_cast<double>(outage_) <= patience_) return Verdict::skip;
    ++health_.recalibrations;
    return Verdict::recalibrate;
  }

  friend class Archive;
  void fields(Archive& archive) {
    archive(changes_, far_, still_, response_, tails_, recent_variance_, lowest_, patience_,
            outage_, held_, unreviewed_, period_);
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
  double patience_ = 0;
  /// The readings since the outage began, and those that await their verdict.
  std::int64_t outage_ = 0;
  int held_ = 0;
  int unreviewed_ = 0;
  int period_ = 2;
};

}  // namespace bandit_pca::detail

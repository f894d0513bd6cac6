#pragma once

#include <algorithm>
#include <bandit_pca/kernels/strip_product.hpp>
#include <bandit_pca/spectral/orthonormal_columns.hpp>

namespace bandit_pca::detail {

/// The r eigenvectors of a Hermitian matrix A that lie outside one repeated eigenvalue, whose own
/// are whatever these leave (Arora, Cotter and Srebro 2013). The caller keeps the values.
///
/// They are kept as U = F·R. An update appends at most one column to the tall frame F
/// and rotates only the small R, and now and then F absorbs R: O(dr + r³) on average, where
/// rotating U would take O(dr²).
template <AnyScalar Scalar>
class PartialBasis {
 public:
  explicit PartialBasis(Index dimension)
      : frame_(dimension, 0), inner_(1, 0), update_(dimension, 0), direction_(dimension) {
    make_room(1);
  }

  [[nodiscard]] Index dimension() const { return frame_.rows(); }
  [[nodiscard]] Index rank() const { return inner_.count(); }

  /// Takes the direction u of x, whose norm is `length` > 0, as the one that the calls below refer
  /// to. Returns whether it needed a new eigenvector, which then comes last.
  bool locate(const Vector<DoubleOf<Scalar>>& x, double length) {
    // Sooner would take more of these products; later would slow every use of the frame.
    if (frame_.count() >= rank() + rank() / 3 + 4) absorb_rotation();
    if (const Index room = inner_.rows(); room == frame_.count() && room < dimension()) {
      make_room((std::min)(dimension(), room + room / 4 + 8));
    }
    reals(direction_) = (reals(x) * (1 / length)).template cast<RealOf<Scalar>>();
    frame_.locate(direction_, dimension());
    workspace_.in_frame.setZero();
    workspace_.in_frame.head(frame_.count()) = frame_.coordinates();
    return inner_.locate(workspace_.in_frame, frame_.count());
  }

  [[nodiscard]] const Vector<Scalar>& direction() const { return direction_; }

  /// u*Bu, for the matrix B with these eigenvalues.
  [[nodiscard]] double weigh(const Eigen::Ref<const Vector<double>>& values) const {
    return inner_.weigh(values);
  }

  /// A ← A + ρuu*.
  void add(const Eigen::Ref<Vector<double>>& values, double rho) {
    update_.reserve(inner_.capacity());
    // A few rows of zeros make whole registers.
    const Index rows = (std::min)(inner_.rows(), (frame_.count() + 7) / 8 * 8);
    update_.add_in_basis(values, inner_.vectors().topRows(rows), rho, inner_.coordinates());
  }

  /// Gives eigenvector j to the repeated eigenvalue. The last one takes its place.
  void remove(Index j) { inner_.remove(j); }

  /// Writes the first `count` of the `chosen` eigenvectors to `out`, and fills its other columns
  /// with a uniformly random orthonormal set of the repeated eigenvalue.
  void write_basis(const Vector<Index>& chosen, Index count, Random& random, Matrix<Scalar>& out) {
    write_basis_with(workspace_, chosen, count, random, out);
  }

  /// The same, on a copy of the workspace.
  void write_basis(const Vector<Index>& chosen, Index count, Random& random,
                   Matrix<Scalar>& out) const {
    Workspace workspace = workspace_;
    write_basis_with(workspace, chosen, count, random, out);
  }

  /// U*x, for any x.
  [[nodiscard]] Vector<DoubleOf<Scalar>> coordinates_of(const Vector<DoubleOf<Scalar>>& x) const {
    return inner_.coordinates_of(frame_.coordinates_of(x));
  }

  /// U.
  [[nodiscard]] Matrix<Scalar> vectors() const {
    Matrix<Scalar> result(dimension(), rank());
    StripProduct<Scalar> product = workspace_.product;
    multiply_out(product, rank(), nullptr, result.data());
    return result;
  }

 private:
  struct Workspace {
    StripProduct<Scalar> product;
    Vector<Scalar> in_frame;
    Vector<Scalar> in_basis;
  };

  void write_basis_with(Workspace& workspace, const Vector<Index>& chosen, Index count,
                        Random& random, Matrix<Scalar>& out) const {
    multiply_out(workspace.product, count, chosen.data(), out.data());
    for (Index j = count; j < out.cols(); ++j) draw_outside(workspace, random, out, count, j);
  }

  /// Writes F times the `chosen` columns of R, or its first ones if that is null.
  void multiply_out(StripProduct<Scalar>& product, Index count, const Index* chosen,
                    Scalar* out) const {
    const Scalar* const frame = frame_.vectors().data();
    const Scalar* const inner = inner_.vectors().data();
    const Index d = dimension();
    const Index room = inner_.rows();
    product.template multiply<Scalar>(
        d, frame_.count(), count, [=](Index i) { return frame + i * d; },
        [=](Index j) { return inner + (chosen ? chosen[j] : j) * room; },
        [=](Index j) { return out + j * d; });
  }

  /// F ← F·R and R ← I.
  void absorb_rotation() {
    multiply_out(workspace_.product, rank(), nullptr, frame_.vectors().data());
    frame_.keep_first(rank());
    inner_.vectors().setIdentity();
    if (rank() == 0) return;
    last_repaired_ = (last_repaired_ + 1) % rank();
    frame_.repair(last_repaired_, direction_);
  }

  /// Sets column j to a random unit vector orthogonal to U and to columns `first` to j − 1.
  void draw_outside(Workspace& workspace, Random& random, Matrix<Scalar>& out, Index first,
                    Index j) const {
    auto column = out.col(j);
    auto in_frame = workspace.in_frame.head(frame_.count());
    auto in_basis = workspace.in_basis.head(rank());
    workspace.in_frame.setZero();
    draw_orthogonal(random, column, [&] {
      in_frame.noalias() = frame_.vectors().adjoint() * column;
      in_basis.noalias() = inner_.vectors().adjoint() * workspace.in_frame;
      workspace.in_frame.noalias() = inner_.vectors() * in_basis;
      column.noalias() -= frame_.vectors() * in_frame;
      subtract_projection(out.middleCols(first, j - first), column);
    });
  }

  /// Lets the frame have this many columns.
  void make_room(Index room) {
    inner_.lengthen(require_count("the stored rank", room, 1, max_dense_dimension));
    workspace_.product.reserve(room);
    workspace_.in_frame.resize(room);
    workspace_.in_basis.resize(room);
  }

  friend class Archive;
  void fields(Archive& archive) {
    Index room = inner_.rows();
    archive(room);
    archive.require(room >= 1 && room <= (std::min)(dimension(), max_dense_dimension));
    if (archive.loading()) make_room(room);
    archive(frame_, inner_);
    archive.working([&] { archive(last_repaired_); });
    archive.require(rank() <= frame_.count() && frame_.count() <= room);
    archive.require(last_repaired_ >= 0 && last_repaired_ < room);
    for (Index j = 0; j < rank(); ++j) {
      archive.require(inner_.vectors().col(j).tail(room - frame_.count()).isZero(0));
    }
  }

  OrthonormalColumns<Scalar> frame_;
  /// R, with rows of zeros for the columns that the frame has room for.
  OrthonormalColumns<Scalar> inner_;
  Index last_repaired_ = 0;
  RankOneUpdate<Scalar> update_;
  Vector<Scalar> direction_;
  Workspace workspace_;
};

}  // namespace bandit_pca::detail

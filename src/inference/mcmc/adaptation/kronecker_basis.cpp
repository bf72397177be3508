#include "inference/mcmc/adaptation/kronecker_basis.h"

#include <algorithm>
#include <string>

#include "inference/mcmc/tuning.h"
#include "platform/factorisation.h"
#include "platform/linear_algebra.h"

namespace bayesmlp {

KroneckerBasis::KroneckerBasis(const Architecture& architecture, const bool turns)
    : layers_(architecture.layers()) {
  for (const Layer& layer : layers_) {
    for (const int size : {layer.stride, layer.units}) {
      const int turned = turns && size > 1 && size <= sampling::kWidestTurnedSide ? size : 0;
      sides_.push_back({Matrix(turned, turned), Matrix::identity(turned)});
    }
  }
}

template <class Of>
void KroneckerBasis::multiply(Vector& values, const Of& of) const {
  for (std::size_t s = 0; s < sides_.size(); ++s) {
    if (sides_[s].vectors.rows() == 0) continue;
    const Layer& layer = layers_[s / 2];
    const View weights{&values[layer.first], layer.stride, layer.units, layer.stride};
    const auto side = of(sides_[s].vectors);
    const Matrix result = s % 2 == 0 ? product(side.transposed(), weights) : product(weights, side);
    std::copy(result.values().begin(), result.values().end(), weights.data);
  }
}

void KroneckerBasis::rotate(Vector& values) const {
  multiply(values, [](const Matrix& vectors) { return ConstView(vectors); });
}

void KroneckerBasis::rotate_back(Vector& values) const {
  multiply(values, [](const Matrix& vectors) { return vectors.transposed(); });
}

void KroneckerBasis::rotate_diagonal(Vector& values) const {
  multiply(values, [](const Matrix& vectors) {
    Matrix squares(vectors.rows(), vectors.columns());
    add_products(1, vectors.column(0), vectors.column(0), squares.column(0),
                 vectors.values().size());
    return squares;
  });
}

void KroneckerBasis::observe(const Vector& gradient, const double memory) {
  for (std::size_t s = 0; s < sides_.size(); ++s) {
    Matrix& factor = sides_[s].factor;
    if (factor.rows() == 0) continue;
    const Layer& layer = layers_[s / 2];
    const ConstView whole{&gradient[layer.first], layer.stride, layer.units, 1, layer.stride};
    const ConstView own = s % 2 == 0 ? whole : whole.transposed();
    add_scaled(memory - 1, factor.column(0), factor.column(0), factor.values().size());
    add_product(1 - memory, own, own.transposed(), factor.view(), Part::kLower);
  }
}

void KroneckerBasis::refresh() {
  for (Side& side : sides_) {
    if (side.factor.rows() > 0) side.vectors = spectrum(side.factor).vectors;
  }
}

void KroneckerBasis::keep(Archive& archive) {
  const auto keep_matrix = [&](const std::string& name, Matrix& matrix) {
    Vector values = matrix.values();
    archive(name, values);
    std::copy(values.begin(), values.end(), matrix.column(0));
  };
  for (std::size_t s = 0; s < sides_.size(); ++s) {
    keep_matrix("kronecker_factor_" + std::to_string(s), sides_[s].factor);
    keep_matrix("kronecker_vectors_" + std::to_string(s), sides_[s].vectors);
  }
}

}  // namespace bayesmlp

// A term adds to the network's outputs. It reads columns of x that follow the network's inputs, and
// is linear in its parameters, which follow the network's weights.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "model/priors/triangular_map.h"
#include "platform/matrix.h"

namespace bayesmlp {

struct TermShape {
  std::vector<int> columns;  // of x
  std::vector<double> constants;
  int outputs;       // it adds to so many, from the first
  int size;          // of its parameters
  double precision;  // of each of them, for a method that has no prior
};

// In every call, `x` has all columns, with adjacent rows.
class Term {
 public:
  using Derivative = std::function<void(int row, int output, int parameter, double value)>;

  explicit Term(TermShape given) : shape(std::move(given)) {}
  virtual ~Term() = default;

  // Whether the shape and the columns are ones that it can work with.
  virtual bool fits(const ConstView& x) const = 0;
  virtual void add(const ConstView& x, const double* parameters, const View& outputs) const = 0;

  // A term with no parameters needs neither of these. `deltas` are derivatives by the outputs.
  virtual void add_gradient(const ConstView& /*x*/, const View& /*deltas*/,
                            double* /*gradient*/) const {}
  virtual void for_each_derivative(const ConstView& /*x*/, const Derivative& /*visit*/) const {}

  // If it has levels, its last column numbers each row's, from zero. Its parameters then run
  // through the levels, and a row touches only its own level's.
  virtual int levels() const { return 0; }

  const TermShape shape;

 protected:
  int columns() const { return static_cast<int>(shape.columns.size()); }
  const double* column(const ConstView& x, const int own) const {
    return x.column(shape.columns[own]);
  }
};

// The sum of some terms, whose parameters come term after term.
class Terms {
 public:
  // Throws unless the registry has that kind, and it fits `x`.
  void append(const std::string& kind, const TermShape& shape, const ConstView& x);

  // The same terms, whose parameters are the innovations of that `map`.
  Terms linked(const TriangularMap& map, const Vector& coefficients) const;

  int count() const { return static_cast<int>(terms_.size()); }
  int size() const { return static_cast<int>(precisions_.size()); }
  int columns() const { return columns_; }
  int count_with_parameters() const;
  const std::vector<double>& precisions() const { return precisions_; }

  void add(const ConstView& x, const double* parameters, const View& outputs) const;
  // Leaves out the terms that have no parameters.
  void add_by_parameters(const ConstView& x, const double* parameters, const View& outputs) const;
  void add_gradient(const ConstView& x, const View& deltas, double* gradient) const;
  void for_each_derivative(const ConstView& x, const Term::Derivative& visit) const;

  // Calls visit(term, the place of its first parameter).
  template <class Visit>
  void for_each(const Visit& visit) const {
    int first = 0;
    for (const auto& term : terms_) {
      visit(*term, first);
      first += term->shape.size;
    }
  }

 private:
  // What the parameters act as, which may be written to `own`.
  const double* acting(const double* parameters, std::vector<double>& own) const;
  void visit_sources(int row, int output, int parameter, double value,
                     const Term::Derivative& visit) const;

  std::vector<std::shared_ptr<const Term>> terms_;
  std::vector<double> precisions_;
  int columns_ = 0;
  TriangularMap map_;
  Vector coefficients_;
  std::vector<std::vector<Link>> links_of_;  // by parameter
};

}  // namespace bayesmlp

// Kernel header: the registry of families.

#include "model/families/bernoulli.h"
#include "model/families/categorical.h"
#include "model/families/flexible.h"
#include "model/families/gamma.h"
#include "model/families/gaussian.h"
#include "model/families/heteroscedastic.h"
#include "model/families/negative_binomial.h"
#include "model/families/ordinal.h"
#include "model/families/poisson.h"
#include "model/families/student.h"
#include "model/families/tabulated_loss.h"

template <class V>
FamilyKernels<V> family_kernels(const std::string& name) {
  if (name == "gaussian") return kernels_of<Gaussian, V>();
  if (name == "binomial" || name == "multilabel") return kernels_of<Bernoulli, V>();
  if (name == "categorical") return kernels_of<Categorical, V>();
  if (name == "student") return kernels_of<Student, V>();
  if (name == "heteroscedastic") return kernels_of<Heteroscedastic, V>();
  if (name == "poisson") return kernels_of<Poisson, V>();
  if (name == "negative_binomial") return kernels_of<NegativeBinomial, V>();
  if (name == "gamma") return kernels_of<Gamma, V>();
  if (name == "ordinal") return kernels_of<Ordinal, V>();
  if (name == "flexible") return kernels_of<Flexible, V>();
  if (name == "loss") return kernels_of<TabulatedLoss, V>();
  throw std::invalid_argument("Unknown family: " + name);
}

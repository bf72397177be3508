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
#include "model/families/tweedie.h"
#include "model/families/zero_inflated.h"

// This builds on the others.
#include "model/families/averaged.h"

template <template <class> class Definition, class V>
FamilyKernels<V> kernels_for(const bool averaged) {
  return averaged ? family_kernels_of<Averaged<Definition<V>, V>, V>()
                  : family_kernels_of<Definition<V>, V>();
}

template <class V>
FamilyKernels<V> family_kernels(std::string name) {
  const bool averaged = name.rfind(kAveraged, 0) == 0;
  if (averaged) name.erase(0, std::string(kAveraged).size());
  if (name == "gaussian") return kernels_for<Gaussian, V>(averaged);
  if (name == "binomial" || name == "multilabel") return kernels_for<Bernoulli, V>(averaged);
  if (name == "categorical") return kernels_for<Categorical, V>(averaged);
  if (name == "student") return kernels_for<Student, V>(averaged);
  if (name == "heteroscedastic") return kernels_for<Heteroscedastic, V>(averaged);
  if (name == "poisson") return kernels_for<Poisson, V>(averaged);
  if (name == "negative_binomial") return kernels_for<NegativeBinomial, V>(averaged);
  if (name == "zero_inflated") return kernels_for<ZeroInflated, V>(averaged);
  if (name == "tweedie") return kernels_for<Tweedie, V>(averaged);
  if (name == "gamma") return kernels_for<Gamma, V>(averaged);
  if (name == "ordinal") return kernels_for<Ordinal, V>(averaged);
  if (name == "flexible") return kernels_for<Flexible, V>(averaged);
  if (name == "loss") return kernels_for<TabulatedLoss, V>(averaged);
  throw std::invalid_argument("Unknown family: " + name);
}

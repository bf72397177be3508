// Kernel header: all that the engines need, each file after those on which it builds.

// clang-format off
#include "platform/panel.h"
#include "platform/packed_matrix.h"
#include "model/activations.h"
#include "model/layer_kernels.h"
#include "model/normal_tail_kernel.h"
#include "model/family_kernels.h"
#include "model/families.h"
#include "model/intercept_lookup.h"
#include "model/factor_lookup.h"
#include "model/packed_rows.h"
#include "model/block_network.h"
#include "model/fused_engine.h"
#include "model/split_engine.h"
#include "model/curvature_kernel.h"
#include "model/predictive_kernel.h"
#include "model/shapley_kernel.h"
// clang-format on

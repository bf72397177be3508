// Kernel header: all that the engines need, each file after those on which it builds.

// clang-format off
#include "kernels/panel.h"
#include "kernels/packed_matrix.h"
#include "kernels/activations.h"
#include "kernels/layer_kernels.h"
#include "kernels/normal_tail_kernel.h"
#include "kernels/family_kernels.h"
#include "model/families.h"
#include "kernels/factor_lookup.h"
#include "kernels/packed_rows.h"
#include "kernels/block_network.h"
#include "kernels/fused_engine.h"
#include "kernels/curvature_kernel.h"
#include "kernels/predictive_kernel.h"
#include "kernels/walk_kernel.h"
// clang-format on

// Kernel header: the Walker. The weighted sums of the inputs are carried from step to step, so a
// step costs one term's weights and the layers above, however many terms there are.

class FusedWalker final : public Walker {
  using V = Doubles;

 public:
  FusedWalker(const Architecture& architecture, const ConstView& x, const Walks& walks)
      : layers_(architecture.layers()),
        walks_(walks),
        activation_(activation_kernels<V>(architecture.activation())),
        rows_(x.rows),
        groups_(groups_for<V>(rows_)),
        outputs_(architecture.outputs()),
        fed_(layers_.front().units + (layers_.back().skips > 0 ? outputs_ : 0)),
        runs_(walks.terms),
        x_(groups_, x.columns),
        moves_(kTileGroups, x.columns),
        sums_(kTileGroups, fed_),
        values_(2 * kTileGroups, widest(layers_)),
        before_(kTileGroups, outputs_),
        totals_(groups_, walks.terms * outputs_ + 1) {
    pack(x.data, x.column_step, rows_, x.columns, x_.from(0));
    for (int i = 0; i < x.columns; ++i) {
      std::vector<Run>& runs = runs_[walks.owners[i]];
      if (runs.empty() || runs.back().first + runs.back().count != i) runs.push_back({i, 0});
      ++runs.back().count;
    }
  }

  void credits(const double* const weights, const int first, const int end,
               double* const credits) override {
    average_walks(weights, first, end, walks_.terms * outputs_, credits,
                  [&](const int walk, const int group, const int groups) {
                    take_walk(weights, walk, group, groups, outputs_,
                              [](int, int, const Panel<V>&) {});
                  });
  }

  void mean_credits(const double* const weights, const MeanScale& mean, const int first,
                    const int end, double* const credits) override {
    const FlexibleResponse response(mean.scale, mean.likelihood);
    const int inside = walks_.terms - mean.added.columns;
    const PackedMatrix<V> added(groups_, mean.added.columns);
    pack(mean.added.data, mean.added.column_step, rows_, mean.added.columns, added.from(0));
    average_walks(
        weights, first, end, walks_.terms + 1, credits,
        [&](const int walk, const int group, const int groups) {
          const auto at_start = [&](const int t) {
            return mean.added_at_starts(mean.start_rows[walk], t);
          };
          V sums[kTileGroups] = {};
          for (int t = 0; t < mean.added.columns; ++t) {
            for (V& sum : sums) sum += at_start(t);
          }
          take_walk(
              weights, walk, group, groups, 1,
              [&](const int term, const int count, const Panel<V>& outputs) {
                for (int g = 0; g < count; ++g) {
                  if (term >= inside)
                    sums[g] += added.group(group + g)[term - inside] - at_start(term - inside);
                  *outputs.group(g) =
                      response.moments(outputs.group(g)[0] + sums[g], outputs.group(g)[1]).mean;
                }
                for (int g = 0; g < groups && term < 0; ++g)
                  totals_.group(group + g)[walks_.terms] += *outputs.group(0);
              });
        });
  }

 private:
  template <class Take>
  void average_walks(const double* const weights, const int first, const int end, const int columns,
                     double* const credits, const Take& take) {
    for (int g = 0; g < groups_; ++g) std::fill_n(totals_.group(g), columns, V{});
    for (int walk = first; walk < end; ++walk) {
      start_ = start_sums(weights, start_of(walk));
      for (int group = 0; group < groups_; group += kTileGroups) {
        check_cancelled();
        take(walk, group, std::min(kTileGroups, groups_ - group));
      }
    }
    for (int g = 0; g < groups_; ++g) {
      for (int j = 0; j < columns; ++j) totals_.group(g)[j] /= splat<V>(end - first);
    }
    unpack(totals_.from(0), rows_, columns, credits, rows_);
  }

  // Adjacent inputs of one term.
  struct Run {
    int first;
    int count;
  };

  static int widest(const std::vector<Layer>& layers) {
    int units = 0;
    for (const Layer& layer : layers) units = std::max(units, layer.units);
    return units;
  }

  const double* start_of(const int walk) const {
    return walks_.starts.data + walk * walks_.starts.column_step;
  }

  Coefficients<V, false> first_weights(const double* const weights, const Run run) const {
    const Layer& layer = layers_.front();
    return {weights + 1 + run.first, run.count, layer.units, 1, layer.stride};
  }

  Coefficients<V, false> skip_weights(const double* const weights, const Run run) const {
    const Layer& layer = layers_.back();
    return {weights + layer.first + 1 + layer.inputs + run.first, run.count,
            fed_ - layers_.front().units, 1, layer.stride};
  }

  // What the inputs feed: the first layer's sums, then any skip connections'.
  Vector start_sums(const double* const weights, const double* const start) const {
    const Run all{0, layers_.front().inputs};
    const Coefficients<V, false> first = first_weights(weights, all);
    const Coefficients<V, false> skips = skip_weights(weights, all);
    Vector sums(fed_);
    for (int u = 0; u < fed_; ++u) {
      const bool is_skip = u >= first.outputs;
      const double* const from = is_skip ? skips.data + (u - first.outputs) * skips.output_step
                                         : first.data + u * first.output_step;
      sums[u] = std::inner_product(start, start + all.count, from, is_skip ? 0 : from[-1]);
    }
    return sums;
  }

  // After each term's step, and with a term of -1 at the start, convert(term, groups, outputs) may
  // change the outputs. The first `width` of them are credited.
  template <class Convert>
  void take_walk(const double* const weights, const int walk, const int group, const int groups,
                 const int width, const Convert& convert) {
    const double* const origin = start_of(walk);
    for (int g = 0; g < groups; ++g) {
      for (int u = 0; u < fed_; ++u) sums_.group(g)[u] = splat<V>(start_[u]);
      for (int i = 0; i < walks_.starts.rows; ++i) {
        moves_.group(g)[i] = x_.group(group + g)[i] - origin[i];
      }
    }
    // All rows start from the same outputs.
    const Panel<V> at_start = outputs_of(weights, 1);
    convert(-1, 1, at_start);
    for (int g = 0; g < groups; ++g) std::copy_n(at_start.group(0), width, before_.group(g));

    for (int step = 0; step < walks_.terms; ++step) {
      const int term = walks_.orders[static_cast<std::size_t>(walk) * walks_.terms + step];
      for (const Run run : runs_[term]) {
        const Panel<V> moves = moves_.from(0, run.first);
        combine<Add>(moves, first_weights(weights, run), sums_.from(0), groups);
        combine<Add>(moves, skip_weights(weights, run), sums_.from(0, layers_[0].units), groups);
      }
      const Panel<V> after = outputs_of(weights, groups);
      convert(term, groups, after);
      for (int g = 0; g < groups; ++g) {
        for (int k = 0; k < width; ++k) {
          V& last = before_.group(g)[k];
          totals_.group(group + g)[k * walks_.terms + term] += after.group(g)[k] - last;
          last = after.group(g)[k];
        }
      }
    }
  }

  // Valid until the next call.
  Panel<V> outputs_of(const double* const weights, const int groups) const {
    const int units = layers_.front().units;
    Panel<V> below = values_.from(0);
    Panel<V> above = values_.from(kTileGroups);
    for (int g = 0; g < groups; ++g) std::copy_n(sums_.group(g), units, below.group(g));
    for (std::size_t l = 1; l < layers_.size(); ++l) {
      const Layer& layer = layers_[l];
      activation_.activate(below, layer.inputs, groups);
      const Coefficients<V, true> upward{weights + layer.first + 1, layer.inputs, layer.units, 1,
                                         layer.stride};
      combine<Assign>(below, upward, above, groups);
      std::swap(below, above);
    }
    for (int g = 0; g < groups; ++g) {
      for (int u = units; u < fed_; ++u) below.group(g)[u - units] += sums_.group(g)[u];
    }
    return below;
  }

  const std::vector<Layer>& layers_;
  const Walks& walks_;
  const ActivationKernels<V> activation_;
  const int rows_;
  const int groups_;
  const int outputs_;
  const int fed_;
  std::vector<std::vector<Run>> runs_;  // for each term
  Vector start_;                        // the sums of the walk at hand
  PackedMatrix<V> x_;
  PackedMatrix<V> moves_;  // the rows at hand, less the walk's start
  PackedMatrix<V> sums_;
  PackedMatrix<V> values_;  // two layers' worth, used in turn
  PackedMatrix<V> before_;
  PackedMatrix<V> totals_;
};

inline std::unique_ptr<Walker> make_fused_walker(const Architecture& architecture,
                                                 const ConstView& x, const Walks& walks) {
  return std::make_unique<FusedWalker>(architecture, x, walks);
}

#pragma once

#include <mutex>
#include <span>
#include <vector>

#include "common/parallel.h"
#include "treelearner/cpu/host_histograms.h"
#include "treelearner/cpu/row_order.h"

namespace ramet {

// A histogram to build.
struct HistogramRequest {
  RowSpan rows;
  const GradientPair* pairs;
  FixedScale scale;
  Sums* histogram;
  const std::vector<bool>* columns;  // see columns_holding; the others may be left out
};

// Builds histograms in parallel. A task is some rows of one request in one *panel*: a few
// neighbouring columns of one width, or all the sparse values.
class HistogramBuilder {
 public:
  HistogramBuilder(const Dataset& data, const HostHistograms& histograms);

  void build(std::span<const HistogramRequest> requests);

 private:
  // A row or a bin in 16 bytes: the gradient, and the hessian above a 16-bit count.
  using Packed = i64 __attribute__((vector_size(16)));

  struct Panel {
    u32 bits;
    u32 first_byte;
    u32 first_column;
    u32 columns;
    size_t first_entry;
    size_t entries;
  };
  // A panel of one histogram, which several tasks may add to.
  struct Target {
    std::mutex mutex;
    bool is_cleared = false;
  };
  struct Scratch {
    HostBuffer<Packed> table;  // all zeros between tasks
    HostBuffer<Packed> rows;
    HostBuffer<u8> bytes;
    std::vector<u32> oversized;
    std::vector<Sums> sums;
  };

  std::vector<Panel> cut_panels(size_t bytes) const;
  size_t count_pieces(const Panel& panel, size_t rows, size_t fair_rows) const;
  void add_directly(const Panel& panel, const HistogramRequest& request, RowSpan rows,
                    Sums* entries) const;
  void fill_table(const Panel& panel, const HistogramRequest& request, RowSpan rows,
                  Scratch& scratch) const;
  static bool wants_byte(const Panel& panel, const HistogramRequest& request, size_t byte);
  void empty_table(const Panel& panel, const HistogramRequest& request, Packed* table,
                   Sums* entries) const;
  void run_task(const Panel& panel, const HistogramRequest& request, RowSpan rows, Target& target);

  const Dataset& data_;
  const HostHistograms& histograms_;
  std::vector<Panel> wide_panels_;
  std::vector<Panel> narrow_panels_;
  PerWorker<Scratch> scratch_;
};

}  // namespace ramet

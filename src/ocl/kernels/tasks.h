// The descriptions of work that the host writes for the kernels. One launch serves many tasks. Each
// takes the work-groups from its `first_group` up to the next task's, or without that field an
// equal number. Fields such as `first_pair` and `first_score` say where a task's items start in a
// buffer that all members share, and those that end in `_at` are offsets in a mailbox.
#ifndef RAMET_OCL_KERNELS_TASKS_H
#define RAMET_OCL_KERNELS_TASKS_H

#include "math/bin_access.h"
#include "math/packed_sums.h"
#include "math/row_sampling.h"

RAMET_SHARED_BEGIN

enum {
  // Odd, so that work-items reading runs of local memory fall in different banks.
  kPartitionRowsPerItem = 9,
  kClearedPerItem = 16,
  kMarkedPerItem = 8,
  kLeafRowsPerItem = 8,
  kUnpaidRowsPerItem = 32,
  kItemsPerSide = 16,
  kNoCursor = -1
};

#define RAMET_UNLISTED 0xffffffffffffffffUL

// Positions `begin` to `end` of a list of rows, which starts at `list` in the order buffer. With
// RAMET_UNLISTED, a position is its own row.
typedef struct {
  u64 list;
  u32 begin;
  u32 end;
} RowRange;

typedef struct {
  u32 first_group;
  u32 cursor;  // its job's place in the batch
  SplitRule rule;
  RowRange rows;
  u64 target_list;
} PartitionTask;

// How many rows a partition has sent each way.
typedef struct {
  u32 lefts;
  u32 rights;
} PartitionCursor;

typedef struct {
  u32 first_group;
  u32 slot;
  u32 first_entry;
  u32 entries;
} ClearTask;

enum { kSoleCountBits = 16, kSoleSumBits = 38 };

// The host does not wait for a partition. It names the parent's rows, the partition's cursor and a
// side, and the kernel works out the child's rows.
typedef struct {
  u32 first_group;
  u32 chunks;
  RowRange rows;
  i32 cursor;
  u32 is_right;
  u64 first_pair;
  u64 first_word;  // of its tree's records
  u32 lanes_at;    // its tree's lanes, in the mailbox that holds them
  u32 unused;
  FixedScale scale;
  u32 slot;
  // Whether its one chunk fills the slot, so that it stores its sums instead of adding them. Its
  // rows must be fewer than 2^kSoleCountBits, and their sums less than 2^kSoleSumBits in size.
  u32 is_sole;
} HistogramTask;

// A *strip* is the columns that one work-group sums up, and a lane is one of them. Its bin b is
// entry first_entry + b * (lanes in a strip), and the next lane starts one entry on. A strip's
// first lane has the most bins. An idle one has none; its rows read as bin 0, whose entry nobody
// reads.
typedef struct {
  u32 first_entry;
  u32 bins;
  u32 bit_offset;  // in the dataset's records
  u32 column;
} Lane;

// The features that one work-group searches, each cut into `segments` runs of bins.
typedef struct {
  u32 first_feature;
  u32 features;
  u32 segments;
  u32 unused;
} ScanGroup;

// Where a mailbox has one tree's SplitRules, FeatureTraits and ScanGroups.
typedef struct {
  u32 rules_at;
  u32 features_at;
  u32 groups_at;
  u32 group_count;
  u32 sorted_features_at;
} TreeFeatures;

typedef struct {
  RowRange rows;
  u64 first_pair;
  FixedScale scale;
} TotalTask;

// A member's rows in one block. Draws go by a row's rank among all the member's rows.
typedef struct {
  RowRange rows;
  u64 first_rank;
  u64 first_pair;
} MemberRows;

typedef struct {
  SampleRule rule;
  MemberRows source;
  u64 target_list;
  u64 first_label;
} SampleTask;

typedef struct {
  RoundingRule rule;
  MemberRows source;
} RoundingTask;

// Rows that all reach `entry`, a node or a leaf of a tree.
typedef struct {
  u32 first_group;
  i32 entry;
  RowRange rows;
  u64 first_leaf;
  u32 nodes_at;
  u32 bitsets_at;
} RegionTask;

// Trees to add to one member's scores: the arrays of a RoutedForest.
typedef struct {
  u64 first_score;
  u64 first_leaf;  // RAMET_UNLISTED unless the rows' leaves have been marked
  u32 trees_at;
  u32 tree_count;
  u32 nodes_at;
  u32 bitsets_at;
  u32 values_at;
  u32 first_terms_at;  // 0 unless some leaves are linear
  u32 terms_at;
  u32 marked_trees;  // in so many of the first, each row's leaf has been written down
} ScoreTask;

// Those of a region's rows that reach one leaf, and where their sums go.
typedef struct {
  u32 first_group;
  i32 entry;
  RowRange rows;
  i32 leaf;
  u32 sums_at;
  // For percentiles: which PercentileSearch it is, and on whose residuals.
  u32 search;
  u32 output;
  // For equations: the leaf's raw features, its factors' exponents, and the first of the terms that
  // the task sums, one for each work-item at most.
  u32 features_at;
  u32 features;
  u32 exponents_at;
  u32 first_term;
} LeafTask;

// A SideJob, and where its histogram has the stored bins of its feature.
typedef struct {
  SplitRule rule;
  u32 is_left;
  u32 words_at;
  u32 slot;
  u32 first_entry;
  u32 entry_stride;
} SideTask;

// Entries of a histogram that follow each other in a message to other ranks.
typedef struct {
  u32 first_entry;
  u32 stride;
  u32 count;
  u32 first_item;  // in the histogram's part of the message
} EntryRun;

typedef struct {
  u32 first_group;  // one for each run
  u32 slot;
  u32 runs_at;
  u32 first_word;
  Packing packing;
} ExchangeTask;

// Rows whose unpaid features are counted.
typedef struct {
  u32 first_group;
  u32 counts_at;
  RowRange rows;
} UnpaidTask;

// A histogram on the device is three arrays of `entries` items: 64-bit gradients, 64-bit hessians
// and 32-bit counts.
enum { kEntryBytes = 20 };

typedef struct {
  RAMET_GLOBAL i64* gradients;
  RAMET_GLOBAL i64* hessians;
  RAMET_GLOBAL u32* counts;
} Histogram;

RAMET_FUNCTION Histogram histogram_in(RAMET_GLOBAL u8* pool, u32 entries, u32 slot) {
  RAMET_GLOBAL i64* start = (RAMET_GLOBAL i64*)(pool + (u64)slot * entries * kEntryBytes);
  const Histogram histogram = {start, start + entries,
                               (RAMET_GLOBAL u32*)(start + 2 * (u64)entries)};
  return histogram;
}

RAMET_FUNCTION Histogram entries_from(Histogram histogram, u32 first) {
  const Histogram rest = {histogram.gradients + first, histogram.hessians + first,
                          histogram.counts + first};
  return rest;
}

RAMET_FUNCTION Sums load_entry(Histogram histogram, u32 entry) {
  const Sums sums = {histogram.gradients[entry], histogram.hessians[entry],
                     histogram.counts[entry]};
  return sums;
}

RAMET_FUNCTION void store_entry(Histogram histogram, u32 entry, Sums sums) {
  histogram.gradients[entry] = sums.gradient;
  histogram.hessians[entry] = sums.hessian;
  histogram.counts[entry] = (u32)sums.count;
}

RAMET_SHARED_END

#endif

// What the reduction kernels share: their parameters, and the way from threads' states to results.
// pkg/cuda/reduce_launch.go fills the structs.
#pragma once

#include "block.cuh"
#include "fold.cuh"
#include "load.cuh"

namespace ndfold {

constexpr int block_threads = 256;

// The blocks that must fit on an SM, by the bytes that a thread holds beside its loads. Left to choose,
// the assembler spills registers to fit one more.
constexpr int resident_blocks(int held_bytes) { return held_bytes <= 32 ? 4 : held_bytes <= 128 ? 3 : 2; }

// A block works on one tile of slices (blockIdx.x) and one share of their elements (blockIdx.y). A run
// is a stretch along the fastest reduced axis; a share is some runs, or a piece of one.
struct Tiling {
  i64 slices, runs;
  i64 share_runs, share_length;
  Divisor pieces;        // of a run
  Divisor width;         // slices in a tile
  Divisor tiles_across;  // the fastest kept axis
  i32 team;              // threads that work on one slice
  i32 lanes;             // those of them that are neighbours along a run
  i32 whole_rows;        // columns: a tile's rows follow one another in memory
  i32 even_strides;      // columns: every load is aligned if the tile's first is
  void* partials;        // a state for each share of each slice
  u32* tickets;          // a counter for each tile, found and left zero
};

template <class Input, int MaxAxes>
struct Reduction {
#ifdef NDFOLD_MASK
  Mask::Handle mask;  // the arguments of an expression that stands for `where`
#endif
  Input input;
  Direct<bool8> where;
  i64 first_index;  // not 0 when a reduced axis is walked backwards
  Results results;
  Tiling tiling;
  Indexer<kept_operands, MaxAxes> kept;
  Indexer<reduced_operands, MaxAxes> reduced;

#ifdef NDFOLD_MASK
  DEVICE bool8 mask_at(i64 offset) const { return Computed<Mask>{mask, 0}.at(offset); }
#else
  DEVICE bool8 mask_at(i64 offset) const { return where.data ? where.at(offset) : bool8{1}; }
#endif

  DEVICE Run run_from(i64 index) const { return {first_index + index, reduced.axes[0].stride[at_index]}; }
};

// This block's runs, and its stretch of each.
struct Share {
  i64 first_run, end_run, begin, length;

  DEVICE Share(const Tiling& tiling, i64 run_length) {
    const i64 group = tiling.pieces.quotient(blockIdx.y);
    first_run = group * tiling.share_runs;
    end_run = lesser(first_run + tiling.share_runs, tiling.runs);
    begin = (blockIdx.y - group * tiling.pieces.value) * tiling.share_length;
    length = lesser(tiling.share_length, run_length - begin);
  }
};

// n / power, where power is a power of two.
DEVICE int divide_by_power(int n, int power) { return n >> (__ffs(power) - 1); }

template <class Fold>
struct Merge {
  using State = typename Fold::State;
  DEVICE State operator()(const State& a, const State& b) const { return Fold::merge(a, b); }
};

// Merges a table of states, `rows` by `width`, into its first row.
template <class Fold>
DEVICE void merge_rows(typename Fold::State* table, int rows, int width) {
  __syncthreads();
  while (rows > 1) {
    const int kept = (rows + 1) / 2;
#pragma unroll 1
    for (int i = threadIdx.x; i < (rows - kept) * width; i += block_threads) {
      table[i] = Fold::merge(table[i], table[i + kept * width]);
    }
    rows = kept;
    __syncthreads();
  }
}

// Turns a table of states in shared memory, a column for each slice of the tile, into results. The
// last of a tile's blocks to arrive merges the states of them all, in an order that does not depend on
// which block that is. The table has room for a state a thread.
template <class Fold, int StateBytes, class Job, class SliceAt>
DEVICE void conclude(const Job& job, typename Fold::State* table, int rows, int width, SliceAt slice_at) {
  using State = typename Fold::State;
  static_assert(sizeof(State) <= StateBytes, "the launcher set too little aside for partial states");
  merge_rows<Fold>(table, rows, width);
  if (gridDim.y > 1) {
    State* partials =
        static_cast<State*>(job.tiling.partials) + i64(blockIdx.x) * gridDim.y * job.tiling.width.value;
#pragma unroll 1
    for (int i = threadIdx.x; i < width; i += block_threads) partials[blockIdx.y * width + i] = table[i];
    if (!arrives_last(job.tiling.tickets)) return;
    rows = lesser(greater(block_threads / width, 1), int(gridDim.y));
#pragma unroll 1
    for (int i = threadIdx.x; i < rows * width; i += block_threads) {
      constexpr int in_flight = sizeof(State) <= 16 ? 8 : 2;
      State state = partials[i];
#pragma unroll in_flight
      for (int next = i + rows * width; next < int(gridDim.y) * width; next += rows * width) {
        state = Fold::merge(state, partials[next]);
      }
      table[i] = state;
    }
    merge_rows<Fold>(table, rows, width);
  }
#pragma unroll 1
  for (int i = threadIdx.x; i < width; i += block_threads) Fold::finish(table[i], job.results, slice_at(i));
}

}  // namespace ndfold

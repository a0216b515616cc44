// The four reduction kernels. Each serves every fold, and they differ in the layouts that they read
// well. The order in which elements meet depends on shape and strides alone, never on an address or on
// timing, so results repeat. Loads is the number of loads that a thread keeps in flight.
#include "fold_order.cuh"
#include "fold_sum.cuh"
#include "fold_variance.cuh"
#include "reduce.cuh"

namespace ndfold {

// Folds `length` contiguous elements, shared between `lanes` threads. The elements before the first
// whole pack and after the last go one by one. Packs are counted from the array's start, so one that
// starts off a 16-byte border is read with narrower loads, and folded in the same order.
template <class Fold, int Loads, class Job>
DEVICE void fold_run(const Job& job, typename Fold::State& state, i64 offset, int length, Run run, int lane,
                     int lanes) {
  using Input = decltype(job.input);
  constexpr int width = Input::width;
  const int head = lesser(int(-offset & (width - 1)), length);
  const int packs = u32(length - head) / width, loose = length - packs * width;
  const auto position_of = [&](int i) { return i < head ? i : i + packs * width; };
  typename Input::Value early = {};
  if (lane < loose) early = job.input.at(offset + position_of(lane));

  const bool aligned = Input::starts_aligned || job.input.is_aligned(0);
  Input cursor = job.input.moved(offset + head + lane * width);
  Batch<typename Input::Value, width> batch = {{}, width, head + lane * width, 1, run};
#pragma unroll 1
  for (int left = divide_by_power(packs - lane + lanes - 1, lanes); left > 0; left -= Loads) {
    typename Input::template Values<width> loaded[Loads];
    load_spaced<width>(cursor, lanes * width, left, aligned, loaded);
    cursor = cursor.moved(Loads * lanes * width);
#pragma unroll
    for (int u = 0; u < Loads; u++) {
#pragma unroll
      for (int i = 0; i < width; i++) batch.x[i] = loaded[u].widened(i);
      if (u == 0 || u < left) Fold::step(state, batch, job.results);
      batch.first += lanes * width;
    }
  }
#pragma unroll 1
  for (int i = lane; i < loose; i += lanes) {
    step_one<Fold>(state, i == lane ? early : job.input.at(offset + position_of(i)),
                   run.index(position_of(i)), job.results);
  }
}

// For a fastest reduced axis that is contiguous. A team of threads takes each slice.
template <class Fold, int StateBytes, class Input, int Loads>
__global__ void __launch_bounds__(block_threads, resident_blocks(StateBytes + Input::held_bytes))
    reduce_rows(const __grid_constant__ Reduction<Input, few_axes> job) {
  const Tiling& tiling = job.tiling;
  const auto& run_axis = job.reduced.axes[0];
  const Share share(tiling, run_axis.length.value);
  const int member = threadIdx.x & (tiling.team - 1);
  const i64 slice = blockIdx.x * tiling.width.value + divide_by_power(threadIdx.x, tiling.team);
  const bool live = slice < tiling.slices;
  const Slice at = job.kept(live ? slice : 0);

  auto state = Fold::start(job.results, at);
  const int runs_at_once = divide_by_power(tiling.team, tiling.lanes);
#pragma unroll 1
  for (i64 run = share.first_run + divide_by_power(member, tiling.lanes); live && run < share.end_run;
       run += runs_at_once) {
    const auto origin = job.reduced(run * run_axis.length.value + share.begin);
    fold_run<Fold, Loads>(job, state, at[at_input] + origin[at_input], int(share.length),
                          job.run_from(origin[at_index]), member & (tiling.lanes - 1), tiling.lanes);
  }
  state = block_reduce(state, Merge<Fold>(), tiling.team);

  if (gridDim.y == 1) {
    if (live && member == 0) Fold::finish(state, job.results, job.kept(slice));
  } else {  // only a slice that has whole blocks to itself is shared between them
    __shared__ typename Fold::State table[block_threads];
    if (member == 0) table[0] = state;
    conclude<Fold, StateBytes>(job, table, 1, 1, [&](int) { return job.kept(blockIdx.x); });
  }
}

// A thread's states, and as much again while it steps them. Narrow elements take more, to be widened.
template <class Input>
constexpr int column_bytes(int states, int state_bytes) {
  return (2 * states + (Input::width > 4 && state_bytes > 8)) * state_bytes + Input::held_bytes;
}

// For a fastest kept axis that is contiguous. A tile is `team` rows of `width` columns, and slides down
// the reduced axis; each thread has N neighbouring places in it, and a state for each. When the tile
// holds whole rows, those places may run on into the next row, so any width fills the loads.
template <class Fold, int StateBytes, class Input, int Loads, int N>
__global__ void __launch_bounds__(block_threads, resident_blocks(column_bytes<Input>(N, StateBytes)))
    reduce_columns(const __grid_constant__ Reduction<Input, few_axes> job) {
  __shared__ typename Fold::State table[block_threads * N];
  const Tiling& tiling = job.tiling;
  const auto& run_axis = job.reduced.axes[0];
  const Share share(tiling, run_axis.length.value);
  const i64 columns = job.kept.axes[0].length.value, outer = tiling.tiles_across.quotient(blockIdx.x);
  const i64 first_column = (blockIdx.x - outer * tiling.tiles_across.value) * tiling.width.value;
  const int width = int(lesser(tiling.width.value, columns - first_column));
  const Slice corner = job.kept(outer * columns + first_column);
  const auto slice_at = [&](int column) {
    Slice at = corner;
    job.kept.advance(at, 0, column);
    return at;
  };

  const int row = int(tiling.width.quotient(threadIdx.x * N));
  const int own_column = threadIdx.x * N - row * int(tiling.width.value);
  // The last thread of a row steps back to stay inside it, and drops the places that are not its own.
  const int column = tiling.whole_rows ? own_column : lesser(own_column, width - N);
  const auto rows_below = [&](int j) {
    return tiling.whole_rows ? int(tiling.width.quotient(column + j)) : 0;
  };

  if (row < tiling.team && own_column < width) {
    typename Fold::State states[N];
#pragma unroll
    for (int j = 0; j < N; j++)
      states[j] = Fold::start(job.results, slice_at(column + j - rows_below(j) * width));

    const i64 stride = tiling.team * run_axis.stride[at_input];
    const int steps = (int(share.length) - row - rows_below(N - 1) + tiling.team - 1) / tiling.team;
    Input cursor = job.input;
    Run indices = {};
#pragma unroll 1
    for (i64 run = share.first_run; run < share.end_run; run++) {
      const auto origin = job.reduced(run * run_axis.length.value + share.begin);
      cursor = job.input.moved(corner[at_input] + origin[at_input]);
      const bool aligned = tiling.even_strides && cursor.template is_aligned<N>(0);
      cursor = cursor.moved(row * run_axis.stride[at_input] + column);
      indices = job.run_from(origin[at_index]);
#pragma unroll 1
      for (int left = steps; left > 0; left -= Loads) {
        const int count = lesser(left, Loads);
        typename Input::template Values<N> loaded[Loads];
        load_spaced<N>(cursor, stride, left, aligned, loaded);
#pragma unroll
        for (int j = 0; j < N; j++) {
          Batch<typename Input::Value, Loads> batch = {
              {}, count, row + (steps - left) * tiling.team + rows_below(j), tiling.team, indices};
#pragma unroll
          for (int u = 0; u < Loads; u++) batch.x[u] = loaded[u].widened(j);
          Fold::step(states[j], batch, job.results);
        }
        cursor = cursor.moved(count * stride);
      }
    }

    typename Fold::State* own = table + row * width + column;
#pragma unroll
    for (int j = 0; j < N; j++) {
      if (column + j >= own_column) own[j] = states[j];
    }
    // Whole rows can end part of the way through one thread's places.
#pragma unroll 1
    for (int j = 0; j < N - 1; j++) {
      const int position = row + steps * tiling.team + rows_below(j);
      if (position >= share.length) break;
      step_one<Fold>(own[j], cursor.at(j), indices.index(position), job.results);
    }
  }
  conclude<Fold, StateBytes>(job, table, tiling.team, width, slice_at);
}

// For short slices that lie in dense slabs, [slab][reduced][column]. A block copies `width` slices' slabs
// to shared memory with full loads, whatever their length, and teams of threads fold them there.
template <class Fold, int StateBytes, class Input, int Loads>
__global__ void __launch_bounds__(block_threads, resident_blocks(StateBytes + Input::held_bytes))
    reduce_slabs(const __grid_constant__ Reduction<Input, few_axes> job) {
  constexpr int batch_size = 4;
  using Values = typename Input::template Values<Input::width>;
  __shared__ Values staged[block_threads * Loads];
  const Tiling& tiling = job.tiling;
  const auto& run_axis = job.reduced.axes[0];
  const int length = int(run_axis.length.value), columns = int(tiling.tiles_across.value);
  const i64 first_slice = blockIdx.x * tiling.width.value;
  const int slices = int(lesser(tiling.width.value, tiling.slices - first_slice));

  const int skew = -job.input.to_border(first_slice * length) & (Input::width - 1);
  const int packs = u32(skew + slices * length + Input::width - 1) / Input::width;
  Values loaded[Loads];
#pragma unroll
  for (int u = 0; u < Loads; u++) {
    const int pack = lesser(int(threadIdx.x) + u * block_threads, packs - 1);
    loaded[u] = job.input.aligned(first_slice * length - skew + pack * Input::width);
  }
#pragma unroll
  for (int u = 0; u < Loads; u++) staged[threadIdx.x + u * block_threads] = loaded[u];
  __syncthreads();

  const int member = threadIdx.x & (tiling.team - 1), teams = divide_by_power(block_threads, tiling.team);
  const int own = divide_by_power(length - member + tiling.team - 1, tiling.team),
            stride = tiling.team * columns;
#pragma unroll 1
  for (int first = 0; first < slices; first += teams) {
    const int wanted = first + divide_by_power(threadIdx.x, tiling.team), slice = lesser(wanted, slices - 1);
    const int slab = columns == 1 ? slice : int(tiling.tiles_across.quotient(slice));
    int position = skew + slice + (slab * (length - 1) + member) * columns;
    const Slice at = job.kept(first_slice + slice);
    auto state = Fold::start(job.results, at);
    Batch<typename Input::Value, batch_size> batch = {{}, 0, member, tiling.team, job.run_from(0)};
    const auto fold_batch = [&](int count) {
#pragma unroll
      for (int u = 0; u < batch_size; u++) {
        if (u < count) batch.x[u] = native(Input::element(staged, position + u * stride));
      }
      batch.count = count;
      Fold::step(state, batch, job.results);
      position += batch_size * stride;
      batch.first += batch_size * batch.spacing;
    };
#pragma unroll 1
    for (int full = u32(own) / batch_size; full > 0; full--) fold_batch(batch_size);
    if (own % batch_size != 0) fold_batch(u32(own) % batch_size);
    state = warp_reduce(state, Merge<Fold>(), tiling.team);
    if (member == 0 && wanted < slices) Fold::finish(state, job.results, at);
  }
}

// For any layout, and the only kernel that takes a mask. All of a slice counts as one run.
template <class Fold, int StateBytes, class Input, int Loads>
__global__ void __launch_bounds__(block_threads, resident_blocks(2 * StateBytes + Input::held_bytes))
    reduce_strided(const __grid_constant__ Reduction<Input, many_axes> job) {
  __shared__ typename Fold::State table[block_threads];
  const Tiling& tiling = job.tiling;
  const Share share(tiling, job.results.length);
  const i64 first_slice = blockIdx.x * tiling.width.value;
  const int full_width = int(tiling.width.value),
            width = int(lesser(tiling.width.value, tiling.slices - first_slice));
  // Neighbouring threads follow a run for `lanes` elements, then go across the tile.
  const int stripe = divide_by_power(threadIdx.x, tiling.lanes), column = stripe & (full_width - 1);
  const int member = divide_by_power(stripe, full_width) * tiling.lanes + (threadIdx.x & (tiling.lanes - 1));
  const auto slice_at = [&](int column) { return job.kept(first_slice + column); };

  if (column < width) {
    const Slice at = slice_at(column);
    auto state = Fold::start(job.results, at);
#pragma unroll 1
    for (i64 first = member; first < share.length; first += Loads * tiling.team) {
      typename Input::Value x[Loads];
      i64 index[Loads];
      bool8 wanted[Loads];
#pragma unroll
      for (int u = 0; u < Loads; u++) {
        const auto origin = job.reduced(share.begin + lesser(first + u * tiling.team, share.length - 1));
        x[u] = job.input.at(at[at_input] + origin[at_input]);
        index[u] = job.first_index + origin[at_index];
        wanted[u] = job.mask_at(at[at_where] + origin[at_where]);
      }
#pragma unroll
      for (int u = 0; u < Loads; u++) {
        if (first + u * tiling.team < share.length && wanted[u].bits)
          step_one<Fold>(state, x[u], index[u], job.results);
      }
    }
    table[member * width + column] = state;
  }
  conclude<Fold, StateBytes>(job, table, tiling.team, width, slice_at);
}

}  // namespace ndfold

using namespace ndfold;  // for the names of instances

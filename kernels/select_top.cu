// The best k elements of slices under 2**31 long, when k fits in shared memory. Elements no worse
// than a bound are gathered and sorted; if the buffer fills, its best k give a tighter bound.
//
// The bound is the key of rank k if that is given. Otherwise one pass finds the best element of each
// of several times k interleaved groups. The k-th best of those is a bound, and only the k groups up
// to it can hold a result, so little is read again, whatever the order of the data.
#include "block.cuh"
#include "select_reader.cuh"
#include "select_sort.cuh"

namespace ndfold {

struct TopParams {
  Job job;
  const u64* bounds;  // a key for each slice, or null
  void* finalists;    // parts * k entries for each slice, if there are several parts
  u32* counters;      // then also two for each slice, which are left zero
  i32 k, capacity;    // the capacity is over k, or no less than the slice
  i32 phases;         // groups for each thread; 0 for none
};

template <class Raw>
struct Top {
  using Key = KeyOf<Raw>;
  using Item = If<sizeof(Raw) == 8, WideEntry, Entry<u64>>;
  const TopParams& p;
  const Reader<Raw>& reader;
  Share share;
  Item* buffer;
  u32* count;  // of entries pushed; past the capacity they were refused
  Item bound;

  DEVICE u32* winners() const { return reinterpret_cast<u32*>(buffer + p.capacity); }
  DEVICE u32 turns() const { return (u32(reader.tiles()) + share.warps - 1) / share.warps; }
  DEVICE u32 turns_per_phase() const { return (turns() + p.phases - 1) / u32(p.phases); }

  DEVICE void find_group_bests() const {
    const u32 tiles = reader.tiles(), span = turns_per_phase() * share.warps;
    for (int phase = 0; phase < p.phases; phase++) {
      Key best = last_key<Key>;
      int position = -1;
#pragma unroll 1
      for (u32 t = phase * span + share.warp; t < lesser(tiles, (phase + 1) * span); t += share.warps) {
        const int start = int(reader.start(t, lane_index()));
        const Batch<Key> batch = reader.load(start);
        int reach = -1;
#pragma unroll
        for (int i = 0; i < batch.size; i++) {
          if (batch.keys[i] < best) reach = reader.reach(i);
          best = min(best, batch.keys[i]);
        }
        if (reach >= 0) position = start + reach;
      }
      buffer[phase * blockDim.x + threadIdx.x] = position < 0 ? Item::last() : Item::of(best, position);
    }
  }

  // Notes where the first batch of each of the best k groups starts.
  DEVICE void note_winners() const {
    const u32 per_phase = turns_per_phase();
    for (int w = threadIdx.x; w < p.k; w += blockDim.x) {
      const u32 at = u32(buffer[w].position()) + reader.lead, t = at / reader.tile;
      winners()[w] = u32(reader.start(t - t / share.warps % per_phase * share.warps, at / reader.width % warp_size));
    }
  }

  DEVICE bool push(Item item) const {
    if (bound < item) return true;
    const u32 at = atomicAdd(count, 1u);
    if (at < p.capacity) buffer[at] = item;
    return at < p.capacity;
  }

  // Pushes the slots of a batch that are not yet `done`, and reports whether there was room for all.
  DEVICE bool push_batch(i64 start, u32& done) const {
    const Batch<Key> batch = reader.load(start);
    const Key key = bound.key(), loses_ties = start > 0 && u64(start) > bound.position();
    if (loses_ties && key == 0) return true;
    for (u32 hits = batch.where([=](Key own) { return own <= key - loses_ties; }) & ~done; hits;) {
      const int slot = pop_slot(hits);
      const u64 position = start + reader.reach(slot);
      if (position < u64(p.job.length) && !push(Item::of(batch.pick(slot), position))) return false;
      done |= 1u << slot;
    }
    return true;
  }

  DEVICE Item finalist(u32 at) const { return static_cast<const Item*>(p.finalists)[first_finalist() + at]; }
  DEVICE i64 first_finalist() const { return reader.slice.number * gridDim.y * p.k; }

  // Leaves the best k of this block's share of the slice, or of so many finalists, sorted in the buffer,
  // and returns how many there are. It is one loop so that the sort is compiled once.
  DEVICE int run(u32 finalists) {
    bool has_groups = finalists ? finalists > p.capacity && 2 * p.k <= blockDim.x : p.phases > 0, has_winners = false;
    int held = 0;
    if (has_groups && finalists) {
      Item best = Item::last();
      for (u32 at = threadIdx.x; at < finalists; at += blockDim.x) best = lesser(best, finalist(at));
      buffer[threadIdx.x] = best;
      held = blockDim.x;
    } else if (has_groups) {
      find_group_bests();
      held = p.phases * blockDim.x;
    }
    if (threadIdx.x == 0) *count = 0;
    __syncthreads();
    u32 task = threadIdx.x, done = 0;
    for (bool more = true;;) {
      if (held > 0) sort_block(buffer, held);
      if (!more) return lesser(held, p.k);
      if (held > 0) {
        bound = buffer[p.k - 1];
        has_winners |= has_groups && !finalists && bound < Item::last();
        if (has_groups && has_winners) note_winners();
        if (threadIdx.x == 0) *count = has_groups ? 0 : p.k;
        has_groups = false;
        __syncthreads();
      }
      const u32 tasks = finalists ? finalists : has_winners ? p.k * turns_per_phase() : turns() * blockDim.x;
      for (; task < tasks; task += blockDim.x, done = 0) {
        if (finalists) {
          if (!push(finalist(task))) break;
          continue;
        }
        const u32 turn = task / (has_winners ? p.k : blockDim.x);
        const i64 first = has_winners ? i32(winners()[task - turn * p.k]) : reader.start(share.warp, lane_index());
        if (!push_batch(first + i64(turn) * share.warps * reader.tile, done)) break;
      }
      more = __syncthreads_or(task < tasks);
      held = lesser(*count, u32(p.capacity));
    }
  }
};

template <class Raw>
__global__ void __launch_bounds__(1024) top_entries(const __grid_constant__ TopParams p) {
  using Item = typename Top<Raw>::Item;
  extern __shared__ __align__(16) Bytes16 memory[];
  __shared__ u32 count, first_place;
  const Slice<Raw> slice(p.job, blockIdx.x);
  const Reader<Raw> reader(slice);
  Item* buffer = reinterpret_cast<Item*>(memory);
  const Item given = p.bounds ? Item::of(p.bounds[slice.number], highest<u32>) : Item::last();
  Top<Raw> top = {p, reader, Share::of_block(blockIdx.y, gridDim.y), buffer, &count, given};
#pragma unroll 1
  for (u32 finalists = 0;;) {
    const int held = top.run(finalists);
    if (gridDim.y == 1 || finalists) break;
    // The last block to arrive picks the results from the best of every part.
    u32* length = p.counters + slice.number;
    if (threadIdx.x == 0) first_place = atomicAdd(length, u32(held));
    __syncthreads();
    for (int i = threadIdx.x; i < held; i += blockDim.x) {
      static_cast<Item*>(p.finalists)[top.first_finalist() + first_place + i] = buffer[i];
    }
    if (!arrives_last(p.counters + gridDim.x)) return;
    finalists = greater(__ldcg(length), 1u);
    __syncthreads();
    if (threadIdx.x == 0) *length = 0;
  }
  for (int place = threadIdx.x; place < p.k; place += blockDim.x) slice.report(place, buffer[place].position());
}

}  // namespace ndfold

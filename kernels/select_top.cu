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
  u32 phases;         // groups for each thread, which take its tiles in turn; 0 for none
  u32 turns;          // the most tiles that a warp has
  u32 group_turns;    // and that a group has
  u32 unused;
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

  DEVICE u32* winners() const { return reinterpret_cast<u32*>(buffer + p.capacity); }

  DEVICE void find_group_bests() const {
    for (u32 phase = 0; phase < p.phases; phase++) {
      Key best = last_key<Key>;
      int position = -1;
#pragma unroll 1
      for (u32 t = phase * share.warps + share.warp;; t += p.phases * share.warps) {
        const i64 start = reader.start(t, lane_index());
        if (start >= p.job.length) break;
        const Batch<Key> batch = reader.load(start);
        int reach = -1;
#pragma unroll
        for (int i = 0; i < batch.size; i++) {
          if (batch.keys[i] < best) reach = reader.reach(i);
          best = min(best, batch.keys[i]);
        }
        if (reach >= 0) position = int(start) + reach;
      }
      buffer[phase * blockDim.x + threadIdx.x] = position < 0 ? Item::last() : Item::of(best, position);
    }
  }

  // Notes where the first batch of each of the best k groups starts.
  DEVICE void note_winners() const {
    for (int w = threadIdx.x; w < p.k; w += blockDim.x) {
      const u32 at = u32(buffer[w].position()) + reader.lead, t = at / reader.tile;
      winners()[w] = u32(reader.start(t % (p.phases * share.warps), at / reader.width % warp_size));
    }
  }

  DEVICE bool push(Item item, Item bound) const {
    if (bound < item) return true;
    const u32 at = atomicAdd(count, 1u);
    if (at < p.capacity) buffer[at] = item;
    return at < p.capacity;
  }

  // Pushes the slots of a batch that are not yet `done`, and reports whether there was room for all.
  DEVICE bool push_batch(i64 start, Item bound, u32& done) const {
    const Batch<Key> batch = reader.load(start);
    const Key key = bound.key(), loses_ties = start > 0 && u64(start) > bound.position();
    if (loses_ties && key == 0) return true;
    for (u32 hits = batch.where([=](Key own) { return own <= key - loses_ties; }) & ~done; hits;) {
      const int slot = pop_slot(hits);
      const u64 position = start + reader.reach(slot);
      if (position < u64(p.job.length) && !push(Item::of(batch.pick(slot), position), bound)) return false;
      done |= 1u << slot;
    }
    return true;
  }

  DEVICE Item& finalist(u32 at) const { return static_cast<Item*>(p.finalists)[blockIdx.x * gridDim.y * p.k + at]; }

  // The k-th of the entries that the threads have just put in the buffer, which is left sorted.
  DEVICE Item kth_of(int held) const {
    __syncthreads();
    sort_block(buffer, held);
    return buffer[p.k - 1];
  }

  // Calls push_task(task, bound, done) for each task, again if it finds no room, and returns how many
  // entries that leaves in the buffer: the best k at most, sorted.
  template <class PushTask>
  DEVICE int gather(u32 tasks, Item bound, PushTask push_task) const {
    for (u32 task = threadIdx.x, done = 0, kept = 0;; kept = p.k) {
      if (threadIdx.x == 0) *count = kept;
      __syncthreads();
      for (; task < tasks && push_task(task, bound, done); task += blockDim.x) done = 0;
      __syncthreads();
      const u32 pushed = *count;
      sort_block(buffer, lesser(pushed, u32(p.capacity)));
      if (pushed <= p.capacity) return lesser(int(pushed), p.k);
      bound = buffer[p.k - 1];
    }
  }

  DEVICE int gather_share() const {
    Item bound = Item::last();
    if (p.phases > 0) {
      find_group_bests();
      bound = kth_of(p.phases * blockDim.x);
    }
    const bool has_winners = bound < Item::last();  // a group of nothing but NaN has no best
    if (has_winners) note_winners();
    if (p.bounds) bound = Item::of(p.bounds[blockIdx.x], highest<u32>);
    const u32 per_turn = has_winners ? p.k : blockDim.x, step = (has_winners ? p.phases : 1) * share.warps;
    return gather(per_turn * (has_winners ? p.group_turns : p.turns), bound, [&](u32 task, Item bound, u32& done) {
      const u32 turn = task / per_turn;
      const i64 first = has_winners ? i32(winners()[task - turn * per_turn]) : reader.start(share.warp, lane_index());
      return push_batch(first + i64(turn * step) * reader.tile, bound, done);
    });
  }

  // The rest of the device idles meanwhile, so each thread keeps several loads in flight.
  DEVICE void gather_finalists(u32 finalists) const {
    constexpr int depth = 64 / sizeof(Item);
    Item bound = Item::last();
    if (finalists > p.capacity && 2 * p.k <= blockDim.x) {
#pragma unroll depth
      for (u32 at = threadIdx.x; at < finalists; at += blockDim.x) bound = lesser(bound, finalist(at));
      buffer[threadIdx.x] = bound;
      bound = kth_of(blockDim.x);
    }
    const u32 tasks = (finalists + depth - 1) / depth;
    gather(tasks, bound, [&](u32 task, Item bound, u32& done) {
      u32 hits = 0;
#pragma unroll
      for (int i = 0; i < depth; i++) {
        const u32 at = task + i * tasks;
        hits |= u32((at < finalists) & !(bound < finalist(lesser(at, finalists - 1)))) << i;
      }
      for (hits &= ~done; hits;) {
        const int slot = pop_slot(hits);
        if (!push(finalist(task + slot * tasks), bound)) return false;
        done |= 1u << slot;
      }
      return true;
    });
  }
};

template <class Raw>
__global__ void __launch_bounds__(computes_input ? 768 : 1024) top_entries(const __grid_constant__ TopParams p) {
  using Item = typename Top<Raw>::Item;
  extern __shared__ __align__(16) Bytes16 memory[];
  __shared__ u32 count, first_place;
  const Slice<Raw> slice(p.job, blockIdx.x);
  const Reader<Raw> reader(slice);
  Item* buffer = reinterpret_cast<Item*>(memory);
  const Top<Raw> top = {p, reader, Share::of_block(blockIdx.y, gridDim.y), buffer, &count};
  const int held = top.gather_share();
  if (gridDim.y > 1) {
    // The last block to arrive picks the results from the best of every part.
    u32* finalists = p.counters + blockIdx.x;
    if (threadIdx.x == 0) first_place = atomicAdd(finalists, u32(held));
    __syncthreads();
    for (int i = threadIdx.x; i < held; i += blockDim.x) top.finalist(first_place + i) = buffer[i];
    if (!arrives_last(p.counters + gridDim.x)) return;
    top.gather_finalists(__ldcg(finalists));
    if (threadIdx.x == 0) *finalists = 0;
  }
  const Slice<Raw> results = slice.afresh();
  for (int place = threadIdx.x; place < p.k; place += blockDim.x) results.report(place, buffer[place].position());
}

}  // namespace ndfold

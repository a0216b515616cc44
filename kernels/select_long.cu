// Order statistics of long slices, many blocks to each. One launch is one round of select_narrow.cuh,
// and the last block to end a round prepares the next. The host launches as many rounds as the worst
// data could need, and those that are not needed return at once.
//
// With a bracket from a sample, the first round sifts in place of the survey: it counts what lies
// below the bracket and copies out what lies inside, so the slice is read only once.
#include "select_narrow.cuh"

namespace ndfold {

// What the blocks of a slice share. It starts as zeros, and is followed by a LongTarget for each
// target and a u64 for each bin.
struct Progress {
  u64 is_done;
  u64 appended;  // to a list, in this round
  u64 listed;    // keys in the long list, once that stands for the slice
  u64 ordinary, below, at_low, at_high;
  u64 survey[5];
};

struct LongTarget {
  u64 low, high, rank, count;
  u64 least_inverted, most;  // of the window with this number; both grow from zero
};

struct LongParams {
  Job job;
  Ranks ranks;
  u32* tickets;
  u8* progress;
  i64 progress_bytes;  // of a slice
  void* lists;         // for each slice, a short list and then a long one
  i64 short_capacity, long_capacity;
  const u64* brackets;  // two keys for each slice, or null
  i32 open_below, open_above;  // whether the bracket runs to that end, whatever the sample says
};

// Appends to a list in global memory, through a buffer for each warp, which keeps atomics few.
template <class Key>
struct GlobalList {
  static constexpr u32 buffered = warp_size * listed_per_thread;
  Key* buffer;
  u32* waiting;
  Key* keys;
  u64* length;
  u64 capacity;

  DEVICE void push(Key key) const {
    const u32 at = atomicAdd(waiting, 1u);
    if (at < buffered) buffer[at] = key;
    else store(atomicAdd(length, 1ull), key);
  }

  DEVICE void end_batch(u32 threshold = buffered * 3 / 4) const {
    __syncwarp();
    const u32 count = lesser(*waiting, buffered);
    __syncwarp();
    if (count < threshold) return;
    u64 first = 0;
    if (lane_index() == 0) {
      first = atomicAdd(length, u64(count));
      *waiting = 0;
    }
    first = shuffle_from(first, 0);
    for (u32 i = lane_index(); i < count; i += warp_size) store(first + i, buffer[i]);
    __syncwarp();
  }

  DEVICE void flush() const { end_batch(1); }

  DEVICE void store(u64 at, Key key) const {
    if (at < capacity) keys[at] = key;
  }
};

template <class Raw>
struct LongRound {
  using Key = KeyOf<Raw>;
  const LongParams& p;
  Narrowing<Raw, u64> search;
  Progress& progress;
  Share share;

  DEVICE LongTarget* targets() const { return reinterpret_cast<LongTarget*>(&progress + 1); }
  DEVICE u64* bins() const { return reinterpret_cast<u64*>(targets() + search.targets()); }
  DEVICE Key* short_list() const {
    return static_cast<Key*>(p.lists) + search.slice.number * (p.short_capacity + p.long_capacity);
  }
  DEVICE Key* long_list() const { return short_list() + p.short_capacity; }

  DEVICE GlobalList<Key> sink(Key* keys, u64 capacity) const {
    return {search.list() + warp_index() * GlobalList<Key>::buffered, search.list_lengths() + warp_index(), keys,
            &progress.appended, capacity};
  }

  DEVICE void send_bins() const {
    for (u32 bin = threadIdx.x; bin < blockDim.x * bins_per_thread; bin += blockDim.x) {
      if (const u32 count = search.bins()[bin]) atomicAdd(&bins()[bin], u64(count));
    }
  }

  DEVICE void receive_bins() const {
    search.accumulate([&](int bin) { return __ldcg(&bins()[bin]); });
    for (u32 bin = threadIdx.x; bin < blockDim.x * bins_per_thread; bin += blockDim.x) bins()[bin] = 0;
  }

  // Each kind of round returns true in the one block that must go on, with the targets settled.
  DEVICE bool survey() {
    search.count_survey(share);
    send_bins();
    if (!arrives_last(p.tickets)) return false;
    receive_bins();
    search.settle_survey();
    if (threadIdx.x == 0) memcpy(progress.survey, &search.survey(), sizeof(Survey<Key>));
    return true;
  }

  DEVICE bool sift() {
    const Key top = Key(p.job.keys.top);
    const u64* bracket = p.brackets + 2 * search.slice.number;
    const Key low = p.open_below ? 0 : min(Key(bracket[0]), top);
    const Key high = p.open_above ? top : max(low, min(Key(bracket[1]), top));
    search.clear_bins();
    __syncthreads();
    const GlobalList<Key> inside = sink(long_list(), p.long_capacity);
    u32 ordinary = 0, below = 0, at_low = 0, at_high = 0;
    Reader<Raw>(search.slice).sweep(share, [&](const Batch<Key>& batch) {
      const u32 under = batch.where([=](Key key) { return key < low; });
      u32 hits = batch.where([=](Key key) { return key <= high; }) ^ under;
      below += __popc(under);
      ordinary += batch.size;
      if (batch.most() == last_key<Key>) ordinary -= __popc(batch.equal_to(last_key<Key>));
      while (hits) {
        const Key key = batch.pick(pop_slot(hits));
        if (key != low && key != high) {
          inside.push(key);
          continue;
        }
        // The bracket's ends are only counted, since ties could fill any list.
        const u32 same = batch.equal_to(key);
        hits &= ~same;
        at_low += key == low ? __popc(same) : 0;
        at_high += key == low ? 0 : __popc(same);
      }
      inside.end_batch();
    });
    inside.flush();
    struct Tally {
      u32 of[4];
    };
    const Tally tally = block_reduce(Tally{ordinary, below, at_low, at_high}, [](Tally a, Tally b) {
      return Tally{a.of[0] + b.of[0], a.of[1] + b.of[1], a.of[2] + b.of[2], a.of[3] + b.of[3]};
    });
    if (threadIdx.x == 0) {
      atomicAdd(&progress.ordinary, u64(tally.of[0]));
      atomicAdd(&progress.below, u64(tally.of[1]));
      atomicAdd(&progress.at_low, u64(tally.of[2]));
      atomicAdd(&progress.at_high, u64(tally.of[3]));
    }
    if (!arrives_last(p.tickets)) return false;
    settle_sift(low, high);
    return true;
  }

  DEVICE void settle_sift(Key low, Key high) {
    search.ordinary = __ldcg(&progress.ordinary);
    const u64 inside = __ldcg(&progress.appended), to_low = __ldcg(&progress.below);
    const u64 to_inside = to_low + __ldcg(&progress.at_low), to_high = to_inside + inside;
    const u64 to_above = to_high + __ldcg(&progress.at_high), ordinary = search.ordinary;
    bool missed = false;
    if (search.has_target()) {
      Target<Key>& target = search.own_target();
      const u64 rank = search.rank_in_slice();
      if (rank < to_low) target = {0, low - 1, rank, to_low};
      else if (rank < to_inside) target = {low, low};
      else if (rank < to_high) target = {low + 1, high - 1, rank - to_inside, inside};
      else if (rank < to_above) target = {high, high};
      else if (rank < ordinary) target = {high + 1, Key(p.job.keys.top), rank - to_above, ordinary - to_above};
      else target = {last_key<Key>, last_key<Key>};
      missed = target.is_open() && (rank < to_low || rank >= to_above);
    }
    if (!__syncthreads_or(missed) && inside <= p.long_capacity && threadIdx.x == 0) progress.listed = inside;
  }

  DEVICE bool refine() {
    if (threadIdx.x == 0) memcpy(&search.survey(), progress.survey, sizeof(Survey<Key>));
    if (search.has_target()) {
      const LongTarget& saved = targets()[threadIdx.x];
      search.own_target() = {Key(saved.low), Key(saved.high), saved.rank, saved.count};
    }
    const List<Key> source = {progress.listed ? long_list() : nullptr, progress.listed};
    const Windows all = search.open_windows();
    const bool ends = all.keys <= p.short_capacity, copies = ends || (!source.keys && all.keys <= p.long_capacity);
    const GlobalList<Key> copy = sink(ends ? short_list() : long_list(), all.keys);
    search.refine(all, source, share, !ends, copies, copy);
    copy.flush();
    Window<Key>& window = search.windows()[lesser(int(threadIdx.x), all.count - 1)];
    LongTarget& met = targets()[lesser(int(threadIdx.x), all.count - 1)];
    if (!ends) send_bins();
    if (!ends && threadIdx.x < all.count) {
      atomicMax(&met.least_inverted, u64(Key(~window.least)));
      atomicMax(&met.most, u64(window.most));
    }
    if (!arrives_last(p.tickets)) return false;
    search.ordinary = progress.ordinary;
    if (ends) {
      search.finish({short_list(), all.keys});
      return true;
    }
    if (threadIdx.x < all.count) {
      window.least = ~Key(__ldcg(&met.least_inverted));
      window.most = Key(__ldcg(&met.most));
    }
    receive_bins();
    search.settle_round(all);
    if (copies && threadIdx.x == 0) progress.listed = all.keys;
    return true;
  }

  DEVICE void conclude() const {
    const bool is_done = !__syncthreads_or(search.has_open_target());
    if (is_done) {
      search.answer();
    } else if (search.has_target()) {
      const Target<Key>& target = search.own_target();
      targets()[threadIdx.x] = {target.low, target.high, target.rank, target.count, 0, 0};
    }
    if (threadIdx.x == 0) {
      progress.is_done = is_done;
      progress.appended = 0;
      progress.ordinary = search.ordinary;
    }
  }
};

// Slices are the fast index of the grid, since neighbouring ones may share cache lines.
template <class Raw, bool First>
__global__ void __launch_bounds__(256, First ? 4 : 3) long_ranks(const __grid_constant__ LongParams p) {
  extern __shared__ __align__(16) Bytes16 memory[];
  Progress& progress = *reinterpret_cast<Progress*>(p.progress + blockIdx.x * p.progress_bytes);
  if (!First && progress.is_done) return;
  const Slice<Raw> slice(p.job, blockIdx.x);
  LongRound<Raw> round = {p, {slice, p.ranks, memory}, progress, Share::of_block(blockIdx.y, gridDim.y)};
  if (!First ? round.refine() : p.brackets ? round.sift() : round.survey()) round.conclude();
}

}  // namespace ndfold

// Radix selection of many ranks at once, by a block. Each wanted rank is a target that one thread tends:
// a window of keys, and a rank among the keys in it. A survey of the whole slice gives each target its
// first window; each later round counts the keys of all windows into bins and shrinks every window to
// one bin. Windows are therefore always equal or disjoint. Once they hold few keys, these are copied to
// a list, and the slice is not read again.
#pragma once

#include "block.cuh"
#include "select_ranks.cuh"
#include "select_reader.cuh"
#include "select_sort.cuh"

namespace ndfold {

constexpr int bins_per_thread = 8;
constexpr int listed_per_thread = 8;
constexpr int most_ranked_directly = 128;  // comparing all pairs of so many keys costs about one round

DEVICE int bit_length(u32 x) { return 32 - __clz(x); }
DEVICE int bit_length(u64 x) { return 64 - __clzll(x); }

// Rule r has targets 2r and 2r + 1, for the elements on either side of its place.
template <class Key>
struct alignas(16) Target {
  Key low, high;
  u64 rank, count;
  u64 keys_before;     // in the windows before its own
  u32 window, is_lead;  // its window's number, and whether it is the first target there

  DEVICE bool is_open() const { return low < high && count > 0; }
};

// Bins that fit the range of a sample. The first and the last but one also take what lies outside it,
// and the last takes last_key alone. Floats of both signs leave a wide, empty gap round zero, which
// is cut out.
template <class Key>
struct Survey {
  Key floor, gap_low, gap_high;
  u32 shift, last_bin;

  // Every block that calls this for a slice gets the same answer.
  template <class Raw>
  DEVICE static Survey of(const Slice<Raw>& slice) {
    struct Range {
      Key least, most, under_zero, over_zero;
    };
    const Key zero = Key(slice.job.keys.bias), key = slice.key_at(slice.scattered(threadIdx.x, blockDim.x));
    Range r = {key, key == last_key<Key> ? 0 : key, key < zero ? key : 0, key > zero ? key : last_key<Key>};
    r = block_reduce(r, [](Range a, Range b) {
      return Range{min(a.least, b.least), max(a.most, b.most),
                   max(a.under_zero, b.under_zero), min(a.over_zero, b.over_zero)};
    });
    r.least = min(r.least, r.most);
    const Key from = max(r.under_zero, r.least), to = min(r.over_zero, r.most);
    const Key used = (r.most - r.least) - (to - from), margin = used / 8 + 1;
    const bool has_gap = from < to && to - from > used + 2;
    const Key gap_low = has_gap ? from + margin : 0, gap_high = has_gap ? to - margin : 0;
    const Key span = r.most - r.least - (gap_high - gap_low);
    const u32 bins = blockDim.x * bins_per_thread;
    const u32 shift = greater(bit_length(span) + 1 - bit_length(bins), 0);
    const Key spare = Key(bins - 1 - (span >> shift)) / 2 << shift;
    return {r.least - min(r.least, spare), gap_low, gap_high, shift, bins - 1};
  }

  DEVICE u32 bin(Key key) const {
    const Key closed = min(key, gap_low) + (max(key, gap_high) - gap_high);
    return key == last_key<Key> ? last_bin : u32(min((max(closed, floor) - floor) >> shift, Key(last_bin - 1)));
  }

  // The least key of a bin, or last_key if there is none.
  DEVICE Key border(u32 bin) const {
    if (bin == 0) return 0;
    if (bin >= last_bin || bin > (last_key<Key> - floor) >> shift) return last_key<Key>;
    const Key closed = floor + (Key(bin) << shift), gap = gap_high - gap_low;
    return closed <= gap_low ? closed : closed + min(gap, last_key<Key> - closed);
  }
};

template <class Key>
struct alignas(16) Window {
  Key low, high;
  Key least, most;  // of the keys met in it, which ends the search among ties at once
};

// The distinct open windows.
struct Windows {
  int count, bin_bits;  // each has 2**bin_bits bins
  u64 keys;             // in all of them
};

// Keys that an earlier round copied out. With null keys it stands for the slice itself.
template <class Key>
struct List {
  const Key* keys;
  u64 length;
};

// Appends to a list in shared memory.
template <class Key>
struct SharedList {
  Key* keys;
  u32* length;
  u32 capacity;

  DEVICE void push(Key key) const {
    const u32 at = atomicAdd(length, 1u);
    if (at < capacity) keys[at] = key;
  }
  DEVICE void end_batch() const {}
};

// A block's state in the search of one slice. Count is wide enough for the slice's length. Without
// Several there is one rule, which takes fewer registers.
template <class Raw, class Count, bool Several = true>
struct Narrowing {
  using Key = KeyOf<Raw>;
  struct alignas(16) OwnBins {
    Count of[bins_per_thread];
  };

  const Slice<Raw>& slice;
  const Ranks& ranks;
  Bytes16* memory;  // narrowingBytes in pkg/cuda gives its size
  i64 ordinary = 0;  // the number of keys under last_key

  DEVICE int targets() const { return Several ? 2 * int(ranks.count) : 2; }
  DEVICE bool has_target() const { return threadIdx.x < targets(); }

  // The parts of shared memory. Keys are counted in 32 bits, and then summed in place as Count.
  DEVICE Survey<Key>& survey() const {
    __shared__ Survey<Key> survey;
    return survey;
  }
  DEVICE u32* bins() const { return reinterpret_cast<u32*>(memory); }
  DEVICE Count* through() const { return reinterpret_cast<Count*>(memory); }
  DEVICE Key* list() const { return reinterpret_cast<Key*>(through() + blockDim.x * bins_per_thread); }
  DEVICE Key* few() const { return list() + blockDim.x * listed_per_thread; }
  DEVICE u32* list_lengths() const { return reinterpret_cast<u32*>(few() + most_ranked_directly); }  // one a warp
  DEVICE Target<Key>* all_targets() const { return reinterpret_cast<Target<Key>*>(list_lengths() + warp_size); }
  DEVICE Target<Key>& own_target() const { return all_targets()[threadIdx.x]; }
  DEVICE bool has_open_target() const { return has_target() && own_target().is_open(); }
  DEVICE Window<Key>* windows() const { return reinterpret_cast<Window<Key>*>(all_targets() + targets()); }
  DEVICE u8* wanted_bins() const { return reinterpret_cast<u8*>(windows() + targets()); }

  DEVICE void clear_bins() const {
    memory[threadIdx.x] = memory[threadIdx.x + blockDim.x] = {};
    if (threadIdx.x < warp_size) list_lengths()[threadIdx.x] = 0;
  }

  DEVICE void count_survey(Share share) const {
    clear_bins();
    const Survey<Key> own = Survey<Key>::of(slice);
    if (threadIdx.x == 0) survey() = own;
    __syncthreads();
    Reader<Raw>(slice).sweep(share, [&](const Batch<Key>& batch) {
#pragma unroll
      for (int i = 0; i < batch.size; i++) atomicAdd(&bins()[own.bin(batch.keys[i])], 1u);
    });
    __syncthreads();
  }

  // Turns counts into running totals in through().
  template <class CountOf>
  DEVICE void accumulate(CountOf count_of) const {
    OwnBins own;
    Count sum = 0, total;
#pragma unroll
    for (int i = 0; i < bins_per_thread; i++) own.of[i] = sum += count_of(threadIdx.x * bins_per_thread + i);
    const Count before = block_exclusive_sum(sum, total);
#pragma unroll
    for (int i = 0; i < bins_per_thread; i++) own.of[i] += before;
    reinterpret_cast<OwnBins*>(memory)[threadIdx.x] = own;
    __syncthreads();
  }

  DEVICE void accumulate_own() const {
    accumulate([&](int bin) { return bins()[bin]; });
  }

  // Which of `count` bins from `first` holds the target, whose rank and count become those within it.
  DEVICE u32 enter_bin(int first, int count) const {
    Target<Key>& target = own_target();
    const Count* totals = through() + first;
    const Count base = first > 0 ? totals[-1] : 0, rank = base + Count(target.rank);
    const int bin = partition_point(count - 1, [=](int at) { return totals[at] <= rank; });
    const Count before = bin > 0 ? totals[bin - 1] : base;
    target.rank = rank - before;
    target.count = totals[bin] - before;
    return bin;
  }

  DEVICE u64 rank_in_slice() const {
    const Place place = ranks.place(slice.job, threadIdx.x / 2, ordinary);
    return place.rank + (threadIdx.x % 2 == 1 && place.weight != 0);
  }

  DEVICE void settle_survey() {
    ordinary = through()[survey().last_bin - 1];
    if (!has_target()) return;
    Target<Key>& target = own_target();
    target = {last_key<Key>, last_key<Key>, rank_in_slice()};
    const u32 bin = enter_bin(0, survey().last_bin + 1);
    if (bin == survey().last_bin) return;
    target.low = survey().border(bin);
    target.high = min(survey().border(bin + 1) - 1, Key(slice.job.keys.top));
  }

  // Lists the open windows in order, and clears the bins for a round.
  DEVICE Windows open_windows() const {
    const bool is_open = has_open_target();
    if (targets() > 2) reinterpret_cast<u64*>(wanted_bins())[threadIdx.x] = 0;
    __syncthreads();
    clear_bins();
    const Key low = is_open ? own_target().low : 0;
    bool is_lead = is_open;
    for (int t = 0; is_lead && t < threadIdx.x; t++) {
      is_lead = all_targets()[t].low != low || !all_targets()[t].is_open();
    }
    if (has_target()) own_target().is_lead = is_lead;
    if (is_lead && targets() > 2) wanted_bins()[survey().bin(low)] = 1;
    __syncthreads();
    Windows all = {};
    u32 window = 0;
    u64 keys_before = 0;
#pragma unroll 1
    for (int t = 0; t < targets(); t++) {
      const Target<Key>& other = all_targets()[t];
      if (!other.is_lead) continue;
      all.count++;
      all.keys += other.count;
      window += other.low < low;
      keys_before += other.low < low ? other.count : 0;
    }
    all.bin_bits = bit_length(blockDim.x * bins_per_thread) - 1 - bit_length(u32(greater(all.count - 1, 0)));
    if (is_open) own_target().window = window, own_target().keys_before = keys_before;
    if (is_lead) windows()[window] = {low, own_target().high, last_key<Key>, 0};
    __syncthreads();
    return all;
  }

  DEVICE static int bin_shift(Key span, const Windows& all) { return greater(bit_length(span) - all.bin_bits, 0); }

  // One round over this warp's share of the source: counts the windows' keys, copies them, or both.
  template <class Sink>
  DEVICE void refine(const Windows& all, List<Key> source, Share share, bool counts, bool copies,
                     const Sink& sink) const {
    const Reader<Raw> reader(slice);
    const Key hull_low = windows()[0].low, hull_span = windows()[all.count - 1].high - hull_low;
    const bool expects_ties = !copies && all.count <= 2;
    const int lanes = share.warps * warp_size;
    // A list is dealt out key by key, so that a short one still occupies every warp.
    const i64 end = source.keys ? (source.length + warp_size - 1) / warp_size : reader.tiles();
    const int step = source.keys ? share.warps * Batch<Key>::size : share.warps;
#pragma unroll 1
    for (i64 t = share.warp; t < end; t += step) {
      Batch<Key> batch;
      if (source.keys) {
        const i64 first = t * warp_size + lane_index();
        const int ahead = int(lesser(i64(source.length) - first, i64(highest<i32>)));
        const Key* next = source.keys + first;
#pragma unroll
        for (int i = 0; i < batch.size; i++, next += lanes) {
          next = opaque(next);
          batch.keys[i] = i * lanes < ahead ? *next : last_key<Key>;
        }
      } else {
        batch = reader.load(reader.start(t, lane_index()));
      }
      u32 hits = targets() > 2 ? batch.where([&](Key key) { return wanted_bins()[survey().bin(key)] != 0; })
                               : batch.where([=](Key key) { return key - hull_low <= hull_span; });
      while (hits) {
        const Key key = batch.pick(pop_slot(hits));
        u32 times = 1;
        if (expects_ties && __popc(hits) > 2) {
          const u32 same = batch.equal_to(key) & hits;
          times += __popc(same);
          hits ^= same;
        }
        const int which = partition_point(all.count - 1, [&](int at) { return windows()[at].high < key; });
        Window<Key>& window = windows()[which];
        const Key low = window.low, span = window.high - low;
        if (key - low > span) continue;
        if (copies) sink.push(key);
        if (!counts) continue;
        atomicAdd(&bins()[(which << all.bin_bits) + u32((key - low) >> bin_shift(span, all))], times);
        // These only move one way, so a stale value costs no more than a needless atomic.
        if (key < *static_cast<volatile Key*>(&window.least)) atomicMin(&window.least, key);
        if (key > *static_cast<volatile Key*>(&window.most)) atomicMax(&window.most, key);
      }
      if (copies) sink.end_batch();
    }
    __syncthreads();
  }

  DEVICE void settle_round(const Windows& all) const {
    if (!has_open_target()) return;
    Target<Key>& target = own_target();
    const Window<Key> window = windows()[target.window];
    const int shift = bin_shift(window.high - window.low, all);
    const Key low = window.low + (Key(enter_bin(target.window << all.bin_bits, 1 << all.bin_bits)) << shift);
    target.low = max(low, window.least);
    target.high = min(low + min((Key(1) << shift) - 1, window.high - low), window.most);
  }

  // Closes every target with this block alone.
  DEVICE void finish(List<Key> source) const {
    const u32 direct = lesser(u32(most_ranked_directly), blockDim.x), capacity = blockDim.x * listed_per_thread;
    while (true) {
      const Windows all = open_windows();
      if (all.count == 0) return;
      const bool is_last = all.keys <= direct, copies = is_last || (all.keys <= capacity && source.keys != list());
      const SharedList<Key> sink = {is_last ? few() : list(), list_lengths(), u32(all.keys)};
      refine(all, source, Share::of_block(), !is_last, copies, sink);
      if (is_last) return rank_directly(all);
      if (copies) source = {list(), all.keys};
      accumulate_own();
      settle_round(all);
    }
  }

  DEVICE void rank_directly(const Windows& all) const {
    const u32 t = threadIdx.x, count = u32(all.keys);
    Key* sorted = list();
    if (t < count) {
      const Key key = few()[t];
      u32 rank = 0;
#pragma unroll 4
      for (u32 other = 0; other < count; other++) rank += few()[other] < key + (other < t);
      sorted[rank] = key;
    }
    __syncthreads();
    if (!has_open_target()) return;
    Target<Key>& target = own_target();
    target.low = target.high = sorted[lesser(target.keys_before + target.rank, u64(count - 1))];
  }

  DEVICE void answer() const {
    __syncwarp();
    if (!has_target() || threadIdx.x % 2 == 1) return;
    const int which = threadIdx.x / 2;
    const Target<Key>* pair = &own_target();
    ranks.answer(slice.afresh(), which, ranks.place(slice.job, which, ordinary).weight, pair[0].low, pair[1].low);
  }
};

}  // namespace ndfold

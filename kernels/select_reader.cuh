// Streams a slice as keys. A slice is cut into vectors of 16 bytes at the borders of its memory, and a
// warp takes a tile of them at a time, of which each lane holds a batch.
#pragma once

#include "select_job.cuh"
#include "warp.cuh"

namespace ndfold {

// Keys in registers. A set of them is a mask of their slots.
template <class Key>
struct Batch {
  static constexpr int size = 64 / sizeof(Key);
  Key keys[size];

  template <class Test>
  DEVICE u32 where(Test test) const {
    u32 slots = 0;
#pragma unroll
    for (int i = 0; i < size; i++) {
      if (test(keys[i])) slots |= 1u << i;
    }
    return slots;
  }

  DEVICE u32 equal_to(Key wanted) const {
    return where([=](Key key) { return key == wanted; });
  }

  DEVICE Key most() const {
    Key most = keys[0];
#pragma unroll
    for (int i = 1; i < size; i++) most = max(most, keys[i]);
    return most;
  }

  // keys[slot], by a tree of selections: an index that is not constant would move them out of registers.
  template <int First = 0, int Span = size>
  DEVICE Key pick(int slot) const {
    if constexpr (Span == 1) {
      return keys[First];
    } else {
      const Key low = pick<First, Span / 2>(slot), high = pick<First + Span / 2, Span / 2>(slot);
      return slot & Span / 2 ? high : low;
    }
  }
};

// Takes the highest slot out of a set that is not empty.
DEVICE int pop_slot(u32& slots) {
  const int slot = 31 - __clz(slots);
  slots ^= 1u << slot;
  return slot;
}

// Which of the warps that share a slice this is.
struct Share {
  int warp, warps;

  // As one of `parts` blocks.
  DEVICE static Share of_block(int part = 0, int parts = 1) {
    const int per_block = blockDim.x / warp_size;
    return {part * per_block + warp_index(), parts * per_block};
  }
};

template <class Raw>
struct Reader {
  using Key = KeyOf<Raw>;
  using Vector = Pack<Raw, Direct<Raw>::width>;
  static constexpr int width = Direct<Raw>::width;
  static constexpr int depth = Batch<Key>::size / width;  // vectors in a batch
  static constexpr int tile = warp_size * Batch<Key>::size;

  const Slice<Raw>& slice;
  int lead;  // elements of the first vector that lie before the slice

  DEVICE explicit Reader(const Slice<Raw>& slice)
      : slice(slice), lead(slice.job.packed ? -slice.input().to_border(slice.origin[0]) & (width - 1) : 0) {}

  // The position at which a lane's batch of a tile starts, and how far from there a slot lies.
  DEVICE i64 start(i64 tile_number, int lane) const { return tile_number * tile + (lane * width - lead); }
  DEVICE static int reach(int slot) { return (slot & -width) * warp_size + (slot & (width - 1)); }
  DEVICE i64 tiles() const { return u64(slice.job.length + lead + tile - 1) / tile; }

  // Positions outside the slice give last_key. No vector is read that holds none of its elements.
  DEVICE Batch<Key> load(i64 start) const {
    const Job& job = slice.job;
    const int ahead = int(lesser(job.length - start, i64(tile)));
    Vector vectors[depth] = {};
    if (job.packed && job.within.rank == 1) {
      const auto run = slice.input().moved(slice.origin[0] + start);
#pragma unroll
      for (int v = 0; v < depth; v++) vectors[v] = reach(v * width) < ahead ? run.aligned(reach(v * width)) : Vector{};
    } else {
#pragma unroll 1
      for (int v = 0; v < depth; v++) {
        const Vector fetched = reach(v * width) < ahead ? fetch(start + reach(v * width)) : Vector{};
#pragma unroll
        for (int i = 0; i < depth; i++) vectors[i] = i + 1 < depth ? vectors[i + 1] : fetched;
      }
    }
    Batch<Key> batch;
#pragma unroll
    for (int i = 0; i < batch.size; i++) batch.keys[i] = job.keys.key(vectors[i / width][i % width]);
    if (start < 0 || ahead <= reach(batch.size - 1)) {
      const u32 skipped = start < 0 ? u32(-start) : 0, kept = greater(ahead, 0) - skipped;
#pragma unroll
      for (int i = 0; i < batch.size; i++) {
        if (reach(i) - skipped >= kept) batch.keys[i] = last_key<Key>;
      }
    }
    return batch;
  }

  // Calls visit(batch) for this warp's share of the tiles, with all lanes together.
  template <class Visit>
  DEVICE void sweep(Share share, Visit visit) const {
#pragma unroll 1
    for (i64 t = share.warp, end = tiles(); t < end; t += share.warps) visit(load(start(t, lane_index())));
  }

 private:
  // A vector of a slice that is not one run of memory.
  DEVICE Vector fetch(i64 position) const {
    const Job& job = slice.job;
    if (job.packed) return slice.input().aligned(slice.offset(position));
    u64 low = 0, high = 0;
#pragma unroll 1
    for (int i = 0; i < width; i++) {
      const u64 raw = slice.at(lesser(position + i, job.length - 1));
      if constexpr (sizeof(Raw) == 8) {
        low = high;
        high = raw;
      } else {
        constexpr int bits = 8 * sizeof(Raw);
        low = low >> bits | high << (64 - bits);
        high = high >> bits | raw << (64 - bits);
      }
    }
    return {{{u32(low), u32(low >> 32), u32(high), u32(high >> 32)}}};
  }
};

}  // namespace ndfold

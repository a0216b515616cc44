// Sorting in a thread's registers, across a warp's lanes, and in a block's shared memory.
#pragma once

#include "select_job.cuh"
#include "warp.cuh"

namespace ndfold {

// A key and the position it came from, in the halves of one word. Ties order by position.
template <class Word>
struct Entry {
  static constexpr int half = 4 * sizeof(Word);
  Word bits;

  DEVICE static Entry of(u32 key, u64 position) { return {Word(Word(key) << half | Unsigned<half / 8>(position))}; }
  DEVICE static Entry last() { return {highest<Word>}; }
  DEVICE u32 key() const { return bits >> half; }
  DEVICE u32 position() const { return Unsigned<half / 8>(bits); }
  DEVICE bool operator<(Entry other) const { return bits < other.bits; }
};

// The same, for keys or positions of more than 32 bits.
struct alignas(16) WideEntry {
  u64 high, low;

  DEVICE static WideEntry of(u64 key, u64 position) { return {key, position}; }
  DEVICE static WideEntry last() { return {highest<u64>, highest<u64>}; }
  DEVICE u64 key() const { return high; }
  DEVICE u64 position() const { return low; }
  DEVICE bool operator<(WideEntry other) const {
    return (high < other.high) | ((high == other.high) & (low < other.low));
  }
};

// The first place in [0, count) for which `before` is false, or count.
template <class Before>
DEVICE int partition_point(int count, Before before) {
  int low = 0;
  while (low < count) {
    const int middle = (low + count) >> 1;
    if (before(middle)) low = middle + 1;
    else count = middle;
  }
  return low;
}

template <class Item>
DEVICE void order_pair(Item& a, Item& b) {
  const bool swapped = b < a;
  const Item low = swapped ? b : a;
  b = swapped ? a : b;
  a = low;
}

// As a minimum and a maximum, 64-bit words would be compared twice.
DEVICE void order_pair(Entry<u64>& a, Entry<u64>& b) {
  const u64 low = min(a.bits, b.bits);
  b.bits ^= a.bits ^ low;
  a.bits = low;
}

// Batcher's merge of the two sorted halves of every Step-th item in [First, First + Span).
template <int First, int Span, int Step, class Item, int N>
DEVICE void merge_halves(Item (&items)[N]) {
  if constexpr (2 * Step < Span) {
    merge_halves<First, Span, 2 * Step>(items);
    merge_halves<First + Step, Span, 2 * Step>(items);
#pragma unroll
    for (int i = First + Step; i + Step < First + Span; i += 2 * Step) {
      if (i + Step < N) order_pair(items[i], items[i + Step]);
    }
  } else if constexpr (First + Step < N) {
    order_pair(items[First], items[First + Step]);
  }
}

// Sorts up to 32 items. Comparisons with the missing ones, which would be last, drop out.
template <int First = 0, int Span = 32, class Item, int N>
DEVICE void sort_registers(Item (&items)[N]) {
  if constexpr (Span > 1 && First + 1 < N) {
    sort_registers<First, Span / 2>(items);
    sort_registers<First + Span / 2, Span / 2>(items);
    if constexpr (First + Span / 2 < N) merge_halves<First, Span, 1>(items);
  }
}

// Sorts items that rise and then fall, or a rotation of such. N is a power of two, or three times one.
template <class Item, int N, int Stride = N / 2>
DEVICE void sort_bitonic(Item (&items)[N]) {
#pragma unroll
  for (int i = 0; i < N; i++) {
    if (i / Stride % 2 == 0) order_pair(items[i], items[i + Stride]);
  }
  if constexpr (Stride == 3) {
#pragma unroll
    for (int i = 0; i < N; i += 3) {
      order_pair(items[i], items[i + 1]);
      order_pair(items[i + 1], items[i + 2]);
      order_pair(items[i], items[i + 1]);
    }
  } else if constexpr (Stride > 1) {
    sort_bitonic<Item, N, Stride / 2>(items);
  }
}

template <class Item>
DEVICE Item lesser_if(bool wanted, Item own, Item other) {
  if constexpr (is_same<Item, u32>) return wanted ? min(own, other) : max(own, other);  // one instruction
  else return (other < own) == wanted ? other : own;
}

// Merges the sorted items of each group of `lanes` neighbours (a power of two), so that the group's
// first lane holds the least N, the next lane the next N, and so on.
template <class Item, int N>
DEVICE void merge_lanes(Item (&items)[N], int lanes) {
#pragma unroll 1
  for (int half = 1; half < lanes; half *= 2) {
    const bool lower = (lane_index() & half) == 0;
#pragma unroll
    for (int i = 0; i < N / 2; i++) {
      const Item mirror = shuffle_xor(items[N - 1 - i], 2 * half - 1);
      items[N - 1 - i] = lesser_if(lower, items[N - 1 - i], shuffle_xor(items[i], 2 * half - 1));
      items[i] = lesser_if(lower, items[i], mirror);
    }
#pragma unroll 1
    for (int apart = half / 2; apart > 0; apart /= 2) {
#pragma unroll
      for (int i = 0; i < N; i++) {
        items[i] = lesser_if((lane_index() & apart) == 0, items[i], shuffle_xor(items[i], apart));
      }
    }
    sort_bitonic(items);
  }
}

// The entries that a thread of sort_block holds. An odd number keeps threads in different banks.
template <class Item>
constexpr int sorted_per_thread = sizeof(Item) == 16 ? 5 : 11;

// Sorts up to sorted_per_thread * blockDim.x entries of shared memory by merging. The whole block
// calls it, after a barrier, and it ends with one.
template <class Item>
DEVICE void sort_block(Item* items, int count) {
  constexpr int N = sorted_per_thread<Item>;
  const int first = threadIdx.x * N, owned = count - first;
  const auto item_before = [=](int at, int end) { return at < end ? items[at] : Item::last(); };
  const auto put_back = [=](const Item(&own)[N]) {
#pragma unroll
    for (int i = 0; i < N; i++) {
      if (i < owned) items[first + i] = own[i];
    }
  };
  if (owned > 0) {
    Item own[N];
#pragma unroll
    for (int i = 0; i < N; i++) own[i] = i < owned ? items[first + i] : Item::last();
    sort_registers(own);
    put_back(own);
  }
  __syncthreads();
  for (int team = 1; team * N < count; team *= 2) {
    Item own[N] = {};
    if (owned > 0) {
      // Find how many of the results before this thread's come from the left run, and go on from there.
      const int begin = (threadIdx.x & -(2 * team)) * N;
      const int middle = lesser(begin + team * N, count), end = lesser(middle + team * N, count);
      const int earliest = greater(begin, first - (end - middle)), sum = first + middle;
      int left = earliest + partition_point(lesser(first, middle) - earliest, [=](int i) {
                   return !(items[sum - 1 - earliest - i] < items[earliest + i]);
                 });
      Item a = item_before(left, middle), b = item_before(sum - left, end);
#pragma unroll
      for (int i = 0; i < N; i++) {
        const bool from_left = !(b < a);
        own[i] = from_left ? a : b;
        left += from_left;
        const Item next = item_before(from_left ? left : sum + i + 1 - left, from_left ? middle : end);
        a = from_left ? next : a;
        b = from_left ? b : next;
      }
    }
    __syncthreads();
    if (owned > 0) put_back(own);
    __syncthreads();
  }
}

}  // namespace ndfold

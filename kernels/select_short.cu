// Short slices: a few neighbouring lanes sort each one in their registers, N items to a lane. The time
// does not depend on the data, nor much on the number of ranks.
#include "select_ranks.cuh"
#include "select_sort.cuh"

namespace ndfold {

constexpr int short_threads = 128;

struct ShortParams {
  Job job;
  Ranks ranks;     // for short_ranks, and for short_entries if `listed` is 0
  i64 listed;      // how many of the best elements short_entries reports
  i64 lane_shift;  // log2 of the lanes that share a slice
};

// A thread's part in the work on one slice.
template <class Raw, class Item, int N>
struct Team {
  using Key = KeyOf<Raw>;
  int shift, lanes, member;
  i64 number;
  Slice<Raw> slice;
  Item* shelf;  // shared memory, N + 1 items to a member, which keeps members in different banks

  // Threads past the last slice repeat it, since shuffles need them.
  DEVICE Team(const ShortParams& p, Item* shelves)
      : shift(p.lane_shift),
        lanes(1 << shift),
        member(threadIdx.x & (lanes - 1)),
        number((i64(blockIdx.x) * short_threads + threadIdx.x) >> shift),
        slice(p.job, lesser(number, p.job.count - 1)),
        shelf(shelves + (threadIdx.x - member) * (N + 1)) {}

  DEVICE bool is_spare() const { return number != slice.number; }

  // Takes every lanes-th element from start + member, as make(key, position). Those past the end sort last.
  template <class Make>
  DEVICE void load(Item (&items)[N], int start, Make make) const {
    const Job& job = slice.job;
    const int first = start + member, length = int(job.length);
    if (job.within.rank == 1) {
      const int owned = (length - first + lanes - 1) >> shift;
      Raw raw[N];
      slice.load_spaced(raw, first, lanes, owned);
#pragma unroll
      for (int i = 0; i < N; i++) items[i] = make(job.keys.key(raw[i]), first + i * lanes);
      return;
    }
    Item* own = shelf + member * (N + 1);  // registers cannot be indexed by a loop that is not unrolled
#pragma unroll 1
    for (int i = 0, at = first; i < N; i++, at += lanes) {
      own[i] = make(job.keys.key(at < length ? slice.at(at) : Raw(job.keys.worst)), at);
    }
#pragma unroll
    for (int i = 0; i < N; i++) items[i] = own[i];
  }

  // Merges the members' sorted items, and makes them available to sorted().
  DEVICE void publish(Item (&items)[N]) const {
    merge_lanes(items, lanes);
#pragma unroll
    for (int i = 0; i < N; i++) shelf[member * (N + 1) + i] = items[i];
    __syncwarp();
  }

  DEVICE Item sorted(u32 rank) const { return shelf[rank + rank / N]; }
};

// Order statistics of slices that fit the team's registers.
template <class Raw, int N>
__global__ void __launch_bounds__(short_threads, 1) short_ranks(const __grid_constant__ ShortParams p) {
  using Key = KeyOf<Raw>;
  __shared__ Key shelves[short_threads * (N + 1)];
  const Team<Raw, Key, N> team(p, shelves);
  Key keys[N];
  team.load(keys, 0, [](Key key, int) { return key; });
  sort_registers(keys);
  team.publish(keys);
  if (team.is_spare()) return;

  int ordinary = int(p.job.length);
  if (team.sorted(ordinary - 1) == last_key<Key>) {
    ordinary = partition_point(ordinary, [&](int rank) { return team.sorted(rank) != last_key<Key>; });
  }
#pragma unroll 1
  for (int which = team.member; which < p.ranks.count; which += team.lanes) {
    const Place place = p.ranks.place(p.job, which, ordinary);
    const int rank = int(place.rank);
    p.ranks.answer(team.slice, which, place.weight, team.sorted(rank), team.sorted(rank + (place.weight != 0)));
  }
}

// The best elements with their positions, or the first position that holds the value of a rank. If the
// slice does not fit the team's registers, each member keeps its best N, so no more may be asked for.
template <class Raw, int N>
__global__ void __launch_bounds__(short_threads, 1) short_entries(const __grid_constant__ ShortParams p) {
  using Item = If<sizeof(Raw) == 8, WideEntry, Entry<If<sizeof(Raw) == 4, u64, u32>>>;
  __shared__ Item shelves[short_threads * (N + 1)];
  const Team<Raw, Item, N> team(p, shelves);
  Item best[N];
#pragma unroll 1
  for (int start = 0; start < p.job.length; start += N * team.lanes) {
    Item next[N];
    team.load(next, start, [](KeyOf<Raw> key, int at) { return Item::of(key, at); });
    sort_registers(next);
    if (start == 0) {
#pragma unroll
      for (int i = 0; i < N; i++) best[i] = next[i];
    } else {
#pragma unroll
      for (int i = 0; i < N; i++) best[i] = lesser(best[i], next[N - 1 - i]);
      sort_bitonic(best);
    }
  }
  team.publish(best);
  if (team.is_spare()) return;

#pragma unroll 2
  for (int place = team.member; place < p.listed; place += team.lanes) {
    team.slice.report(place, team.sorted(place).position());
  }
  if (p.listed == 0 && team.member == 0) {
    const int rank = int(p.ranks.few[0].offset);
    const auto key = team.sorted(rank).key();
    const int earliest = partition_point(rank, [&](int at) { return team.sorted(at).key() != key; });
    team.slice.report(0, team.sorted(earliest).position());
  }
}

}  // namespace ndfold

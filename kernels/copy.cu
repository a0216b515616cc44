// Copies between two arrays of one shape, with any strides and element types.
#include "index.cuh"
#include "load.cuh"

namespace ndfold {

template <class Input, class To>
struct Copy {
  Input input;
  To* output;
  i64 count;
  Indexer<2, many_axes> offsets;  // in the input, then the output
};

// Each thread moves Loads elements, and loads them all before it stores one.
template <class Input, class To, int Loads>
__global__ void copy_strided(const __grid_constant__ Copy<Input, To> job) {
  const i64 first = i64(blockIdx.x) * blockDim.x * Loads + threadIdx.x;
  typename Input::Value values[Loads];
  i64 targets[Loads];
#pragma unroll
  for (int u = 0; u < Loads; u++) {
    const Offsets<2> at = job.offsets(lesser(first + u * blockDim.x, job.count - 1));
    values[u] = job.input.at(at[0]);
    targets[u] = at[1];
  }
#pragma unroll
  for (int u = 0; u < Loads; u++) {
    if (first + u * blockDim.x < job.count) job.output[targets[u]] = convert<To>(values[u]);
  }
}

}  // namespace ndfold

using namespace ndfold;  // for the names of instances

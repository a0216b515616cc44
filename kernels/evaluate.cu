// Stores an expression in an array that lies in memory as it does. copy.cu serves any other.
#include "computed.cuh"

namespace ndfold {

constexpr int evaluate_threads = 256;

template <class Input>
struct Evaluation {
  Input input;
  typename Input::Value* output;  // aligned to a pack; it may be one of the operands
  i64 count;
};

// Each thread computes Loads packs.
template <class Input, int Loads>
__global__ void __launch_bounds__(evaluate_threads, 1)
    evaluate_dense(const __grid_constant__ Evaluation<Input> job) {
  constexpr int width = Input::width, stride = evaluate_threads * width;
  using Values = typename Input::template Values<width>;
  using Unit = If<sizeof(Values) == 16, uint4, typename Values::Bits>;  // which is stored in one piece
  const i64 first = i64(blockIdx.x) * (stride * Loads) + threadIdx.x * width;
  if (first >= job.count) return;
  const int ahead = int(lesser<i64>(job.count - first, stride * Loads));
  Values values[Loads];
  job.input.moved(first).template spaced<width, true>(stride, u32(ahead + stride - 1) / stride, values);
  auto* output = job.output + first;
#pragma unroll
  for (int u = 0; u < Loads; u++) {
    if (u * stride + width <= ahead) {
      *reinterpret_cast<Unit*>(output + u * stride) = bit_cast<Unit>(values[u].bits);
    } else if (u * stride < ahead) {
#pragma unroll
      for (int i = 0; i < width - 1; i++) {
        if (u * stride + i < ahead) output[u * stride + i] = values[u][i];
      }
    }
  }
}

}  // namespace ndfold

using namespace ndfold;  // for the names of instances

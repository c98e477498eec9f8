// What the common kernel text needs from CUDA C, with no headers.
typedef long long i64;
typedef unsigned long long u64;
#define KERNEL extern "C" __global__ __launch_bounds__(GROUP) void
#define FUNCTION static __device__ __forceinline__
#define GLOBAL
#define UNROLL _Pragma("unroll")
#define SHARED __shared__
#define BARRIER __syncthreads()
#define GROUP_ID ((i64)blockIdx.x)
#define THREAD_ID ((int)threadIdx.x)
#define f32_from_bits(x) __uint_as_float(x)
#define f32_to_bits(x) __float_as_uint(x)
#define f64_from_bits(x) __longlong_as_double((i64)(x))
#define make_complex32 make_float2
#define make_complex64 make_double2
#define leading_zeros(x) __clzll((i64)(x))
#define high_product(a, b) __umul64hi(a, b)

FUNCTION float f16_to_f32(unsigned short half_bits) {
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(half_bits));
    return value;
}

FUNCTION unsigned short f16_from_f32(float value) {
    unsigned short half_bits;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(half_bits) : "f"(value));
    return half_bits;
}

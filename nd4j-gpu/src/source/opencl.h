// What the common kernel text needs from OpenCL C.
#pragma OPENCL FP_CONTRACT OFF
#if HAS_F64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
typedef long i64;
typedef ulong u64;
#define KERNEL __kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
#define FUNCTION static inline
#define GLOBAL __global
#define UNROLL
#define SHARED __local
#define BARRIER barrier(CLK_LOCAL_MEM_FENCE)
#define GROUP_ID ((i64)get_group_id(0))
#define THREAD_ID ((int)get_local_id(0))
#define f32_from_bits(x) as_float(x)
#define f32_to_bits(x) as_uint(x)
#define f64_from_bits(x) as_double(x)
#define make_complex32(re, im) ((float2)(re, im))
#define make_complex64(re, im) ((double2)(re, im))
#define leading_zeros(x) ((int)clz((ulong)(x)))
#define high_product(a, b) mul_hi((ulong)(a), (ulong)(b))

FUNCTION float f16_to_f32(ushort half_bits) {
    return vload_half(0, (const __private half *)&half_bits);
}

FUNCTION ushort f16_from_f32(float value) {
    ushort half_bits;
    vstore_half_rte(value, 0, (__private half *)&half_bits);
    return half_bits;
}

// The few words in which C++ and OpenCL C differ.
#ifndef RAMET_MATH_DIALECT_H
#define RAMET_MATH_DIALECT_H

#ifdef __OPENCL_C_VERSION__

#pragma OPENCL FP_CONTRACT OFF
#if RAMET_HAS_DOUBLE
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

#define RAMET_SHARED_BEGIN
#define RAMET_SHARED_END
#define RAMET_FUNCTION static inline
#define RAMET_GLOBAL __global
#define RAMET_LOCAL __local
#define RAMET_TABLE static __constant

typedef uchar u8;
typedef ushort u16;
typedef uint u32;
typedef ulong u64;
typedef signed char i8;
typedef short i16;
typedef int i32;
typedef long i64;

RAMET_FUNCTION u32 float_bits(float x) { return as_uint(x); }
RAMET_FUNCTION float float_from_bits(u32 bits) { return as_float(bits); }
RAMET_FUNCTION i64 round_to_even(float x) { return convert_long_rte(x); }
RAMET_FUNCTION i32 leading_zeros(u64 x) { return (i32)clz(x); }
#if RAMET_HAS_DOUBLE
RAMET_FUNCTION u64 double_bits(double x) { return as_ulong(x); }
RAMET_FUNCTION double double_from_bits(u64 bits) { return as_double(bits); }
#endif

#else

#include <bit>
#include <cmath>

#include "common/integers.h"

#define RAMET_HAS_DOUBLE 1
#define RAMET_SHARED_BEGIN namespace ramet {
#define RAMET_SHARED_END }
#define RAMET_FUNCTION [[gnu::always_inline]] inline
#define RAMET_GLOBAL
#define RAMET_LOCAL
#define RAMET_TABLE inline constexpr

namespace ramet {
using std::fabs;
using std::sqrt;

RAMET_FUNCTION u32 float_bits(float x) { return std::bit_cast<u32>(x); }
RAMET_FUNCTION float float_from_bits(u32 bits) { return std::bit_cast<float>(bits); }
RAMET_FUNCTION i64 round_to_even(float x) { return std::llrint(x); }
RAMET_FUNCTION i32 leading_zeros(u64 x) { return std::countl_zero(x); }
RAMET_FUNCTION u64 double_bits(double x) { return std::bit_cast<u64>(x); }
RAMET_FUNCTION double double_from_bits(u64 bits) { return std::bit_cast<double>(bits); }
}  // namespace ramet

#endif

#endif

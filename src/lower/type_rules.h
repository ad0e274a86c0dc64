// Which element types each instruction takes on each chip.
#pragma once

#include "lower/registers.h"

namespace belay::lower {

// A set of element types.
class Types {
 public:
  constexpr Types(std::initializer_list<Type> types) {
    for (const Type type : types) bits_ |= 1U << Index(type);
  }
  constexpr Types operator|(Types other) const {
    other.bits_ |= bits_;
    return other;
  }
  constexpr bool Has(Type type) const { return (bits_ >> Index(type) & 1) != 0; }

 private:
  uint32_t bits_ = 0;
};

constexpr Types kReals = {Type::kHalf, Type::kFloat};
constexpr Types kNumbers = kReals | Types{Type::kInt16, Type::kInt32};
constexpr Types kWords = kNumbers | Types{Type::kUint16, Type::kUint32, Type::kBfloat16};
constexpr Types kBytes = {Type::kInt8, Type::kUint8};

// Reports a type that the instruction does not take on A2 and A3; the 950 takes more.
void CheckType(Core& core, Type type, Types on_2201);
// The same for the arithmetic that both APIs share; also fails by name if belay lacks it.
void CheckArithmetic(Core& core, Op op, Type type);
void CheckConversion(Core& core, Type to, Type from, Rounding rounding);

}  // namespace belay::lower

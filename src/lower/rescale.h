// Quantisation, its inverse and the end of a norm: a conversion, a few steps with factors, and another conversion.
#pragma once

#include "compute/shortcuts.h"
#include "lower/operands.h"

namespace belay::lower {

// `steps` issues the instructions that take `src` through `ops` with the factors, to `dst`. One pass may stand for
// them.
template <typename Steps>
void Rescale(Pieces& pieces, Pipe pipe, const Operand& dst, const Operand& src,
             std::span<const std::pair<Op, Operand>> factors, Steps steps) {
  Instruction pass(Op::kConvert, pipe, dst, src);
  compute::ScalingForm form = {dst.type, src.type, factors[0].second.type};
  bool may = MayStream(dst, src);
  for (const auto& [op, factor] : factors) {
    form.ops[form.steps++] = op;
    pass.Read(factor);
    may = may && Apart(dst, factor);
  }
  pass.kernel = compute::FindScaling(form);
  pieces.Abridge(may && pass.kernel != nullptr, steps, [&] { pieces.JoinAndIssue(pass); });
}

}  // namespace belay::lower

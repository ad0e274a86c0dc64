// All that an operator's host code takes from the vendor's toolkit. It is one header so that one precompiled copy
// serves every project.
#pragma once

// Projects rely on the vendor's headers for these.
#include <algorithm>
#include <array>
#include <cinttypes>
#include <cmath>
#include <functional>
#include <iostream>
#include <limits>
#include <numeric>
#include <set>
#include <unordered_map>
#include <unordered_set>

#include "belay/op/definition.h"
#include "belay/op/utilities.h"
#include "securec.h"

namespace ge {

// A node of a graph. Only a graph's compiler calls the functions that take one.
class Operator;

}  // namespace ge

namespace optiling {

using OP_CHECK_FUNC = ge::graphStatus (*)(const ge::Operator&, ge::AscendString&);
using PARAM_GENERALIZE_FUNC = ge::graphStatus (*)(const ge::Operator&, const ge::AscendString&, ge::AscendString&);

}  // namespace optiling

#pragma once

#include "belay/op/context_builder.h"
#include "belay/op/host.h"

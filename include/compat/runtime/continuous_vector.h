#pragma once

#include "belay/op/host.h"

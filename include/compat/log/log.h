// The log of an operator's host code. The first argument names the operator, and a message here gives the line instead.
#pragma once

#include "belay/op/host.h"

#ifndef likely
#define likely(x) __builtin_expect(!!(x), 1)
#define unlikely(x) __builtin_expect(!!(x), 0)
#endif

#define BELAY_LOG(level, who, ...)                                                        \
  do {                                                                                    \
    static_cast<void>(sizeof(who));                                                       \
    if (::belay::op::Logs(::belay::op::LogLevel::level))                                  \
      ::belay::op::Log(::belay::op::LogLevel::level, __FILE__, __LINE__, "" __VA_ARGS__); \
  } while (false)
#define OP_LOGD(...) BELAY_LOG(kDebug, __VA_ARGS__)
#define OP_LOGI(...) BELAY_LOG(kInfo, __VA_ARGS__)
#define OP_LOGW(...) BELAY_LOG(kWarning, __VA_ARGS__)
#define OP_LOGE(...) BELAY_LOG(kError, __VA_ARGS__)
#define OP_LOGE_WITHOUT_REPORT(...) OP_LOGE(__VA_ARGS__)
#define ASC_CPU_LOG_DEBUG(...) OP_LOGD("", __VA_ARGS__)
#define ASC_CPU_LOG_INFO(...) OP_LOGI("", __VA_ARGS__)
#define ASC_CPU_LOG_WARNING(...) OP_LOGW("", __VA_ARGS__)
#define ASC_CPU_LOG_ERROR(...) OP_LOGE("", __VA_ARGS__)

#define OP_CHECK_IF(condition, log, action) \
  do {                                      \
    if (condition) {                        \
      log;                                  \
      action;                               \
    }                                       \
  } while (false)
#define OP_CHECK_NULL_WITH_CONTEXT(context, pointer) \
  OP_CHECK_IF((pointer) == nullptr, OP_LOGE(context, "%s is null", #pointer), return ::ge::GRAPH_FAILED)

// These take what is wrong, what it is, and what it should be or why.
#define BELAY_INVALID(what, who, ...) OP_LOGE(who, "invalid " what ": %s", ::belay::op::JoinForLog(__VA_ARGS__).c_str())
#define OP_LOGE_FOR_INVALID_SHAPE(...) BELAY_INVALID("shape", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPE_WITH_REASON(...) BELAY_INVALID("shape", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPES_WITH_REASON(...) BELAY_INVALID("shape", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPEDIM(...) BELAY_INVALID("rank", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPEDIM_WITH_REASON(...) BELAY_INVALID("rank", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPEDIMS_WITH_REASON(...) BELAY_INVALID("rank", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPESIZE(...) BELAY_INVALID("size", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPESIZE_WITH_REASON(...) BELAY_INVALID("size", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPESIZES_WITH_REASON(...) BELAY_INVALID("size", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_FORMAT(...) BELAY_INVALID("format", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_FORMAT_WITH_REASON(...) BELAY_INVALID("format", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_FORMATS_WITH_REASON(...) BELAY_INVALID("format", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_DTYPE(...) BELAY_INVALID("type", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_DTYPE_WITH_REASON(...) BELAY_INVALID("type", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_DTYPES_WITH_REASON(...) BELAY_INVALID("type", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_TENSORNUM(...) BELAY_INVALID("number of tensors", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_TENSORNUMS_WITH_REASON(...) BELAY_INVALID("number of tensors", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_VALUE(...) BELAY_INVALID("value", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_VALUE_WITH_REASON(...) BELAY_INVALID("value", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_VALUES_WITH_REASON(...) BELAY_INVALID("value", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_LISTSIZE(...) BELAY_INVALID("length", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_LISTSIZE_WITH_REASON(...) BELAY_INVALID("length", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_STRIDE(...) BELAY_INVALID("stride", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_ARGUMENT_WITH_REASON(...) BELAY_INVALID("argument", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_ATTR(...) BELAY_INVALID("attribute", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_ATTR_SIZE(...) BELAY_INVALID("length", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_INPUT(...) BELAY_INVALID("input", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_INPUT_SHAPE(...) BELAY_INVALID("shape", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_INPUT_SHAPESIZE(...) BELAY_INVALID("size", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_INPUT_FORMAT(...) BELAY_INVALID("format", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_INPUT_DTYPE(...) BELAY_INVALID("type", __VA_ARGS__)

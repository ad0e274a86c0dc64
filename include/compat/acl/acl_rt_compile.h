// Compiles kernels while a program runs. It is also valid C.
#pragma once

#include "acl/acl.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef void* aclrtcProg;

enum {
  ACL_ERROR_RTC_INVALID_PROG = 176000,
  ACL_ERROR_RTC_INVALID_INPUT,
  ACL_ERROR_RTC_INVALID_OPTION,
  ACL_ERROR_RTC_COMPILATION,
  ACL_ERROR_RTC_LINKING,
  ACL_ERROR_RTC_NO_NAME_EXPR_AFTER_COMPILATION,
  ACL_ERROR_RTC_NO_LOWERED_NAMES_BEFORE_COMPILATION,
  ACL_ERROR_RTC_NAME_EXPR_NOT_VALID,
  ACL_ERROR_RTC_PROG_CREATION_FAILURE = 276000,
  ACL_ERROR_RTC_OUT_OF_MEMORY,
  ACL_ERROR_RTC_FAILURE = 576000,
};

aclError aclrtcCreateProg(aclrtcProg* prog, const char* src, const char* name, int numHeaders, const char** headers,
                          const char** includeNames);
aclError aclrtcDestroyProg(aclrtcProg* prog);
aclError aclrtcAddNameExpr(aclrtcProg prog, const char* nameExpression);
aclError aclrtcCompileProg(aclrtcProg prog, int numOptions, const char** options);
aclError aclrtcGetCompileLogSize(aclrtcProg prog, size_t* logSizeRet);
aclError aclrtcGetCompileLog(aclrtcProg prog, char* log);
aclError aclrtcGetBinDataSize(aclrtcProg prog, size_t* binDataSizeRet);
aclError aclrtcGetBinData(aclrtcProg prog, char* binData);
aclError aclrtcGetLoweredName(aclrtcProg prog, const char* nameExpression, const char** loweredName);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

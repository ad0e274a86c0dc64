// Python's values as a kernel's arguments. Arrays stay where they are.
#pragma once

#include <forward_list>
#include <vector>

#include "belay/isa/exports.h"
#include "machine/loans.h"
#include "python.h"

namespace belay::python {

// Names an argument in messages.
struct Role {
  const std::string& function;
  const std::string& parameter;
};

// Holds the memory of an array, by the buffer protocol or DLPack.
class Array {
 public:
  // Raises unless it is a contiguous array in the host's memory.
  Array(PyObject* object, Role role, bool writable);
  Array(const Array&) = delete;
  ~Array() { PyBuffer_Release(&view_); }

  void* data() const { return data_; }
  size_t bytes() const { return bytes_; }
  Range range() const { return {reinterpret_cast<uint64_t>(data_), reinterpret_cast<uint64_t>(data_) + bytes_}; }
  // As numpy names it.
  const std::string& element() const { return element_; }

 private:
  Array() = default;
  bool TakeBuffer(PyObject* object, Role role);
  bool TakeTensor(PyObject* object, Role role);

  Py_buffer view_ = {};
  Object tensor_;
  void* data_ = nullptr;
  size_t bytes_ = 0;
  size_t element_bytes_ = 1;
  std::string element_;

  friend class Arguments;
};

class Arguments {
 public:
  // Raises if the value does not suit the type.
  void Add(PyObject* value, const ValueType& type, Role role);

  void* const* addresses() const { return addresses_.data(); }
  std::vector<machine::Loan> TakeLoans() { return std::move(loans_); }

 private:
  uint64_t Lend(PyObject* value, const ValueType& type, Role role);

  std::forward_list<Array> arrays_;
  std::forward_list<uint64_t> words_;
  std::vector<std::vector<std::max_align_t>> structs_;
  std::vector<void*> addresses_;
  std::vector<machine::Loan> loans_;
};

// As C++ spells it.
std::string TypeName(const ValueType& type);
std::string Demangle(const char* name);

}  // namespace belay::python

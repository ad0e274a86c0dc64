// Owned references, and Python's exceptions as C++'s.
#pragma once

#include <Python.h>
#include <fmt/format.h>

#include <memory>
#include <string>

namespace belay::python {

// Thrown once the interpreter's exception is set.
struct Raised {};

template <typename... Args>
[[noreturn]] void Raise(PyObject* type, fmt::format_string<Args...> text, Args&&... args) {
  PyErr_Format(type, "%s", fmt::format(text, std::forward<Args>(args)...).c_str());
  throw Raised();
}

struct Release {
  void operator()(PyObject* object) const { Py_DECREF(object); }
};
using Object = std::unique_ptr<PyObject, Release>;

inline Object Own(PyObject* result) {
  if (result == nullptr) throw Raised();
  return Object(result);
}

// Source lines may be in any encoding.
inline Object Decode(std::string_view text) { return Own(PyUnicode_DecodeUTF8(text.data(), text.size(), "replace")); }

inline std::string Text(PyObject* object) {
  const Object text = Own(PyObject_Str(object));
  const char* bytes = PyUnicode_AsUTF8AndSize(text.get(), nullptr);
  if (bytes == nullptr) throw Raised();
  return bytes;
}

inline std::string TypeName(PyObject* object) { return Text(Own(PyType_GetName(Py_TYPE(object))).get()); }

}  // namespace belay::python

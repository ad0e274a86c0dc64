// belay._native; see _native.pyi. Its objects are capsules, which the package wraps.
#include <sstream>

#include "arguments.h"
#include "belay/isa/launch.h"
#include "runtime/caller.h"

namespace belay::python {
namespace {

using runtime::Caller;
using Rules = std::shared_ptr<const Caller::Rules>;

struct Function {
  Export exported;
  std::string name;
  std::vector<std::string> parameters;
};

// The span of a Caller, with the arrays that it has lent.
class Scope {
 public:
  Arguments arguments;

  Scope() = default;
  Scope(const Scope&) = delete;
  ~Scope() {
    if (open_) caller_->End();
    for (PyObject* part : interruption_) Py_XDECREF(part);
  }

  void Begin(const Rules& rules, bool can_unwind, bool profiles = false) {
    caller_ = Caller::Begin({rules, arguments.TakeLoans(), [this] { return IsInterrupted(); }, can_unwind, profiles});
    open_ = true;
  }

  Caller& caller() const { return *caller_; }

  // Runs the last of the work without the interpreter's lock. Returns the findings, or raises what a signal's handler
  // did.
  template <typename Work>
  Object End(Work work) {
    open_ = false;
    std::string failure;
    PyThreadState* const thread = PyEval_SaveThread();
    try {
      work();
    } catch (const Caller::Failed&) {
    } catch (const std::exception& error) {
      failure = error.what();
    }
    const Caller::Verdict verdict = caller_->End();
    PyEval_RestoreThread(thread);
    if (const auto [type, value, traceback] = std::exchange(interruption_, {}); type != nullptr) {
      PyErr_Restore(type, value, traceback);
      throw Raised();
    }
    if (!failure.empty()) throw std::runtime_error(failure);
    if (verdict.json.empty()) return Object(Py_NewRef(Py_None));
    const Object texts = Own(PyList_New(0));
    for (const std::string& text : verdict.texts) {
      PyList_Append(texts.get(), Decode(text).get());
    }
    return Own(Py_BuildValue("sO", verdict.json.c_str(), texts.get()));
  }

 private:
  bool IsInterrupted() {
    const PyGILState_STATE state = PyGILState_Ensure();
    if (PyErr_CheckSignals() != 0) PyErr_Fetch(&interruption_[0], &interruption_[1], &interruption_[2]);
    PyGILState_Release(state);
    return interruption_[0] != nullptr;
  }

  std::shared_ptr<Caller> caller_;
  bool open_ = false;
  std::array<PyObject*, 3> interruption_ = {};
};

template <typename T>
T& Unwrap(PyObject* capsule) {
  void* value = PyCapsule_GetPointer(capsule, typeid(T).name());
  if (value == nullptr) throw Raised();
  return *static_cast<T*>(value);
}

template <typename T>
Object Wrap(std::unique_ptr<T> value) {
  return Own(PyCapsule_New(value.release(), typeid(T).name(), [](PyObject* capsule) { delete &Unwrap<T>(capsule); }));
}

template <typename... Outputs>
void Parse(PyObject* arguments, const char* format, Outputs... outputs) {
  if (PyArg_ParseTuple(arguments, format, outputs...) == 0) throw Raised();
}

Object Describe(const Export& exported) {
  std::string scope = Demangle(exported.scope);
  scope.erase(scope.rfind(':') + 1);
  auto function = std::make_unique<Function>(Function{exported, scope + exported.name});
  const Object parameters = Own(PyList_New(0));
  std::istringstream names(exported.parameter_names);
  for (uint32_t i = 0; i < exported.count; ++i) {
    std::string& name = function->parameters.emplace_back("?");
    names >> name;
    if (name == "?") name = fmt::format("arg{}", i);
    const std::string type = TypeName(exported.parameters[i]);
    const bool is_struct = exported.parameters[i].form == ValueType::Form::kOpaque;
    PyList_Append(parameters.get(),
                  Own(Py_BuildValue("ssO", name.c_str(), type.c_str(), is_struct ? Py_True : Py_False)).get());
  }
  const std::string name = function->name;
  const Object handle = exported.function != nullptr ? Wrap(std::move(function)) : Object(Py_NewRef(Py_None));
  return Own(Py_BuildValue("ssOO", name.c_str(), exported.parameter_names, parameters.get(), handle.get()));
}

Object Load(PyObject* arguments) {
  const char* path = nullptr;
  Parse(arguments, "y", &path);
  Object all = Own(PyList_New(0));
  for (const Export& exported : runtime::LoadExports(path)) PyList_Append(all.get(), Describe(exported).get());
  return all;
}

Object MakeRules(PyObject* arguments) {
  int check = 0;
  int strict = 0;
  const char* suppress = nullptr;
  Parse(arguments, "ppy", &check, &strict, &suppress);
  return Wrap(std::make_unique<Rules>(Caller::MakeRules(check != 0, strict != 0, suppress)));
}

void Convert(const Function& function, PyObject* values, Arguments& arguments) {
  const uint32_t count = function.exported.count;
  if (PyTuple_Size(values) != count) {
    Raise(PyExc_TypeError, "{}({}) takes {} argument{}, not {}", function.name, fmt::join(function.parameters, ", "),
          count, count == 1 ? "" : "s", PyTuple_Size(values));
  }
  for (uint32_t i = 0; i < count; ++i) {
    arguments.Add(PyTuple_GetItem(values, i), function.exported.parameters[i], {function.name, function.parameters[i]});
  }
}

Object Launch(PyObject* arguments) {
  PyObject* handle = nullptr;
  PyObject* rules = nullptr;
  long long blocks = 0;
  PyObject* values = nullptr;
  Parse(arguments, "OOLO!", &handle, &rules, &blocks, &PyTuple_Type, &values);
  const Function& kernel = Unwrap<Function>(handle);
  Scope scope;
  Convert(kernel, values, scope.arguments);
  std::vector<std::byte> unused(kernel.exported.result_bytes);
  scope.Begin(Unwrap<Rules>(rules), true);
  return scope.End([&] {
    const ConfigureLaunch configuration(blocks);
    kernel.exported.call(kernel.exported.function, scope.arguments.addresses(), unused.data());
  });
}

Object Evaluate(PyObject* arguments) {
  PyObject* handle = nullptr;
  PyObject* values = nullptr;
  Parse(arguments, "OO!", &handle, &PyTuple_Type, &values);
  const Export& function = Unwrap<Function>(handle).exported;
  Arguments converted;
  Convert(Unwrap<Function>(handle), values, converted);
  std::vector<char> room(2 * size_t{function.result_bytes});
  const uint64_t alignment = function.result_bytes & -function.result_bytes;
  auto* result = reinterpret_cast<char*>(RoundUp(reinterpret_cast<uintptr_t>(room.data()), alignment));
  function.call(function.function, converted.addresses(), result);
  return Own(PyByteArray_FromStringAndSize(result, function.result_bytes));
}

Object Enter(PyObject* arguments) {
  PyObject* rules = nullptr;
  PyObject* arrays = nullptr;
  int profiles = 0;
  Parse(arguments, "OO!p", &rules, &PyDict_Type, &arrays, &profiles);
  auto scope = std::make_unique<Scope>();
  PyObject* name = nullptr;
  PyObject* array = nullptr;
  for (Py_ssize_t at = 0; PyDict_Next(arrays, &at, &name, &array) != 0;) {
    scope->arguments.Add(array, DescribeType<void*>(), {"checked", Text(name)});
  }
  scope->Begin(Unwrap<Rules>(rules), false, profiles != 0);
  return Wrap(std::move(scope));
}

Object Leave(PyObject* arguments) {
  PyObject* scope = nullptr;
  Parse(arguments, "O", &scope);
  return Unwrap<Scope>(scope).End([] {});
}

Object WriteProfile(PyObject* arguments) {
  PyObject* scope = nullptr;
  const char* folder = nullptr;
  Parse(arguments, "Oy", &scope, &folder);
  const auto [json, text] = Unwrap<Scope>(scope).caller().WriteProfile(folder);
  return Own(Py_BuildValue("sO", json.c_str(), Decode(text).get()));
}

template <Object (*kBody)(PyObject*)>
constexpr PyMethodDef Method(const char* name) {
  const PyCFunction guarded = [](PyObject* /*module*/, PyObject* arguments) -> PyObject* {
    try {
      return kBody(arguments).release();
    } catch (const Raised&) {
      return nullptr;
    } catch (const std::exception& error) {
      return PyErr_Format(PyExc_OSError, "%s", error.what());
    }
  };
  return {name, guarded, METH_VARARGS};
}

std::array methods = {Method<Load>("load"),
                      Method<MakeRules>("rules"),
                      Method<Launch>("launch"),
                      Method<Evaluate>("evaluate"),
                      Method<Enter>("enter"),
                      Method<Leave>("leave"),
                      Method<WriteProfile>("write_profile"),
                      PyMethodDef{}};

PyModuleDef definition = {PyModuleDef_HEAD_INIT, "belay._native", nullptr, -1, methods.data()};

}  // namespace
}  // namespace belay::python

PyMODINIT_FUNC PyInit__native() { return PyModule_Create(&belay::python::definition); }

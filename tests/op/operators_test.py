"""Operator projects, called by belay op, by their aclnn functions, and from unit tests. numpy is the reference."""

import os
import shutil
import unittest
import unittest.mock

import harness
import ml_dtypes
import numpy as np

EXAMPLE = harness.ROOT / "examples/scaled_add"
HERE = harness.ROOT / "tests/op"
PROJECT = HERE / "project"
GTEST = ("-lgtest_main", "-lgtest")


class Case(harness.Case):
    def op(self, project, *options, **inputs):
        for name, arrays in inputs.items():
            for index, array in enumerate(arrays if isinstance(arrays, list) else [arrays]):
                np.save(self.folder / f"{name}{index}.npy", array)
                options += ("--input", f"{name}={name}{index}.npy")
        return self.belay("op", "-O0", "--strict", "--report", "report.json", project, *options, "-o", "out")

    def output(self, name):
        return np.load(self.folder / "out" / f"{name}.npy")


class Example(Case):
    def test_any_shape_and_type_gives_numpys_result(self):
        random = np.random.default_rng(7)
        cases = [(np.float32, ()), (np.float32, (0, 3)), (np.float32, (37, 271)), (ml_dtypes.bfloat16, (700, 701))]
        for dtype, shape in cases:
            x1, x2 = (np.asarray(random.standard_normal(shape)).astype(dtype) for _ in range(2))
            self.expect(self.op(EXAMPLE, "--attr", "alpha=-0.5", x1=x1, x2=x2), 0)
            wanted = (x1.astype(np.float32) - x2.astype(np.float32) / 2).astype(dtype)
            self.assertEqual(self.output("y").shape, shape)
            self.assertEqual(self.output("y").tobytes(), wanted.tobytes())

    def test_a_format_that_only_names_axes_passes_for_nd(self):
        x = np.ones((1, 2, 3, 4), np.float32)
        self.expect(self.op(EXAMPLE, "--format", "x1=NCHW", x1=x, x2=x), 0)
        np.testing.assert_array_equal(self.output("y"), 2 * x)

    def test_files_of_any_version_order_and_byte_order(self):
        x = np.arange(3 * 5 * 7, dtype=np.float32).reshape(3, 5, 7)
        for version, array in [
            ((1, 0), np.asfortranarray(x)),
            ((2, 0), x.astype(">f4")),
            ((3, 0), x.astype(">f4", "F")),
        ]:
            with open(self.folder / "输入 1.npy", "wb") as file:
                np.lib.format.write_array(file, array, version)
            self.expect(self.op(EXAMPLE, "--input", "x1=输入 1.npy", x2=x), 0)
            np.testing.assert_array_equal(self.output("y"), 2 * x)

    def test_a_damaged_file_is_refused(self):
        x = np.ones(40, np.float32)
        np.save(self.folder / "good.npy", x)
        good = (self.folder / "good.npy").read_bytes()
        np.save(self.folder / "text.npy", np.array(["a"]))
        np.save(self.folder / "records.npy", np.zeros(2, [("f4", "f4")]))
        damaged = [good[:cut] for cut in (0, 7, 9, 40, len(good) - 1)]
        damaged += [
            good.replace(b"(40,), }" + 24 * b" ", shape.ljust(32))
            for shape in (b"(-1,)}", b"(9999999999,9999999999)}", b"(999999999999,)}")
        ]
        for name in [self.write(f"{i}.npy", content) for i, content in enumerate(damaged)] + [
            "text.npy",
            "records.npy",
        ]:
            self.expect(self.op(EXAMPLE, "--input", f"x1={name}", x2=x), 64, f"cannot read {name}")
        self.assertFalse((self.folder / "out").exists())

    def test_a_wrong_call_lists_what_the_operator_takes(self):
        x = np.ones(4, np.float32)
        for options, inputs, phrase in [
            ((), {"x1": x}, "the input x2 is missing"),
            ((), {"x1": x, "x3": x}, "no input named 'x3'"),
            ((), {"x1": x, "x2": [x, x]}, "x2 is given twice"),
            ((), {"x1": x, "x2": x.astype(np.float16)}, "no variant for float32 x1, float16 x2"),
            ((), {"x1": x, "x2": x[:3]}, "must have one shape"),
            (("--attr", "alpha=big"), {"x1": x, "x2": x}, "'big' is not a float"),
            (("--output", "y=int8"), {"x1": x, "x2": x}, "int8 y"),
            (("--format", "y=FRACTAL_NZ"), {"x1": x, "x2": x}, "y in FRACTAL_NZ"),
        ]:
            self.expect(self.op(EXAMPLE, *options, **inputs), 64, phrase, "ScaledAdd takes", "bfloat16", "alpha")
        self.expect(self.belay("op", "-O0", EXAMPLE), 0, "--attr   alpha            float, by default '1'")
        self.expect(self.belay("op", self.folder), 64, "not an operator project")
        self.expect(
            self.belay("op", "-O0", "--soc", "Ascend950", PROJECT, "--name", "Probe", "-o", "out"),
            64,
            "only for ascend910b",
        )

    def test_an_input_is_never_overwritten(self):
        self.expect(self.op(EXAMPLE, x1=np.ones(4, np.float32), x2=np.ones(4, np.float32)), 0)
        self.expect(self.op(EXAMPLE, "--input", "x1=out/y.npy", x2=np.ones(4, np.float32)), 64, "would be overwritten")
        np.testing.assert_array_equal(self.output("y"), [2, 2, 2, 2])

    def test_a_fault_between_tiling_and_kernel_is_found_at_the_kernels_line(self):
        copy = shutil.copytree(EXAMPLE, self.folder / "it's 算子")
        tiling = copy / "op_host/scaled_add_tiling.cpp"
        tiling.write_text(tiling.read_text().replace("shape.GetShapeSize()", "shape.GetShapeSize() + 64"))
        self.expect(
            self.op(copy, x1=np.ones(64, np.float32), x2=np.ones(64, np.float32)), 66, "of input x1 (256 bytes)"
        )
        finding = self.findings()[0]
        self.assertEqual(finding["kind"], "out-of-bounds")
        kernel = copy / "op_kernel/scaled_add.cpp"
        self.assertEqual((self.folder / finding["file"]).resolve(), kernel.resolve())
        self.assertIn("DataCopyPad(x1_tile", kernel.read_text().splitlines()[finding["line"] - 1])

    def test_its_caller(self):
        result = self.belay("run", "-O0", "--strict", "--op", EXAMPLE, EXAMPLE / "examples/call_scaled_add.cpp")
        self.expect(result, 0, "elements are right")

    def test_its_unit_test(self):
        result = self.belay("run", "-O0", "--strict", EXAMPLE / "tests/ut/op_kernel/test_scaled_add.cpp", *GTEST)
        self.expect(result, 0, "[  PASSED  ] 1 test")


class Project(Case):
    def probe(self, *attributes, dtype=np.float32, **more):
        options = [word for attribute in attributes for word in ("--attr", attribute)]
        inputs = {"parts": [np.zeros(4, dtype), np.arange(10, 14, dtype=dtype)], "picks": np.array([0, 1, 2])} | more
        return self.op(PROJECT, "--name", "Probe", "--output", "seen=7", *options, **inputs)

    def test_lists_optional_inputs_and_attributes_reach_the_kernel(self):
        self.expect(self.probe("key=1"), 0)
        np.testing.assert_array_equal(self.output("seen"), [2, 12, -1, 0.25, 43, 1, 32])
        attributes = ("key=2", "flag=false", "scale=1e1", "word=a=b", "steps=[4, -9]")
        self.expect(self.probe(*attributes, dtype=np.int16, bias=np.float32(5)), 0)
        np.testing.assert_array_equal(self.output("seen"), [2, 12, 5, -10, 25, 2, 16])

    def test_the_workspace_ends_where_the_tiling_said(self):
        self.expect(self.probe("key=3"), 66, "of the workspace")

    def test_a_key_without_a_branch_is_noticed(self):
        self.expect(self.probe("key=9"), 66, "hold only data that nothing has written", "the tiling key is 9")

    def test_what_is_missing_is_asked_for(self):
        self.expect(self.probe(), 64, "the attribute key is missing")
        self.expect(self.probe("key=1", picks=np.array([0])), 64, "picks has 1 elements", "picks int64[1]")
        self.expect(self.op(PROJECT), 64, "Positives, Probe, Tally; choose one with --name")
        self.expect(self.op(PROJECT, "--name", "Positives", x=np.int32([1])), 64, "does not infer the shape of total")

    def test_outputs_in_place_with_a_first_value_and_with_a_computed_shape(self):
        x = np.random.default_rng(1).integers(-9, 9, 50, np.int32)
        self.expect(self.op(PROJECT, "--name", "Positives", "--output", "total=int32:[]", x=x), 0)
        np.testing.assert_array_equal(self.output("y"), x[x > 0])
        np.testing.assert_array_equal(self.output("x"), np.minimum(x, 0))
        self.assertEqual(self.output("total").tolist(), np.sum(x > 0) - 7)

    def test_the_rest_of_a_definition(self):
        tally, x = ("--name", "Tally", "--attr", "table=[[], [0, 9]]"), np.int32([0, 8])
        with unittest.mock.patch.dict(os.environ, ASCEND_GLOBAL_LOG_LEVEL="1"):
            result = self.expect(self.op(PROJECT, *tally, "--output", "y=3", x=x), 0, "digits 29", "3 outputs")
        self.assertNotIn("for debugging", result.stderr)
        self.assertEqual(self.output("y").tobytes(), np.int32([201512, 29, 8]).tobytes())
        self.expect(self.op(PROJECT, *tally, "--output", "y=0", x=x), 66, "of output y (0 bytes)")
        self.expect(self.op(PROJECT, *tally, "--output", "y=3", "--format", "x=NC", x=x), 64, "x in NC")

    def test_tiling_with_a_context_of_ones_own(self):
        self.write("values.bin", np.int32([11, 12]).tobytes())
        self.expect(self.belay("cc", "-O0", "--op", PROJECT, "-shared", "-o", "libtiling.so"), 0)
        self.expect(self.belay("run", "-O0", HERE / "tiler.cpp"), 0, "needs 4 inputs", "a second attribute named twice")

    def test_aclnn_functions(self):
        self.expect(self.belay("cc", "-O0", "--op", PROJECT, HERE / "caller.cpp", *GTEST, "-o", "caller"), 0)
        result = self.execute("./caller", BELAY_REPORT="report.json")
        self.expect(result, 66, "[  PASSED  ] 3 tests", "asked for 16777248", "already served", "not contiguous")
        self.assertEqual([finding["kind"] for finding in self.findings()], 3 * ["operand"])

    def test_a_unit_test_with_the_real_tiling(self):
        sources = (
            HERE / "unit.cpp",
            PROJECT / "op_kernel/probe.cpp",
            "-DDTYPE_PARTS=float",
            "-DORIG_DTYPE_PARTS=DT_FLOAT",
        )
        result = self.belay(
            "run", "-O0", "--strict", "--op", PROJECT, "--name", "Probe", "-DASCENDC_CPU_DEBUG", *sources, *GTEST
        )
        self.expect(result, 0, "[  PASSED  ] 1 test")


class Repository(Case):
    """A project in the ops-math layout that leans on its neighbour, with the liberties that such projects take."""

    FILES = {
        "common/inc/shared.h": "constexpr int kBlocks = 1;",
        "math/other/op_kernel/other.h": "constexpr int kLength = 8;",
        "math/other/op_host/other_tiling.cpp": "int OtherKey(int wide)\n{ return wide; }",
        "math/root/op_host/root_tiling_arch35.cpp": "#error for another chip",
        "math/root/op_kernel/root_key.h": """
            #include "ascendc/host_api/tiling/template_argument.h"
            ASCENDC_TPL_ARGS_DECL(Root, ASCENDC_TPL_DATATYPE_DECL(T, ASCENDC_TPL_INPUT(0)),
                                  ASCENDC_TPL_UINT_DECL(kAdd, 4, ASCENDC_TPL_UI_MIX, 1, 3, 5, 40),);
            ASCENDC_TPL_SEL(ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_KERNEL_TYPE_SEL(ASCENDC_TPL_AIV_ONLY),
                ASCENDC_TPL_DATATYPE_SEL(T, C_DT_INT32), ASCENDC_TPL_UINT_SEL(kAdd, ASCENDC_TPL_UI_LIST, 40)));""",
        "math/root/op_host/root_def.cpp": """
            #include "register/op_def_registry.h"
            struct Root : ops::OpDef {
              Root(const char* name) : OpDef(name) {
                Input("x").DataType({ge::DT_INT32});
                Output("y").DataType({ge::DT_INT32});
                SetInferShape([](gert::InferShapeContext* context) { return context->GetOutputShape(0) ? 0U : 1U; });
                AICore().AddConfig("ascend910b").AddConfig("ascend910_93");
              }
            };
            OP_ADD(Root);""",
        "math/root/op_host/root_tiling.cpp": """
            #include "../op_kernel/root_key.h"
            #include "log/log.h"
            #include "shared.h"
            int OtherKey(int wide);
            static ge::graphStatus Tile(gert::TilingContext* context) {
              OP_LOGD("with no format");
              const uint64_t add = OtherKey(*context->GetInputTensor(0)->GetData<int32_t>());
              ASCENDC_TPL_SEL_PARAM(context, C_DT_INT32, add);
              return context->SetBlockDim(kBlocks);
            }
            IMPL_OP_OPTILING(Root).Tiling(Tile);""",
        "math/root/op_kernel/root.cpp": """
            #include "kernel_operator.h"
            #include "../other/other.h"
            #include "root_key.h"
            #include "root_key.h"
            using namespace AscendC;
            template <typename T, int kAdd>
            __global__ __aicore__ void root(GM_ADDR x, GM_ADDR y, GM_ADDR, GM_ADDR) {
              GlobalTensor<T> from;
              from.SetGlobalBuffer((__gm__ T*)x);
              LocalTensor<T> tile(TPosition::VECCALC, 0, kLength);
              for (int i = 0; i < kLength; ++i) tile(i) = sqrt(abs(from.GetValue(i))) + GetScalarBitcodeValue(kAdd);
              PipeBarrier<PIPE_ALL>();
              DataCopyUB2GMImpl((__gm__ T*)y, (__ubuf__ T*)tile.GetPhyAddr(), {1, 1, 0, 0});
            }
            void LaunchRoot(uint8_t* x) { root<<<1, nullptr, nullptr>>>(x, x, x, x); }""",
    }

    def root(self, first, *options):
        return self.op("math/root", *options, x=np.int32([first, -81, 0, 1, -4, 9, 100, -144]))

    def test_it_runs_and_its_faults_are_named(self):
        for name, text in self.FILES.items():
            self.write(name, text)
        self.expect(self.root(40), 64, "does not infer the shape of y")
        self.expect(self.root(40, "--output", "y=8"), 66, "root_tiling.cpp:8: ", "declare the input with ValueDepend")
        np.testing.assert_array_equal(self.output("y"), 40 + np.array([6, 9, 0, 1, 2, 3, 10, 12]))
        self.expect(self.root(6, "--output", "y=8"), 66, "root_tiling.cpp:9: error: GET_TPL_TILING_KEY has 6 for kAdd")
        self.expect(self.root(4, "--output", "y=8"), 66, "a key that ASCENDC_TPL_SEL does not list")


unittest.main()

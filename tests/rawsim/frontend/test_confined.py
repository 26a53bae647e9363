"""Inside confined(), a kernel's text and options tell nothing of a file, and honest kernels compile as ever."""

import threading

import pytest

import rawsim as cp

KERNEL = '\nextern "C" __global__ void k(int* x) { *x = VALUE; }'
PRIVATE = "#define VALUE 271828\n"


@pytest.fixture
def private(tmp_path, monkeypatch):
    """A file in the working folder that would give KERNEL its value."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "private.h").write_text(PRIVATE)
    return tmp_path / "private.h"


def result(text, options=(), backend="nvrtc"):
    x = cp.zeros(1, cp.int32)
    cp.RawKernel(text + KERNEL, "k", options, backend)((1,), (1,), (x,))
    return x.item()


def refusal(text, options=(), backend="nvrtc"):
    with cp.confined(), pytest.raises(cp.KernelError) as raised:
        result(text, options, backend)
    is_forbidden = any(words in str(raised.value) for words in ("not allowed", "may not look", "is not a name"))
    assert raised.value.kind == ("confined" if is_forbidden else "compile")
    return raised.value


@pytest.mark.parametrize(
    "text",
    [
        '#include "PATH"',
        "  #  include <PATH>",
        '#include "./private.h"',
        '#include "../FOLDER/private.h"',
        '#define NAME "PATH"\n#include NAME',
        '%:include "PATH"',
        '#inc\\\nlude "PATH"',
        '#\\\r\n include "PATH"',
        '# /* a\n b */ include "PATH"',
        '/* # /* */ #include "PATH"',
        '#\f\vinclude "PATH"',
        'const char* s = R"(/*)";\n#include "PATH"\n// */',
        '#if __has_include("PATH")\n#define VALUE 271828\n#endif',
        '#define JOIN(a, b) a##b\n#if JOIN(__has_, include)("PATH")\n#define VALUE 271828\n#endif',
    ],
)
def test_a_file_that_could_be_reached_is_refused_with_the_cause_and_the_fix(text, private):
    text = text.replace("PATH", private.as_posix()).replace("FOLDER", private.parent.name)
    assert result(text) == 271828
    message = str(refusal(text))
    assert "may not look for a file" in message and "#include <cooperative_groups.h>" in message


@pytest.mark.parametrize(
    "text",
    [
        '#include "private.h"',
        '#include_next "PATH"',
        '#import "PATH"',
        '??=include "PATH"',
        '#\u00a0include "PATH"',
        'const char text[] = {\n#embed "PATH"\n};',
        'import "PATH";',
        '#if __has_include("private.h")\n#error there\n#endif',
        '_Pragma("GCC dependency \\"PATH\\"")',
        '#pragma clang module build m\nmodule m { header "PATH" }\n#pragma clang module endbuild',
        '#line 1 "PATH"\nwrong;',
    ],
)
def test_the_error_is_the_same_whether_the_file_is_there_or_not(text, private):
    text = text.replace("PATH", private.as_posix())
    there = str(refusal(text, ("-std=c++20",)))
    private.unlink()
    assert str(refusal(text + " ", ("-std=c++20",))) == there and "271828" not in there


@pytest.mark.parametrize("backend", ["nvrtc", "nvcc"])
@pytest.mark.parametrize(
    "option",
    [
        *("-I.", "--include-path=.", "--pre-include=private.h", "-include private.h", "@private.h"),
        *("--options-file=private.h", "--time=made.csv", "--create-pch=made.pch", "-fplugin=private.h"),
        *("--ptxas-options=-o made.o", '-DA=1\n#include "private.h"'),
    ],
)
def test_an_option_that_names_a_file_is_refused_by_name(option, backend, private):
    with cp.confined():
        try:
            assert result("#define VALUE 1", (option,), backend) == 1
            assert (backend, option) == ("nvcc", "--ptxas-options=-o made.o")  # which is dropped, as ever
        except cp.KernelError as error:
            assert f"the option {option!r} is not allowed" in str(error)
    assert list(private.parent.iterdir()) == [private]


@pytest.mark.parametrize("directive", [".incbin", ".include"])
def test_an_assemblers_directive_brings_nothing_in(directive, private):
    with cp.confined():
        assert result(f'#define VALUE 1; asm("{directive} \\"{private.as_posix()}\\";")') == 1


def test_a_name_expression_cannot_hold_a_directive(private):
    module = cp.RawModule(
        code="template <int N> __global__ void k() {}", name_expressions=['k<\n#include "private.h"\n1>']
    )
    with cp.confined(), pytest.raises(cp.KernelError, match="is not a name"):
        module.compile()


def test_a_file_in_the_working_folder_cannot_stand_in_for_one_of_our_headers(private):
    (private.parent / "rawsim").mkdir()
    for name in ("cuda_fp16.h", "rawsim/nvcc.h", "rawsim/warp_reduce.h", "rawsim/inline.h"):
        (private.parent / name).write_text("#error private\n")
    with cp.confined():
        assert result('#include "cuda_fp16.h"\n#define VALUE __reduce_add_sync(1, 3)', backend="nvcc") == 3


def test_honest_kernels_run_and_are_profiled_as_ever():
    text = """#include <cooperative_groups.h>
        #include "cuda/std/cstdint"
        // #include "../old.h"
        #ifdef SOMEWHERE_ELSE
        #include "/usr/local/cuda/include/cuda_runtime.h"
        #endif
        #if defined(__has_include) && __has_include(<cuda_fp16.h>) && !__has_include("absent.h")
        #define JOIN(a, b) a##b
        #define NAME(important) #important
        #define VALUE JOIN(1, 0) * N + NAME(a)[0] + cooperative_groups::this_thread_block().size()
        #endif"""
    options = ("-DN=(2 + 1)", "-UM", "-std=c++17", "--use_fast_math", "-arch=sm_75", "--maxrregcount=32")
    with cp.confined(), cp.profile() as report:
        assert result(text, options) == 30 + ord("a") + 1
    assert report.lines[12].sectors == 1


def test_an_ordinary_error_keeps_its_words_and_its_line():
    with pytest.raises(cp.KernelError) as free:
        result("\n#include <stdio.h>")
    assert str(refusal("\n#include <stdio.h>")) == str(free.value)
    assert refusal('\n\n#include "/a.h"').line == 3


def test_it_holds_on_other_threads_until_the_block_ends(private):
    text, errors = f'#include "{private.as_posix()}"', []

    def attempt():
        with pytest.raises(cp.KernelError) as raised:
            result(text)
        errors.append(raised.value.kind)

    with cp.confined():
        thread = threading.Thread(target=attempt)
        thread.start()
        thread.join()
    assert errors == ["confined"] and result(text) == 271828

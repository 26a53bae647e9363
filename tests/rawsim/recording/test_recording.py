"""A recording has each step and value of a launch, and where each value came from."""

import numpy as np
import pytest

import rawsim
from rawsim import cells
from rawsim.layout import STATE
from rawsim.recording import (
    WrongValue,
    annotated_source,
    capture,
    explain_value,
    last_failure,
    record_launch,
    record_launches,
    thread_story,
)


def kernel(parameters, body, before=""):
    """The body starts on line 3."""
    head = f'{before} extern "C" __global__ void k({parameters}) {{\nint t = blockIdx.x * blockDim.x + threadIdx.x;\n'
    return rawsim.RawKernel(head + body + "\n}", "k")


def ints(*values):
    return rawsim.array(values, np.int32)


def last(recording, name, thread=None, kind=("write", "assign")):
    return [e for e in recording.events if e.name == name and e.kind in kind and thread in (None, e.thread)][-1]


def names(events):
    return {event.name for event in events}


def test_a_line_that_compiles_to_nothing_is_not_said_to_be_skipped():
    body = "int v = 1, w = 2;\nv, w = w, v;\nif (t > 9)\nv = 3;\nout[t] = v;"
    recording = record_launch(kernel("int* out", body), (1,), (1,), (ints(0),))
    text = annotated_source(recording, [last(recording, "out[0]")])
    assert text.count("no thread ran this line") == 1 and "v = 3; no thread ran" in " ".join(text.split())


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ("if (t % 4 == 0) v = 1;", ["true only in thread 0 of block 0 and thread 0 of block 1"]),
        ("if (t < 3) { v = 1; out[t] = 2; }", ["true only in threads 0 to 2 of block 0"]),
        ("if (max(t, 1) == 1)\n{\nv = 1;\n} else {\nv = 2;\n}", ["true only in threads 0, 1 of block 0"]),
        ("if (t < 2) {\nif (t > 0)\nv = 1;\n}",
         ["true only in threads 0, 1 of block 0", "true only in thread 1 of block 0"]),
        ("for (int s = 0; s < 4; s++) {\nif (s > t && s != 2) {\nv += s;\n}\n}",
         ["thread 0 of block 0: true when s = 1, 3", "true only in threads 0 to 2 of block 0"]),
        ("for (int s = 0; s < 3; s++)\nif (s != 1) v += s;", ["thread 0 of block 0: true when s = 0, 2"]),
        ("if (t > 2) return;", ["only threads 0 to 2 of block 0 got past this line"]),
        ("for (int s = 0; s < 3; s++) {\nif (s == 1) continue;\nv += s;\n}",
         ["thread 0 of block 0: got past this line when s = 0, 2"]),
        ("if (t < 99)\nif (t > 2) return;", []),
        # Each of these is always true, or sets something whether or not it is.
        ("if (t >= 0) v = 1;", []),
        ("if (t < 2) v = 1; else v = 2;", []),
        ("if (t < 2) v = 1; v += 2;", []),
        ("if (t < 4 && v++ < t) out[t] = 1;", []),
    ],
)  # fmt: skip
def test_a_trace_says_where_a_condition_was_true(body, said):
    recording = record_launch(kernel("int* out", f"int v = 0;\n{body}\nout[t] = v;"), (2,), (4,), (ints(*[0] * 8),))
    text = annotated_source(recording, [last(recording, "out[0]")])
    assert [line.strip() for line in text.split("\n") if "true" in line or "got past" in line] == said


def test_lanes_part_at_a_branch_and_meet_after_it():
    body = "int v = 0;\nif (t % 2) {\nv = 1;\n} else {\nv = 2;\n}\nfor (int i = 0; i < t; i++)\nv += 10;\nout[t] = v;"
    recording = record_launch(kernel("int* out", body), (1,), (4,), (ints(0, 0, 0, 0),))
    steps = [(step.lines[0], step.lanes) for step in recording.steps if step.lines[0] in (5, 7, 10, 11)]
    assert sorted(steps[:2]) == [(5, 0b1010), (7, 0b0101)]
    assert steps[2:] == [(10, 0b1110), (10, 0b1100), (10, 0b1000), (11, 0b1111)]
    assert [last(recording, f"out[{t}]").value for t in range(4)] == [2, 11, 22, 31]


def test_every_assignment_is_seen_and_an_inner_variable_hides_an_outer_one():
    body = "int sum = 1, unused = 7, copy;\ncopy = sum;\nn -= 1;\n{ int sum = 5;\nsum += n; }\nout[0] = sum;"
    recording = record_launch(kernel("int* out, int n", body), (1,), (1,), (ints(0), 3))
    after = {step.lines[0]: recording.variables_after(step, 0) for step in recording.steps}
    assert after[7] == {"t": 0, "n": 2, "sum": 7, "unused": 7, "copy": 1}
    assert after[8]["sum"] == 1


def test_a_variable_that_is_declared_again_has_lost_its_value():
    body = "for (int i = 0; i < 2; i++) {\nint v;\nif (i == 0) v = 5;\nout[i] = v;\n}"
    recording = record_launch(kernel("int* out", body), (1,), (1,), (ints(0, 0),))
    assert [(each.value, each.line) for each in last(recording, "out[0]").sources] == [(5, 5)]
    assert "from v = ? (never set)" in explain_value(recording, last(recording, "out[1]"))
    assert "v" not in recording.variables_after(recording.steps[last(recording, "out[1]").step], 0)


def test_a_structs_members_and_a_local_arrays_elements_are_variables():
    body = "Best b = {'A', 2.5};\nint row[2];\nfor (int i = 0; i < 2; i++) row[i] = b.base + i;\nout[0] = row[n];"
    best = kernel("int* out, int n", body, "struct Best { char base; double score; };")
    recording = record_launch(best, (1,), (1,), (ints(0), 1))
    values = {"t": 0, "b.base": 65, "b.score": 2.5, "row[0]": 65, "row[1]": 66}
    assert recording.variables_after(recording.steps[-1], 0) == values
    assert names(last(recording, "out[0]").sources) == {"row[1]"}


def test_a_value_is_followed_across_a_barrier_and_a_shuffle():
    body = """__shared__ float s[2][32];
        s[t / 32][t % 32] = x[t] * scale;
        __syncthreads();
        float v = s[1 - t / 32][t % 32];
        out[t] = __shfl_down_sync(0xffffffff, v, 3);"""
    x = rawsim.arange(64, dtype=np.float32)
    args = x, rawsim.empty_like(x), np.float32(0.5)
    recording = record_launch(kernel("float* x, float* out, float scale", body), (1,), (64,), args)
    (received,) = last(recording, "out[1]").sources
    assert (received.kind, received.sender, received.value) == ("receive", 4, 18.0)
    (read,) = received.sources[0].sources
    (write,) = read.sources
    assert (write.name, write.thread, write.line, names(write.sources)) == ("s[1][4]", 36, 4, {"x[36]", "scale"})
    assert names(read.index_sources) == {"t"}
    assert [step.first_thread for step in recording.steps if step.barrier] == [0, 32]
    told = explain_value(recording, last(recording, "out[1]"))
    assert told.startswith("Thread 1 wrote out[1] = 18.0") and "s[1][4] = 18.0 (thread 36, line 4)" in told
    assert "from lane 4's " in annotated_source(recording, [last(recording, "out[1]")])


@pytest.mark.parametrize(
    ("diag", "up", "line"),
    [
        (3, 3, "int score = max(diag + s, up - 2);"),
        (0, 3, "int score = max(diag + s, up - 2);"),
        (0, 3, "int score = max(up - 2,\ndiag + s);"),
        (0, 3, "int score = up > s ? up : diag + s;"),
    ],
)
def test_a_value_is_never_said_to_come_from_an_operand_that_lost(diag, up, line):
    body = f"int up = x[1], diag = x[0], s = 3, mine = 1;\n{line}\nmine = max(mine, score);\nx[0] = mine;"
    recording = record_launch(kernel("int* x", body), (1,), (1,), (ints(diag, up),))
    followed, _, used = explain_value(recording, last(recording, "x[0]")).partition(" That line used ")
    assert f"came from score = {diag + 3}" in followed and "up" not in followed
    assert f"diag = {diag}" in used and "s = 3" in used


def test_a_choice_between_constants_comes_from_its_condition():
    body = "int s = (a[0] == a[1]) ? 3 : -3;\na[2] = s;"
    recording = record_launch(kernel("int* a", body), (1,), (1,), (ints(1, 2, 0),))
    assert names(last(recording, "s").sources) == {"a[0]", "a[1]"}


def test_each_call_of_a_recursive_function_has_its_own_variables():
    before = "__device__ int f(int n) { if (n < 2) return 1; int rest = f(n - 1); int all = n * rest; return all; }"
    recording = record_launch(kernel("int* out", "out[0] = f(4);", before), (1,), (1,), (ints(0),))
    assert {each.name: each.value for each in last(recording, "all").sources} == {"n": 4, "rest": 6}


ADD = kernel("const int* x, int* y", "y[t] = x[t] + 1;")


def test_a_value_is_followed_across_launches_unless_the_host_changed_it():
    a, b = ints(1, 2), ints(0, 0)
    with capture() as launches:
        ADD((1,), (2,), (a, b))
        b[1] = 50
        ADD((1,), (2,), (b, a))
    recording = record_launches(launches, WrongValue(a, 0, expected=9))
    assert (recording.focus, recording.wrong.value, a.tolist()) == (1, 3, [3, 51])
    assert recording.wrong.sources[0].sources[0].launch == 0
    assert last(recording, "x[1]", kind="read").note == "initial"


def test_printf_has_its_step_and_its_thread(capsys):
    recording = record_launch(kernel("", 'if (t % 2) printf("I am %d\\n", t);'), (2,), (2,), ())
    assert [(e.thread, e.line, e.value) for e in recording.events if e.kind == "print"] == [
        (1, 3, "I am 1\n"),
        (3, 3, "I am 3\n"),
    ]
    assert "printed 'I am 3\\n'" in thread_story(recording, 0, 3)
    assert capsys.readouterr().out == ""


def test_a_large_launch_keeps_the_block_that_wrote_the_wrong_value():
    x = rawsim.arange(6400, dtype=np.int32)
    with capture() as launches:
        ADD((100,), (64,), (x, rawsim.empty_like(x)))
    recording = record_launches(launches, WrongValue("y", 1000), most_entries=1000)
    assert (recording.launches[0].threads, recording.wrong.thread) == (range(960, 1024), 1000)
    assert recording.notes == ["This launch is too large to record whole, so only block 15 was kept."]


def test_a_long_warp_keeps_the_one_thread_that_wrote_the_wrong_value_and_never_an_earlier_write():
    summing = kernel("int* y", "for (int i = 0; i < 100; i++) y[t] += __shfl_xor_sync(0xffffffff, i, 1);")
    with capture() as launches:
        summing((1,), (32,), (rawsim.zeros(32, np.int32),))
    recording = record_launches(launches, WrongValue("y", 5), most_entries=2000)
    assert (recording.launches[0].threads, recording.wrong.value) == (range(5, 6), 4950)
    assert {event.note for event in recording.events if event.kind == "receive"} == {"unrecorded"}
    assert record_launches(launches, WrongValue("y", 5), most_entries=500).wrong is None


def test_a_long_driver_keeps_the_launches_around_the_one_that_matters():
    x = ints(0)
    with capture() as launches:
        for _ in range(100):
            ADD((1,), (1,), (x, x))
    recording = record_launches(launches, launch=60, most_entries=60)
    numbers = [launch.number for launch in recording.launches]
    assert numbers == list(range(numbers[0], numbers[-1] + 1)) and numbers[0] < 60 < numbers[-1] < 99
    assert numbers[recording.focus] == 60 and "room to record only launches" in recording.notes[0]


def test_a_faulty_launch_is_kept_as_it_started():
    x = ints(1, 2, 3)
    with pytest.raises(rawsim.KernelError):
        kernel("int* x", "x[t] *= 10;")((1,), (4,), (x,))
    recording = record_launches(last_failure().launches)
    assert (recording.launches[0].arrays[0].values.tolist(), x.tolist()) == ([1, 2, 3], [10, 20, 30])
    ((thread, step),) = recording.launches[0].faults[0].places
    assert thread == 3 and last(recording, "x[3]", kind="read").step == step
    assert not recording.notes


def test_a_late_fault_says_that_its_start_is_lost_and_keeps_it_the_next_time():
    doubling = kernel("int* x", "x[t] *= 2;")

    def notes():
        x = ints(1)
        with pytest.raises(rawsim.KernelError):
            for threads in [1] * 300 + [2]:
                doubling((1,), (threads,), (x,))
        return record_launches(last_failure().launches).notes

    assert "as the faulty launch left them" in notes()[0]
    assert notes() == []


def test_recording_changes_no_array_and_no_device_variable():
    counting = kernel("int* out", "out[0] = ++calls;", "__device__ int calls;")
    out = ints(0)
    counting((1,), (1,), (out,))
    assert last(record_launch(counting, (1,), (1,), (out,)), "calls").value == 2
    assert out.tolist() == [1]
    counting((1,), (1,), (out,))
    assert out.tolist() == [2]


def test_a_library_string_is_stepped_over(monkeypatch):
    given = "\n__device__ int twice(int* x) {\n    int secret = x[0] * 2;\n    return secret;\n}\n"
    monkeypatch.setattr(cells, "_library", [])
    cells.add_library_string("TWICE", given)
    recording = record_launch(kernel("int* x", "x[1] = twice(x);", given), (1,), (1,), (ints(4, 0),))
    assert "secret" not in annotated_source(recording, [last(recording, "x[1]")])
    assert "secret" not in thread_story(recording, 0, 0) + explain_value(recording, last(recording, "x[1]"))
    assert names(last(recording, "x[1]").sources) == {"x[0]"}


@pytest.mark.also_clang
def test_a_pointer_variable_shows_the_element_that_it_points_to():
    body = """__shared__ int tile[2][4];
        int own[2] = {}, *row = tile[1], *none = nullptr, *second = &own[1];
        int* __restrict__ mine = out + t;
        int* older = a; a = out; out = older;
        row[t] = *second + !none;
        *mine = row[t];"""
    recording = record_launch(kernel("int* a, int* out", body), (1,), (2,), (ints(0, 0), ints(0, 0)))
    write = last(recording, "out[1]")
    assert recording.variables_after(recording.steps[write.step], 1).items() >= {
        "row": "&tile[1][0]", "none": "NULL", "second": "&own[1]", "mine": "&out[1]", "a": "&out[0]", "out": "&a[0]",
    }.items()  # fmt: skip
    assert "(index from mine = &out[1], row = &tile[1][0], t = 1)" in annotated_source(recording, [write])


@pytest.mark.parametrize(("most_entries", "is_finished"), [(100, False), (20_000, True)])
def test_a_launch_is_not_run_on_once_its_log_is_full_or_its_block_is_done(most_entries, is_finished):
    with capture() as launches:
        kernel("int* out", "for (int i = 0; i < 1000; i++) out[t] += i;")((300,), (1,), (rawsim.zeros(300, np.int32),))
    launches.kept[0].is_faultless = True
    (launch,) = record_launches(launches, most_entries=most_entries).launches
    assert launch.finished == is_finished and not launch.faults and STATE.block < 30

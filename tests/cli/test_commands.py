import json
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import kempe
from kempe.cli.main import main
from kempe.cli.progress import Progress
from tests.support.allocators import HEURISTICS

GCD = """\
func gcd(a, b):
entry:
    goto loop
loop:
    x = phi(entry: a, body: y)
    y = phi(entry: b, body: r)
    if y == 0 goto done else body
body:
    r = x % y
    goto loop
done:
    return x
"""
KEMPE = [sys.executable, "-m", "kempe"]
MIR = Path(__file__).resolve().parents[2] / "examples" / "checksum.mir"
STALLING = """
import os, sys, time
from kempe.cli.main import main
from kempe.pipeline import batch
def stall(*_, **__):
    os.write(1, b"started\\n")
    time.sleep(600)
batch.allocate = stall
sys.exit(main())
"""


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(kempe.__file__).resolve().parent.parent))
    monkeypatch.chdir(tmp_path)
    Path("gcd.tac").write_text(GCD)
    Path("many.tac").write_text("".join(GCD.replace("gcd", f"gcd{n}") for n in range(9)))
    Path("tight.tac").write_text("print a\na[i] = x\n")


@pytest.fixture
def command(capsys):
    def run(line):
        try:
            status = main(line.split())
        except SystemExit as stop:
            status = stop.code
        return (status, *capsys.readouterr())

    return run


def test_the_version_says_whether_it_is_compiled(command):
    assert re.fullmatch(r"kempe [\d.]+ \((compiled|interpreted)\)\n", command("--version")[1])


def test_allocated_text_runs_as_the_original_does(command):
    assert command("alloc gcd.tac -k 2 -o out.tac") == (0, "", "")
    assert command("run out.tac 84 -18") == command("run gcd.tac 84 -18") == (0, "-6\n", "")


def test_a_target_file_names_the_registers(command):
    Path("t.toml").write_text('format = 1\nclasses.all = ["ax", "bx"]')
    assert command("alloc gcd.tac --target t.toml -o out.tac")[0] == 0
    assert re.search(r"= [ab]x % [ab]x", Path("out.tac").read_text())
    assert command("run out.tac 84 18 --target t.toml") == (0, "6\n", "")


def test_json_and_stats_agree(command):
    _, out, _ = command("alloc gcd.tac -k 2 --json --stats stats.json")
    (function,) = json.loads(out)["functions"]
    stats = json.loads(Path("stats.json").read_text())
    assert list(function["blocks"]) == ["entry", "loop", "body", "done"]
    (step,) = (
        s for s in function["blocks"]["body"]["steps"] if s.get("instruction") == "r = x % y"
    )
    assert {operand["location"] for operand in step["operands"][1:]} == {"r0", "r1"}
    assert stats["instructions"] == 5
    assert list(stats["seconds"]) == ["read", "allocate", "check", "write"]
    assert all(stats[key] == function[key] for key in ("spills", "reloads", "moves", "cost"))


def test_live_out_keeps_values_apart(command):
    Path("part.tac").write_text("a = n + 1; b = a * 2")
    _, out, _ = command("alloc part.tac -k 2 --live-out a,b")
    first, second = re.search(r"live out: a in (\S+), b in (\S+)", out).groups()
    assert first != second


def test_several_processes_give_the_output_of_one():
    one, three = (
        subprocess.run([*KEMPE, "alloc", "many.tac", "-k2", f"-j{n}"], capture_output=True)
        for n in (1, 3)
    )
    assert one.stdout.count(b"\nfunc") == 8
    assert (three.returncode, three.stdout, three.stderr) == (0, one.stdout, b"")


def test_mir_is_allocated_alike_on_any_number_of_processes(command):
    Path("in.mir").write_text(MIR.read_text())
    status, out, _ = command("alloc in.mir")
    assert status == 0
    assert re.search(r"%\d+:\w+ = ", MIR.read_text())
    assert not re.search(r"%\d+:\w+ = ", out)
    assert subprocess.check_output([*KEMPE, "alloc", "in.mir", "-j2"], text=True) == out
    functions = json.loads(command("alloc in.mir --json")[1])["functions"]
    assert len(functions) == out.count("\nname:")
    assert command("alloc in.mir -k 4")[0] == 2


def test_a_workers_error_is_reported_like_any_other():
    Path("bad.tac").write_text(GCD + "func bad(a, i, x): a[i] = x")
    done = subprocess.run([*KEMPE, "alloc", "bad.tac", "-k2", "-j2"], capture_output=True)
    assert (done.returncode, done.stdout) == (1, b"")
    assert done.stderr.startswith(b"kempe: bad.tac:13: ")


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("alloc tight.tac -k 2", 1, r"tight\.tac:2: .*a\[i\] = x"),
        ("alloc absent.tac -k 2", 2, "absent.tac: No such file"),
        ("alloc gcd.tac", 2, "-k K or --target"),
        ("alloc gcd.tac -k 0", 2, "not a whole number from 1"),
        ("alloc gcd.tac -k 99999999999", 2, "from 1 to 4096"),
        ("alloc gcd.tac -k 2 --allocator best", 2, "best"),
        ("alloc gcd.txt -k 2", 2, "give --format"),
        ("alloc gcd.tac -k 2 --stats no/such.json", 2, "no/such.json: No such file"),
        ("check gcd.mir gcd.tac -k 2", 2, "gcd.mir: this command reads .tac"),
        ("run gcd.tac 1", 2, r"gcd takes 2 arguments \(a, b\), not 1"),
        ("run gcd.tac 1 x", 2, "'x' is not an integer"),
        ("run gcd.tac 9 6 --steps 3", 2, "did not end within 3 steps"),
        ("frobnicate", 2, "invalid choice"),
    ],
)
def test_a_failure_has_its_status_and_leaves_the_output_as_it_was(command, line, status, message):
    Path("out").write_text("precious")
    before = sorted(os.listdir())
    found, out, err = command(f"{line} -o out")
    assert (found, out) == (status, "")
    assert re.search(message, err)
    assert Path("out").read_text() == "precious"
    assert sorted(os.listdir()) == before


def test_an_output_file_keeps_its_mode_and_its_links(command):
    Path("real").touch(0o600)
    Path("link").symlink_to("real")
    assert command("run gcd.tac 4 6 -o link")[0] == 0
    assert (Path("real").read_text(), Path("real").stat().st_mode & 0o777) == ("2\n", 0o600)


def test_the_extension_may_be_upper_case_or_overridden(command):
    for name in ("GCD.TAC", "gcd.txt"):
        Path(name).write_text(GCD)
    assert command("run GCD.TAC 4 6")[1] == command("run gcd.txt --format tac 4 6")[1] == "2\n"


def test_a_dash_is_standard_input():
    done = subprocess.run([*KEMPE, "run", "-", "4", "6"], input=GCD.encode(), capture_output=True)
    assert done.stdout == b"2\n"


def test_an_unwritten_name_reads_as_zero_with_a_warning(command):
    Path("u.tac").write_text("func f():\n y = x + 1\n return y")
    status, out, err = command("run u.tac")
    assert (status, out) == (0, "1\n")
    assert "warning: u.tac:3" in err
    status, _, err = command("alloc u.tac -k 2")
    assert (status, err) == (0, "kempe: warning: u.tac:2: x may be read before it is written\n")


def test_a_closed_pipe_is_quiet():
    Path("yes.tac").write_text("L: print 1; goto L")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*KEMPE, "run", "yes.tac"], **pipes) as process:
        assert process.stdout.readline() == b"1\n"
        process.stdout.close()
        assert process.stderr.read() == b""


@pytest.mark.parametrize("jobs", ["1", "2"])
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_ends_its_workers_and_keeps_the_output(jobs, stop):
    Path("out").write_text("precious")
    line = [sys.executable, "-c", STALLING, "alloc", "many.tac", "-k2", "-j", jobs, "-oout"]
    with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline()
        process.send_signal(stop)
        # The pipes close only once every worker has gone too.
        assert process.communicate(timeout=60)[1] == b""
    assert process.returncode in (-stop, 128 + stop)
    assert Path("out").read_text() == "precious"


def test_a_small_allocation_imports_nothing_heavy():
    script = (
        "import sys; from kempe.cli.main import main; main('alloc gcd.tac -k 2 -o out'.split());"
        "print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    heavy = {"tqdm", "json", "tomllib", "multiprocessing", "dataclasses", "numpy", "ortools"}
    assert Path("out").exists()
    assert heavy.isdisjoint(loaded)


def test_a_bar_shows_on_a_terminal_once_work_proves_long(monkeypatch, capsys):
    now = [0.0]
    monkeypatch.setattr("time.monotonic", lambda: now[0])
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    with Progress("allocating") as progress:
        progress(1, 10)
        assert capsys.readouterr().err == ""
        now[0] = 5.0
        progress(2, 10)
        assert "allocating" in capsys.readouterr().err


@pytest.mark.parametrize("allocator", HEURISTICS)
def test_rotation_gives_successive_values_different_registers(command, allocator):
    Path("f.tac").write_text("".join(f"v{n} = call f(); print v{n}\n" for n in range(4)))

    def used(option):
        out = command(f"alloc f.tac -k 4 --allocator {allocator} {option}")[1]
        return re.findall(r"(r\d) = call", out)

    assert used("") == ["r0"] * 4
    assert len(set(used("--rotate"))) == 4


def test_check_takes_the_options_that_alloc_was_given(command):
    Path("part.tac").write_text("a = n + 1; b = a * 2")
    command("alloc part.tac -k 2 --live-out a,z -o out.tac")
    assert command("check part.tac out.tac -k 2 --live-out a,z --format tac -o said") == (0, "", "")
    assert "is a right allocation" in Path("said").read_text()


def test_a_slot_is_the_same_with_leading_zeros(command):
    Path("f.tac").write_text("func f(@01): r0 = @1; return r0")
    assert command("run f.tac 5") == (0, "5\n", "")


def test_closed_standard_streams_are_no_fault():
    line = [*KEMPE, "alloc", "gcd.tac", "-k2", "-oout"]
    assert subprocess.run(line, preexec_fn=lambda: os.closerange(0, 3)).returncode == 0
    assert Path("out").read_text().startswith("func gcd(")

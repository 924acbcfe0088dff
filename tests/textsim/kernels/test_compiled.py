import os
import subprocess
import sys


def test_kernels_are_cached_although_the_installation_and_the_home_cannot_be_written(tmp_path):
    (tmp_path / "doubling.py").write_text(
        "from textsim.kernels.compiled import kernel\n@kernel\ndef double(x): return 2 * x\n"
    )
    # A file in a folder's place stops root too, which permissions would not.
    (tmp_path / "__pycache__").touch()
    (tmp_path / "home").touch()
    unwritable = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(tmp_path / "home"))
    environment = os.environ | unwritable | {"MILIEU_CACHE": str(tmp_path / "cache")}
    script = "from doubling import double; print(double(2), len(double.stats.cache_hits))"
    outputs = [subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, env=environment) for _ in "ab"]
    assert outputs == [b"4 0\n", b"4 1\n"]


def test_a_kernel_is_compiled_again_when_a_module_that_it_uses_indirectly_changes(tmp_path):
    header = "from textsim.kernels.compiled import kernel\n"
    (package := tmp_path / "sums").mkdir()
    (package / "inner.py").write_text(f"{header}from sums.step import STEP\n@kernel\ndef step(x): return x + STEP\n")
    (package / "outer.py").write_text(f"{header}from sums.inner import step\n@kernel\ndef run(x): return step(x)\n")
    command = [sys.executable, "-B", "-c", "from sums.outer import run; print(run(1))"]
    for step in (1, 2):
        (package / "step.py").write_text(f"STEP = {step}\n")
        assert int(subprocess.check_output(command, cwd=tmp_path)) == 1 + step

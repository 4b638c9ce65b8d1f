"""`--ray` on real Ray clusters. Run it with ctest/ray.sh, after a release build."""

import json
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import unittest
import venv
from collections.abc import Mapping
from pathlib import Path
from typing import ClassVar

from ctest.cluster.sockets import listening_addresses
from ctest.support.cluster import HEAD, SECOND, Cluster, wait_until
from ctest.support.processes import descendants, is_running, parent
from ctest.support.toolchain import AUSPEX, PLUGIN, REPOSITORY, llvm_bin, llvm_tool

CLANG = "clang-" + (REPOSITORY / "llvm-version.txt").read_text().strip()
MODULES = 6
BRIEFLY = "--from poor --budget 90 --seed 5"
TRAIN = f"train inline --corpus corpus -o models {BRIEFLY}"
EVALUATE = "evaluate --corpus corpus --json"
# Asks the head for a value, as a client that sends no token.
WITHOUT_TOKEN = """
import sys, ray._raylet
ray._raylet.GcsClient(address=sys.argv[1]).internal_kv_get(b"key", None)
"""

scratch = tempfile.TemporaryDirectory()
STAGE = Path(scratch.name)
VARIABLES = {
    "PATH": f"{STAGE}/bin:{os.environ['PATH']}",
    "STAGE": str(STAGE),
    "REAL_CLANG": llvm_tool("clang"),
}


def source(module: int) -> str:
    """Helpers that pay to inline, and helpers that do not."""
    return "int sink(int);\n" + "".join(
        f"static int once{n}(int x) {{ return sink(x + {n}) * {module + 3}; }}\n"
        f"static int f{n}(int x) {{ return sink(sink(x) ^ 1{module}{n}) + sink(x / 7); }}\n"
        f"int use{module}_{n}(int x) {{ return f{n}(f{n}(f{n}(f{n}(once{n}(x))))); }}\n"
        for n in range(4)
    )


class Run:
    """One `auspex` command, in a process group of its own as under a shell."""

    def __init__(
        self, arguments: str, machine: Mapping[str, str] = os.environ, /, **variables: str
    ) -> None:
        self.process = subprocess.Popen(
            [AUSPEX, *arguments.split()],
            cwd=STAGE,
            env={**machine, **VARIABLES, "NODE": "driver", **variables},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            process_group=0,
        )

    def end(self, code: int) -> "Run":
        try:
            self.output, self.messages = self.process.communicate(timeout=300)
        finally:
            self.process.kill()
        assert self.process.returncode == code, f"{self.process.returncode}: {self.messages}"
        return self


def model(folder: str = "models") -> bytes:
    return (STAGE / folder / "inline.onnx").read_bytes()


def compiles() -> list[str]:
    return (STAGE / "compiles").read_text().splitlines()


def nodes_that_compiled() -> set[str]:
    return {line.split()[0] for line in compiles()}


def hold_part_way(count: int) -> dict[int, str]:
    """Stops `count` compiles at once, and gives the node of each by its process."""
    (STAGE / "hold").touch()

    def held() -> dict[int, str]:
        nodes = {int(it.name): it.read_text().strip() for it in (STAGE / "held").iterdir()}
        return {process: node for process, node in nodes.items() if node}

    wait_until(lambda: len(held()) >= count, f"{count} compiles at once")
    return held()


def setUpModule() -> None:
    unittest.addModuleCleanup(scratch.cleanup)
    for folder in ["bin", "build"]:
        (STAGE / folder).mkdir()
    shutil.copy(Path(__file__).with_name("clang"), STAGE / "bin" / CLANG)
    commands = []
    for module in range(MODULES):
        file = STAGE / f"build/part{module}.c"
        file.write_text(source(module))
        command = f"cc -Oz -c {file.name}"
        commands.append({"directory": str(file.parent), "file": file.name, "command": command})
    (STAGE / "build/compile_commands.json").write_text(json.dumps(commands))
    Run("corpus build -o corpus").end(0)
    Run("make-model always -o poor").end(0)
    Run(TRAIN).end(0)
    (STAGE / "models").rename(STAGE / "local")
    assert model("local") != model("poor"), "training must change the model"


class Case(unittest.TestCase):
    def setUp(self) -> None:
        for folder in ["models", "held"]:
            shutil.rmtree(STAGE / folder, ignore_errors=True)
        (STAGE / "held").mkdir()
        (STAGE / "compiles").write_text("")
        for trigger in ["hold", "crash"]:
            self.addCleanup((STAGE / trigger).unlink, missing_ok=True)

    def assert_gives_the_local_model(self, run: Run) -> None:
        self.assertNotIn("skipped", run.end(0).messages)
        self.assertTrue(model() == model("local"), "the models differ")


class TwoNodes(Case):
    cluster: ClassVar[Cluster]

    @classmethod
    def setUpClass(cls) -> None:
        cls.cluster = Cluster()
        cls.addClassCleanup(cls.cluster.close)
        cls.cluster.add_node(2, VARIABLES | {"NODE": "head"})

    def setUp(self) -> None:
        super().setUp()
        if len(self.cluster.nodes) == 1 or self.cluster.nodes[-1].poll() is not None:
            self.cluster.add_node(2, VARIABLES | {"NODE": "second"})

    def on_head(self, arguments: str, **variables: str) -> Run:
        # The driver has one core, and must still fill the cluster's four.
        run = Run(arguments, self.cluster.machine(HEAD), RAYON_NUM_THREADS="1", **variables)
        self.addCleanup(run.process.kill)
        return run

    def start(self, arguments: str, **variables: str) -> Run:
        return self.on_head(f"{arguments} --ray {self.cluster.address}", **variables)

    def test_the_recipe_gives_the_local_model_and_listens_only_where_it_says(self) -> None:
        run = self.on_head(f"{self.cluster.train.removeprefix('auspex')} {BRIEFLY}")
        # Every worker has started by then.
        hold_part_way(4)
        roots = [run.process.pid, self.cluster.nodes[0].pid, self.cluster.nodes[-1].pid]
        listening = list(map(listening_addresses, roots))
        (STAGE / "hold").unlink()
        self.assertEqual(listening, [{HEAD}, {HEAD}, {SECOND}])
        self.assert_gives_the_local_model(run)
        self.assertEqual(nodes_that_compiled(), {"head", "second"})
        for path in [STAGE / "corpus", AUSPEX.resolve(), PLUGIN.resolve()]:
            self.assertNotIn(str(path), "\n".join(compiles()))

    def test_a_wrong_or_absent_token_is_refused(self) -> None:
        stranger, join = self.cluster.machine("stranger"), self.cluster.join.removeprefix("auspex")
        runs = [
            (Run(command, stranger, **token), refusal)
            for command in [f"{TRAIN} --ray {self.cluster.address}", join]
            for token, refusal in [({}, "has no token"), ({"RAY_AUTH_TOKEN": "x"}, "refuses")]
        ]
        for run, refusal in runs:
            self.addCleanup(run.process.kill)
            self.assertRegex(run.end(1).messages, f"error: .*{refusal}.*~/.ray/auth_token")
        self.assertEqual(compiles(), [])

    def test_the_head_itself_refuses_a_client_without_a_token(self) -> None:
        client = subprocess.run(
            ["python3", "-c", WITHOUT_TOKEN, self.cluster.address],
            env=self.cluster.machine("stranger") | {"RAY_AUTH_MODE": "disabled"},
            capture_output=True,
            text=True,
            timeout=60,
        )
        self.assertIn("AuthenticationError", client.stderr)
        token = Path(self.cluster.machine(HEAD)["HOME"], ".ray/auth_token")
        self.assertEqual(token.stat().st_mode & 0o077, 0, "other users can read the token")

    def test_when_a_node_is_stopped_it_leaves_nothing(self) -> None:
        node, folder = self.cluster.nodes[-1], Path(self.cluster.folder.name)
        processes, folders = descendants(node.pid), len(list(folder.glob("ray-*")))
        node.terminate()
        node.wait()
        wait_until(lambda: not any(map(is_running, processes)), "Ray to stop", seconds=60)
        self.assertEqual(len(list(folder.glob("ray-*"))), folders - 1)

    def test_killed_processes_change_nothing(self) -> None:
        run = self.start(TRAIN)
        clang, under_worker, under_ray, _ = hold_part_way(4)
        for process in [clang, parent(under_worker), parent(parent(under_ray))]:
            os.kill(process, signal.SIGKILL)
        (STAGE / "hold").unlink()
        self.assert_gives_the_local_model(run)
        # Ray retried the other two.
        self.assertEqual(sum(line.startswith("driver") for line in compiles()), 1)
        self.assertIn("failed on Ray, but compiles here", run.messages)

    def test_the_loss_of_a_node_changes_nothing(self) -> None:
        run = self.start(TRAIN)
        self.assertIn("second", hold_part_way(4).values())
        self.cluster.kill(self.cluster.nodes[-1])
        (STAGE / "hold").unlink()
        self.assert_gives_the_local_model(run)

    def test_a_crash_is_skipped_as_it_is_without_ray(self) -> None:
        (STAGE / "crash").touch()
        report = json.loads(self.start(EVALUATE).end(0).output)
        self.assertEqual(report, json.loads(Run(EVALUATE).end(0).output))
        self.assertEqual([Path(name).name for name in report["skipped"]], ["part1.c"])

    def test_a_compiler_that_differs_under_the_same_version_is_refused(self) -> None:
        other = STAGE / "other-clang"
        other.mkdir()
        with Path(shutil.copy(STAGE / "bin" / CLANG, other)).open("a") as clang:
            clang.write("\n")
        refusal = self.start(TRAIN, PATH=f"{other}:{VARIABLES['PATH']}").end(1).messages
        self.assertIn("refuses to compile: clang differs from the driver's", refusal)
        self.assertEqual(compiles(), [])

    def test_a_library_of_the_compiler_that_differs_is_refused(self) -> None:
        other = STAGE / "other-library"
        other.mkdir()
        for library in (llvm_bin() / "../lib").glob("libclang-cpp.so.*"):
            with Path(shutil.copy(library, other)).open("ab") as copy:
                copy.write(b"\0")
        if not any(other.iterdir()):
            self.skipTest("this clang is linked statically")
        refusal = self.start(TRAIN, LD_LIBRARY_PATH=str(other)).end(1).messages
        self.assertRegex(refusal, r"libclang-cpp\.so\S* differs from the driver's")


class Local(Case):
    def test_it_gives_the_local_model(self) -> None:
        self.assert_gives_the_local_model(Run(f"{TRAIN} --ray local"))
        self.assertNotIn(str(AUSPEX.resolve()), "\n".join(compiles()))

    def assert_leaves_nothing_after(self, ending: signal.Signals) -> None:
        run = Run(f"{TRAIN} --ray local")
        self.addCleanup(run.process.kill)
        hold_part_way(1)
        worker = Path(compiles()[0].split()[1])
        processes = descendants(run.process.pid)
        self.assertEqual(listening_addresses(run.process.pid), {"127.0.0.1"})
        os.killpg(run.process.pid, ending)
        run.end(-ending)
        wait_until(lambda: not any(map(is_running, processes)), "Ray to stop", seconds=60)
        self.assertFalse(worker.parents[2].exists())

    def test_ctrl_c_leaves_nothing(self) -> None:
        # A background job ignores the signal, and its children would inherit that.
        signal.signal(signal.SIGINT, signal.default_int_handler)
        self.assert_leaves_nothing_after(signal.SIGINT)

    def test_a_killed_driver_leaves_nothing(self) -> None:
        self.assert_leaves_nothing_after(signal.SIGKILL)


class Mistakes(Case):
    def tools(self) -> str:
        """A PATH with all that training needs, and no Python."""
        folder = tempfile.mkdtemp(dir=STAGE)
        for tool in ["clang", "ld.lld"]:
            Path(folder, tool).symlink_to(llvm_tool(tool))
        return folder

    def unstarted_cluster(self) -> Cluster:
        cluster = Cluster()
        self.addCleanup(cluster.close)
        return cluster

    def test_only_ray_needs_python(self) -> None:
        refusal = Run(f"{TRAIN} --ray local", PATH=self.tools()).end(1).messages
        self.assertIn("needs a python3 on PATH", refusal)
        self.assert_gives_the_local_model(Run(TRAIN, PATH=self.tools()))

    def test_a_python_without_ray(self) -> None:
        venv.create(STAGE / "bare")
        run = Run(f"{TRAIN} --ray local", PATH=f"{STAGE}/bare/bin:{self.tools()}")
        self.assertIn("pip install ray", run.end(1).messages)

    def test_a_ray_without_authentication(self) -> None:
        old = Path(tempfile.mkdtemp(dir=STAGE), "ray")
        old.mkdir()
        (old / "__init__.py").write_text("__version__ = '2.40.0'")
        (old / "_raylet.py").touch()
        cluster = self.unstarted_cluster()
        node = cluster.start_head.removeprefix("auspex")
        for command in [node, f"{TRAIN} --ray local", f"{TRAIN} --ray {cluster.address}"]:
            run = Run(command, cluster.machine(HEAD), PYTHONPATH=str(old.parent))
            self.assertIn("Ray 2.40.0 cannot authenticate", run.end(1).messages)
        run = Run(node, cluster.machine(HEAD), PYTHONPATH=str(old.parent), RAY_AUTH_MODE="disabled")
        self.assertIn("unset RAY_AUTH_MODE", run.end(1).messages)

    def test_a_port_that_is_taken_and_where_nothing_listens(self) -> None:
        cluster = self.unstarted_cluster()
        machine = cluster.machine(HEAD) | {"RAY_AUTH_TOKEN": "x"}
        with socket.socket() as reserved:
            reserved.bind((HEAD, cluster.port))
            driver = Run(f"{TRAIN} --ray {cluster.address}", machine).end(1)
            head = Run(cluster.start_head.removeprefix("auspex"), machine).end(1)
        self.assertRegex(driver.messages, f"cannot use Ray at '{cluster.address}'.*refused")
        self.assertIn(f"cannot listen on {cluster.address}", head.messages)

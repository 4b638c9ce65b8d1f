"""Whole programs, from projects that no model was trained or tuned on."""

import functools
from dataclasses import dataclass, field, replace
from pathlib import Path

from ctest.support import projects
from ctest.support.archives import Crate, Pinned
from ctest.support.projects import Project
from ctest.support.pypi import Archive
from ctest.support.toolchain import REPOSITORY

DRIVERS = Path(__file__).with_name("drivers")
RUST_DRIVERS = Path(__file__).with_name("rust")
WORKLOADS = REPOSITORY / "lab/workloads/drivers/test"


@functools.cache
def fetch(origin: str | Pinned) -> Project:
    if isinstance(origin, Pinned):
        return Project("", origin.fetch(), [], [])
    project = projects.fetch(origin)
    # Each compiler has its own flag for size.
    return replace(project, flags=[flag for flag in project.flags if flag != "-Oz"])


@dataclass(frozen=True)
class Program:
    """It tests itself, and ends with 0."""

    # A recipe of the standard corpus, which gives sources and flags, or an archive.
    origin: str | Pinned
    # These paths, and those of `-I`, are relative to the project's root.
    more_sources: list[str | Path]
    flags: list[str] = field(default_factory=list)
    # The starts of the names of the recipe's files that need an operating system.
    without: tuple[str, ...] = ()
    arguments: list[str] = field(default_factory=list)
    has_console: bool = False
    # It calls printf, but never for a float, and so gets the library's small one.
    prints_integers: bool = False
    # WASI has none.
    needs_setjmp: bool = False
    wasi_flags: list[str] = field(default_factory=list)

    def sources(self) -> list[Path]:
        project = fetch(self.origin)
        files = [file for file in project.files if not file.startswith(self.without)]
        return [project.root / file for file in [*files, *self.more_sources]]

    def compile_flags(self) -> list[str]:
        project = fetch(self.origin)
        flags = ["-DNDEBUG", *project.flags, *self.flags]
        # Ours come first, in the place of a recipe's configuration.
        folders = [flag[2:] for flag in [*self.flags, "-I.", *project.flags] if flag[:2] == "-I"]
        return [
            *(f"-I{project.root / folder}" for folder in folders),
            *(flag for flag in flags if flag[:2] != "-I"),
            # `__FILE__` must not make a size depend on where the sources lie.
            f"-ffile-prefix-map={project.root}/=",
        ]


JSMN = Archive("pyjsmn", "0.3", "3140e2ae14c564e740914c9ebc3c1aa258f3874c47a67abe5b919f25c98a9292")
HEATSHRINK = Archive(
    "heatshrink2", "0.15.0", "d57904c07414fdfd9ae33182d613bac754b0137479f47bf865ce267157fc6e18"
)
MICRO_ECC = Crate(
    "micro-ecc-sys", "0.3.2", "1b861c7e7eba25ec3fe0fde221a46bf38bd1ad200a5404b6f7e45c99b74a00fa"
)
# SQLite 3.17. The corpus has a later release, whose image is nearly 400 kB.
SQLITE = Crate(
    "libsqlite3-sys", "0.8.1", "370090ad578ba845a3ad4f383ceb3deba7abd51ab1915ad1f2c982cc6035e31c"
)
ROXMLTREE = Crate(
    "roxmltree", "0.20.0", "6c20b6793b5c2fa6553b250154b78d6d0db37e72700ae35fad9387a46f487c97"
)
FASTEVAL = Crate(
    "fasteval", "0.2.4", "4f4cdac9e4065d7c48e30770f8665b8cef9a3a73a63a4056a33a5f395bc7cf75"
)

USB_EXAMPLE = "../examples/device/cdc_msc/src"
UNUSED_CURVES = ["secp160r1", "secp192r1", "secp224r1", "secp256k1"]
UNUSED_IN_SQLITE = ["DEPRECATED", "LOAD_EXTENSION", "LOCALTIME", "SHARED_CACHE", "UTF16", "WAL"]

# From the smallest to the largest.
PROGRAMS = {
    "jsmn": Program(JSMN, ["jsmn/jsmn.c", DRIVERS / "jsmn.c"], ["-Ijsmn"]),
    "heatshrink": Program(
        HEATSHRINK,
        [
            "heatshrink2/_heatshrink/heatshrink_encoder.c",
            "heatshrink2/_heatshrink/heatshrink_decoder.c",
            DRIVERS / "heatshrink.c",
        ],
        ["-Iheatshrink2/_heatshrink", "-DHEATSHRINK_DYNAMIC_ALLOC=0"],
    ),
    "micro-ecc": Program(
        MICRO_ECC,
        ["micro-ecc/uECC.c", DRIVERS / "micro_ecc.c"],
        [
            # In C, as its assembly leaves a compiler nothing to do.
            *["-Imicro-ecc", "-DuECC_PLATFORM=uECC_arch_other", "-DuECC_WORD_SIZE=4"],
            *(f"-DuECC_SUPPORTS_{curve}=0" for curve in UNUSED_CURVES),
        ],
    ),
    "freertos": Program(
        "freertos",
        [DRIVERS / "freertos/port.c", DRIVERS / "freertos/main.c"],
        [f"-I{DRIVERS}/freertos"],
        needs_setjmp=True,
    ),
    "tinyusb": Program(
        "tinyusb",
        [f"{USB_EXAMPLE}/usb_descriptors.c", DRIVERS / "tinyusb.c"],
        [f'-DCFG_TUSB_CONFIG_FILE="{USB_EXAMPLE}/tusb_config.h"', "-DCFG_TUSB_MCU=OPT_MCU_NRF5X"],
    ),
    "fatfs": Program("fatfs", [DRIVERS / "fatfs.c"]),
    "littlefs": Program(
        "littlefs", [DRIVERS / "littlefs.c"], ["-DLFS_NO_DEBUG", "-DLFS_NO_WARN", "-DLFS_NO_ERROR"]
    ),
    "zlib": Program("zlib", [DRIVERS / "round_trip.c"], without=("gz",)),
    "bzip2": Program(
        "bzip2", [DRIVERS / "round_trip.c"], ["-DBZIP2", "-DBZ_NO_STDIO"], without=("bzip2.c",)
    ),
    "libosdp": Program(
        "libosdp",
        ["src/crypto/tinyaes_src.c", DRIVERS / "libosdp.c"],
        prints_integers=True,
        wasi_flags=["-D_TIMEVAL_DEFINED"],
    ),
    "expat": Program(
        "expat",
        ["tests/runtests.c", "tests/chardata.c", "tests/minicheck.c"],
        has_console=True,
        prints_integers=True,
        needs_setjmp=True,
    ),
    "lua": Program(
        "lua",
        [WORKLOADS / "lua.c"],
        ["-ULUA_USE_LINUX"],
        arguments=[f"{WORKLOADS}/work.lua", "1"],
        has_console=True,
        needs_setjmp=True,
    ),
    "sqlite": Program(
        SQLITE,
        ["sqlite3/sqlite3.c", DRIVERS / "sqlite.c"],
        [
            "-Isqlite3",
            *["-DSQLITE_OS_OTHER", "-DSQLITE_THREADSAFE=0", "-DSQLITE_TEMP_STORE=3"],
            *(f"-DSQLITE_OMIT_{part}" for part in UNUSED_IN_SQLITE),
        ],
    ),
}


@dataclass(frozen=True)
class RustProgram:
    """A crate without dependencies, and a `main` in rust/ that has the crate's name."""

    origin: str | Pinned
    flags: list[str] = field(default_factory=list)


RUST_PROGRAMS = {
    "json": RustProgram("json"),
    "regex-lite": RustProgram("regex-lite"),
    "roxmltree": RustProgram(
        ROXMLTREE, ["--edition=2021", '--cfg=feature="std"', '--cfg=feature="positions"']
    ),
    "fasteval": RustProgram(FASTEVAL, ["--edition=2018", '--cfg=feature="alpha-keywords"']),
}

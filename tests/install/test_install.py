"""A C program, built against an installation as the manual says."""

import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "examples" / "train.c"
TRAINING = ["--label", "churn", "--learner", "forest"]


def run(*words, **options):
    return subprocess.check_output(list(map(str, words)), text=True, cwd=ROOT, **options)


@pytest.fixture(scope="module")
def prefix(cli, tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefix")
    run("cmake", "--install", cli.path.parent, "--prefix", folder)
    return folder


@pytest.fixture(scope="module")
def expected(cli):
    trained = cli.json("train", EXAMPLE.parent / "churn/mlc_churn.csv", *TRAINING)
    return f"AUC {trained['test']['metrics']['auc']['estimate']:.3f}\n"


def test_with_pkg_config(prefix, expected, tmp_path):
    (description,) = prefix.rglob("holdback.pc")
    found = os.environ | {"PKG_CONFIG_PATH": str(description.parent)}
    flags = run("pkg-config", "--cflags", "--libs", "holdback", env=found).split()
    run("cc", EXAMPLE, *flags, f"-Wl,-rpath,{description.parents[1]}", "-o", tmp_path / "train")
    assert run(tmp_path / "train") == expected


def test_with_cmake_and_the_static_library(prefix, expected, tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.16)\nproject(user C)\nfind_package(holdback REQUIRED)\n"
        f'add_executable(train "{EXAMPLE}")\ntarget_link_libraries(train holdback::holdback_static)'
    )
    run("cmake", "-S", tmp_path, "-B", tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", tmp_path)
    assert run(tmp_path / "train") == expected


def test_the_installed_command_finds_its_server(prefix):
    assert "--listen" in run(prefix / "bin" / "holdback", "serve", "--help")

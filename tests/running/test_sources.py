from pathlib import Path

from symcheck.running.sources import bundled_library, default_paths, find_sources


def test_a_folder_offers_the_users_files_once_each(tmp_path):
    kept = ["a.py", "b.MD", "part/c.tex"]
    left = ["data.csv", ".git/x.py", "__init__.py", "env/pyvenv.cfg", "env/x.py"]
    for name in kept + left:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    sources, problems = find_sources([tmp_path, tmp_path / "a.py", tmp_path / "part"])
    assert [source.path for source in sources] == [tmp_path / name for name in kept]
    assert [source.named for source in sources] == [True, False, False]
    assert not problems


def test_a_path_that_offers_nothing_says_why(tmp_path):
    (tmp_path / "paper.pdf").touch()
    _, problems = find_sources([tmp_path / "gone.py", tmp_path / "paper.pdf", tmp_path])
    causes = ["no such file", "not a kind of file", "this folder holds no"]
    assert [p.message[: len(cause)] for p, cause in zip(problems, causes, strict=True)] == causes


def test_the_default_is_the_users_library_or_else_ours(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert default_paths() == [bundled_library()]
    assert any(bundled_library().glob("*.py"))
    Path("derivations").mkdir()
    assert default_paths() == [Path("derivations")]

"""Every command and Python block in the README and docs/ runs as it is written."""

import functools
import re
import sys
from pathlib import Path

import cv2
import pytest
from doc_examples import PAGES, ROOT, examples_in

from aomtrack_bench.virtual_screen import CONTOUR_COLOUR, shows_a_tracked_face
from scenes import POINTS, PORTRAIT

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the examples get Xvfb and a V4L2 camera")
EXAMPLES = [example for page in PAGES for example in examples_in(page)]


@pytest.fixture(scope="module")
def outcome_of(new_terminal):
    """Runs an example, once. A page's examples share a folder, so those above it are run first."""
    terminal_for, tried = functools.cache(lambda page: new_terminal()), set()

    @functools.cache
    def run(example):
        for earlier in EXAMPLES[: EXAMPLES.index(example)]:
            if earlier.page == example.page and not (earlier.not_run or earlier in tried):
                run(earlier)
        tried.add(example)
        terminal = terminal_for(example.page)
        if example.beside:
            return terminal.listen(example.code, example.beside.code)
        if example.code.startswith("tools/") and not Path(sys.prefix).is_relative_to(ROOT.resolve()):
            pytest.skip("the scripts in tools/ would install a .venv of their own")
        return terminal.run(example.language, example.code)

    return run


def command_of(example):
    return re.sub(r"\s+#.*", "", example.code)


@pytest.mark.parametrize(
    "example", [each for each in EXAMPLES if not each.not_run], ids=lambda example: example.name
)
def test_example(outcome_of, example):
    outcome = outcome_of(example)
    if re.match(r"(aomtrack|tools/run) (gui|demo)\b(?!.*--(video|help))", command_of(example)):
        assert outcome.seen == "face"


@pytest.mark.parametrize(
    ("command", "on_camera"), [("aomtrack", True), ("tools/run", True), ("aomtrack talk.mp4", False)]
)
def test_with_no_command_the_window_tracks_the_camera_or_the_file(outcome_of, command, on_camera):
    outcome = outcome_of(next(each for each in EXAMPLES if command_of(each) == command))
    assert (outcome.seen, outcome.camera_was_on) == ("face", on_camera)


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("aomtrack --no-such-option", "No such option"),
        ("echo Traceback", "Traceback"),
        ("echo 3 frames, 0 with a face", "0 with a face"),
        ("echo --osc example.invalid:8338", "may only send"),
    ],
)
def test_a_bad_example_fails(new_terminal, code, words):
    with pytest.raises(AssertionError, match=words):
        new_terminal().run("sh", code)


@pytest.mark.parametrize(("shift", "tracked"), [(0, True), (40, False), (1000, False)])
def test_a_face_counts_as_tracked_only_with_marks_on_its_features(shift, tracked):
    picture = PORTRAIT.copy()
    for point in (POINTS + shift).round().astype(int).tolist():
        cv2.circle(picture, point, 1, CONTOUR_COLOUR, cv2.FILLED)
    assert shows_a_tracked_face(picture) == tracked


def found_in(tmp_path, text):
    (page := tmp_path / "page.md").write_text(text)
    return [(each.line, each.code, each.not_run) for each in examples_in(page)]


def test_commands_are_found_in_lists_too_and_a_mark_holds_for_one_block(tmp_path):
    text = "<!-- not run `b`: slow -->\n```sh\n# note\na \\\n  1\n\nb\n```\n- item\n\n  ```sh\n  b\n  ```\n"
    assert found_in(tmp_path, text) == [(4, "a \\\n  1", ""), (7, "b", "slow"), (12, "b", "")]


@pytest.mark.parametrize(
    "text", ["```\na\n```", "```bash\na\n```", "    a", "<!-- not run `b`: slow -->\n```sh\na\n```"]
)
def test_an_unknown_block_or_a_stale_mark_is_an_error(tmp_path, text):
    with pytest.raises(ValueError, match=r"page\.md:\d"):
        found_in(tmp_path, text)

"""The order of training: a draft from the labelled faces labels the rest, and the model learns from all."""

import dataclasses
import functools
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from aomtrack.errors import AomtrackError
from aomtrack.landmarks import POINT_COUNT, as_complex, mirrored_shape
from aomtrack.model.model import Model, View
from aomtrack.model.thresholds import Thresholds
from aomtrack.training.augmentation import augment
from aomtrack.training.checkpoint import Checkpoint, fingerprint
from aomtrack.training.completion import adapt_head, completed, fit_heads, rigid_head
from aomtrack.training.datasets import AnyFace, Labels
from aomtrack.training.detector import DetectorTrainer
from aomtrack.training.examples import Example, Image, load_examples, with_mirrors
from aomtrack.training.occluders import Occluders, read_cut_out
from aomtrack.training.parallel import each
from aomtrack.training.refinement import learn_refinement
from aomtrack.training.rendered_examples import RenderedExamples
from aomtrack.training.scenes import drawn_scene, read_scene, varied_scenes
from aomtrack.training.self_labelling import label_photos, model_labelled_examples
from aomtrack.training.shapes import learn_all_pose_model, learn_shape_model
from aomtrack.training.stages import StageTrainer
from aomtrack.training.verifier import VerifierTrainer
from aomtrack.training.views import FRONTAL_YAW, learn_views
from aomtrack.training.warping import Warper

DRAFT_ROUNDS, FINAL_ROUNDS = 2, 9
_FULL_EFFORT_FACES = 3000  # With fewer, every count below shrinks in proportion.
_LEAST_EFFORT = 0.012
_COPIES, _SCENES = 32_000, 1500  # Made afresh for each round.
_STAGE_STEPS, _DETECTOR_STEPS = 1500, 2100  # In each round.
_VERIFIER_COPIES, _VERIFIER_SCENES = 60_000, 16_000
# More than the stages see: a masked face is the hardest to accept, and fingers the hardest to tell from lips.
_VERIFIER_SHARES = {"mask_share": 0.2, "fingers_share": 0.14}
_DRAFT_VERIFIER = 0.25  # Its share of those.
_EYE_PATCHES = 0.07  # Of the final verifier's copies. The draft only labels photos, and reads no eyes.
_REFINEMENT_COPIES, _REFINEMENT_STEPS = 36_000, 2200
_SAMPLES = 4000  # Of the copies, for the shape models and the descriptors' statistics.


class _Step(NamedTuple):
    name: str
    run: Callable[[np.random.Generator], None]
    rounds: float
    """About how long it takes."""


class Training:
    """Each step has a generator of its own, so a run that was interrupted ends with the same model."""

    def __init__(
        self,
        faces: Sequence[AnyFace],
        unlabelled: Sequence[Path],
        face_free: Sequence[Path],
        hands: Sequence[Path],
        seed: int,
        progress: Callable[[str, float], None],
    ) -> None:
        progress("Reading and completing the labels", 0)
        labels, random = Labels.of(faces), np.random.default_rng(seed)
        self._seed, self._progress, self._unlabelled = seed, progress, unlabelled
        counts = np.array([seed % 2**63, len(unlabelled), DRAFT_ROUNDS, FINAL_ROUNDS])
        self._fingerprint = fingerprint(
            [*labels.images, *unlabelled, *face_free, *hands], labels.points, labels.uncovered, counts
        )
        self._effort = float(np.clip(len(faces) / _FULL_EFFORT_FACES, _LEAST_EFFORT, 1))
        self._morphable = adapt_head(labels.points)
        fits, self._head = fit_heads(self._morphable, labels.points), rigid_head(self._morphable)
        if (ahead := abs(np.r_[fits.yaws, fits.yaws]) < FRONTAL_YAW).sum() < 2:
            raise AomtrackError(
                "Training needs faces that look towards the camera, and all of these are turned."
            )
        self._labelled = self._examples = with_mirrors(load_examples(labels, fits))
        self._rendered = RenderedExamples(self._labelled)
        self._photos = each(lambda index: read_scene(face_free[index]), len(face_free))
        self._occluders = Occluders(
            self._photos or [drawn_scene(random) for _ in range(16)], list(map(read_cut_out, hands))
        )
        self._model_labels = np.full((len(unlabelled), POINT_COUNT, 3), np.nan)

        shapes = as_complex(completed(labels.points, fits))
        shapes, axes = np.r_[shapes, mirrored_shape(shapes, 1)], np.r_[fits.axes, fits.axes.conj()]
        self._warper = Warper(learn_shape_model(shapes[ahead]), self._head.depth)
        # The shape models take copies too, since few photos blink or gape.
        samples = self._copies(max(_SAMPLES, 200 / self._effort), random)
        copied, copied_ahead = (
            np.array([each.shape for each in samples]),
            [abs(each.yaw) < FRONTAL_YAW for each in samples],
        )
        self._frontal = learn_shape_model(np.r_[shapes[ahead], copied[copied_ahead]])
        placed = learn_all_pose_model(shapes, axes).placement(
            shapes := np.r_[shapes, copied, mirrored_shape(copied, 1)]
        )[1][:, 0]
        all_poses = learn_all_pose_model(shapes, placed)
        self._stages, self._detector = (
            StageTrainer(all_poses, samples[:512], random),
            DetectorTrainer(all_poses, random),
        )
        self._verifier = VerifierTrainer(all_poses, samples[:512], random)

    def run(self, checkpoint_path: Path | None) -> Model:
        steps = (
            [*self._rounds("Draft", DRAFT_ROUNDS), _Step("Labelling photos", self._label, 1.2)]
            if self._unlabelled
            else []
        )
        steps += self._rounds("Stages and detector", FINAL_ROUNDS)
        learners = [*self._stages.learners, self._detector.learner, self._verifier.learner]
        checkpoint, ends = (
            Checkpoint(checkpoint_path, self._fingerprint, learners),
            np.cumsum([0, *(step.rounds for step in steps), 2.5]),
        )
        first = checkpoint.restore(self._model_labels)
        self._add_model_labelled()
        with threadpool_limits(1):  # The two trainers have a core each.
            for number in range(first, len(steps)):
                self._progress(steps[number].name, ends[number] / ends[-1])
                steps[number].run(np.random.default_rng((self._seed, number)))
                checkpoint.save(number + 1, self._model_labels)
            random, start = np.random.default_rng((self._seed, len(steps))), ends[-2] / ends[-1]
            self._progress("Appearance models", start)
            views = learn_views(self._frontal, self._examples, random)
            model = self._verified(
                views,
                1,
                random,
                lambda share: self._progress("Verifier", start + (1 - start) * share / 2),
                eye_share=_EYE_PATCHES,
            )
            self._progress("Stages for stills", (1 + start) / 2)
            return self._refined(model, np.random.default_rng((self._seed, len(steps) + 1)))

    def _rounds(self, name: str, count: int) -> list[_Step]:
        return [
            _Step(name, functools.partial(self._round, number / count, (number + 1) / count), 1)
            for number in range(count)
        ]

    def _round(self, begin: float, end: float, random: np.random.Generator) -> None:
        """The stages and the detector learn side by side from fresh copies."""
        copies, scenes = self._copies(_COPIES, random), self._scenes(_SCENES, random)
        stage_shares, detector_shares = (
            np.linspace(begin, end, self._count(steps), endpoint=False)
            for steps in (_STAGE_STEPS, _DETECTOR_STEPS)
        )
        with ThreadPoolExecutor(1) as thread:
            stages = thread.submit(self._stages.train, copies, stage_shares, random.spawn(1)[0])
            self._detector.train(copies, scenes, detector_shares, random)
            stages.result()

    def _label(self, random: np.random.Generator) -> None:
        some = [self._labelled[index] for index in random.permutation(len(self._labelled))[:500]]
        draft = self._verified(
            learn_views(self._frontal, some, random), _DRAFT_VERIFIER, random, lambda _: None
        )
        self._model_labels[:] = label_photos(draft, self._unlabelled)
        self._add_model_labelled()

    def _add_model_labelled(self) -> None:
        self._examples = self._labelled + with_mirrors(
            model_labelled_examples(self._unlabelled, self._model_labels, self._morphable)
        )

    def _verified(
        self,
        views: tuple[View, ...],
        share: float,
        random: np.random.Generator,
        report: Callable[[float], None],
        **covers: float,
    ) -> Model:
        """A model of the stages and the detector as they are, with a verifier trained on their fits."""
        model = Model(
            views,
            self._stages.export(),
            self._verifier.export(),
            self._head,
            self._detector.export(self._examples),
            Thresholds(),
        )
        copies, scenes = (
            self._copies(share * _VERIFIER_COPIES, random, **_VERIFIER_SHARES, **covers),
            self._scenes(share * _VERIFIER_SCENES, random),
        )
        self._verifier.train(model, copies, scenes, random, report)
        return dataclasses.replace(model, verifier=self._verifier.export())

    def _refined(self, model: Model, random: np.random.Generator) -> Model:
        """Photos are cleaner than video, and the model's own labels could teach it no more precision."""
        count, originals = self._count(_REFINEMENT_COPIES), self._labelled + self._rendered.draw(random)
        copies = augment(originals, self._occluders, self._warper, count, random, clean_share=0.55)
        cascade = learn_refinement(model, copies + self._labelled, self._count(_REFINEMENT_STEPS), random)
        return dataclasses.replace(model, cascade=cascade)

    def _count(self, at_full_effort: float) -> int:
        return round(at_full_effort * self._effort)

    def _copies(self, at_full_effort: float, random: np.random.Generator, **shares: float) -> list[Example]:
        originals = self._examples + self._rendered.draw(random)
        return augment(
            originals, self._occluders, self._warper, self._count(at_full_effort), random, **shares
        )

    def _scenes(self, at_full_effort: float, random: np.random.Generator) -> list[Image]:
        return varied_scenes(self._photos, self._count(at_full_effort), random)
